#include "TensorFiles.h"

#include "CommandLine.h"
#include "Formats.h"
#include "halfulp/Compiler/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace halfulp::tools {

using runtime::FunctionSignature;
using runtime::Tensor;
using runtime::ValueSignature;

static bool isNpyPath(StringRef path) {
  return path.ends_with_insensitive(".npy");
}

static bool isSafetensorsPath(StringRef path) {
  return path.ends_with_insensitive(".safetensors");
}

static Error nameFile(const Twine &subject, const Error &error) {
  return {error.kind, (subject + " " + error.message).str()};
}

void appendPaths(StringRef list, std::vector<std::string> &paths) {
  SmallVector<StringRef> pieces;
  list.split(pieces, ',');
  if (!all_of(pieces, [](StringRef piece) {
        return isNpyPath(piece) || isSafetensorsPath(piece);
      }))
    pieces = {list};
  for (StringRef piece : pieces)
    paths.push_back(piece.str());
}

namespace {
/// Gathers a function's arguments from files.
class ArgumentReader {
public:
  explicit ArgumentReader(const FunctionSignature &function)
      : function(function), found(function.arguments.size()) {}

  MaybeError addFile(const std::string &path);
  Result<std::vector<Tensor>> finish();

private:
  struct Found {
    /// Names the tensor in messages.
    std::string origin;
    StoredTensor tensor;
  };

  /// Keeps `candidate` as the argument `name`, or else in `unclaimed`.
  MaybeError offer(StringRef name, Found candidate,
                   std::vector<Found> &unclaimed);
  Error makeMissingError(const ValueSignature &argument) const;

  const FunctionSignature &function;
  std::vector<std::unique_ptr<MemoryBuffer>> files;
  std::vector<std::optional<Found>> found;
  std::vector<Found> positional, unused;
};
} // namespace

MaybeError ArgumentReader::offer(StringRef name, Found candidate,
                                 std::vector<Found> &unclaimed) {
  for (auto [argument, slot] : zip_equal(function.arguments, found)) {
    if (argument.name != name)
      continue;
    if (slot)
      return makeUsageError("the argument '" + name + "' is given twice: by " +
                            slot->origin + " and by " + candidate.origin);
    slot = std::move(candidate);
    return std::nullopt;
  }
  unclaimed.push_back(std::move(candidate));
  return std::nullopt;
}

MaybeError ArgumentReader::addFile(const std::string &path) {
  Result<std::unique_ptr<MemoryBuffer>> file = readFile(path);
  if (!file)
    return file.getError();
  StringRef bytes = files.emplace_back(std::move(*file))->getBuffer();
  std::string quoted = "'" + path + "'";
  if (bytes.starts_with(kNpyMagic) || isNpyPath(path)) {
    Result<StoredTensor> tensor = parseNpy(bytes);
    if (!tensor)
      return nameFile(quoted, tensor.getError());
    return offer(sys::path::stem(path), {quoted, *tensor}, positional);
  }
  Result<std::map<std::string, StoredTensor>> tensors = parseSafetensors(bytes);
  if (!tensors)
    return nameFile(quoted, tensors.getError());
  for (const auto &[name, tensor] : *tensors)
    if (MaybeError error =
            offer(name, {("'" + Twine(name) + "' in " + quoted).str(), tensor},
                  unused))
      return error;
  return std::nullopt;
}

Error ArgumentReader::makeMissingError(const ValueSignature &argument) const {
  constexpr size_t kMaxListed = 5;
  std::string message = "'" + function.name + "' needs the argument '" +
                        argument.name + "', a " + argument.formatType() +
                        "; give it with --inputs";
  ListSeparator comma;
  if (!unused.empty())
    message += ". Not used: ";
  for (const Found &other : ArrayRef(unused).take_front(kMaxListed))
    message += StringRef(comma).str() + other.origin;
  return makeUsageError(message + (unused.size() > kMaxListed ? ", ..." : ""));
}

Result<std::vector<Tensor>> ArgumentReader::finish() {
  std::vector<Tensor> tensors;
  ArrayRef<Found> left = positional;
  for (auto [argument, slot] : zip_equal(function.arguments, found)) {
    if (!slot && left.empty())
      return makeMissingError(argument);
    const Found &given = slot ? *slot : left.consume_front();
    // A .npy file does not tell E8M0 from E4M3, so the signature does.
    StoredTensor stored = given.tensor;
    if (StringRef(stored.typeName).ltrim("<>|=") ==
        getElementTypeNames(argument.elementType).npy)
      stored.type = argument.elementType;
    Result<Tensor> tensor = stored.load();
    if (!tensor)
      return nameFile(given.origin, tensor.getError());
    tensors.push_back(std::move(*tensor));
  }
  if (!left.empty())
    return makeUsageError("'" + function.name + "' has no argument left for " +
                          left.front().origin);
  return tensors;
}

Result<std::vector<Tensor>> readArguments(const FunctionSignature &function,
                                          ArrayRef<std::string> paths) {
  ArgumentReader reader(function);
  for (const std::string &path : paths)
    if (MaybeError error = reader.addFile(path))
      return *error;
  return reader.finish();
}

MaybeError checkResultPaths(const FunctionSignature &function,
                            ArrayRef<std::string> paths) {
  StringSet<> seen;
  for (const std::string &path : paths) {
    if (!isNpyPath(path) && !isSafetensorsPath(path) &&
        sys::path::has_extension(path))
      return makeUsageError("cannot tell the format of the output '" + path +
                            "'; end its name in .safetensors or .npy");
    if (!seen.insert(path).second)
      return makeUsageError("the output '" + path + "' is named twice");
  }
  size_t results = function.results.size();
  if (paths.empty() ||
      paths.size() == (all_of(paths, isNpyPath) ? results : size_t{1}))
    return std::nullopt;
  return makeUsageError("'" + function.name + "' has " + Twine(results) +
                        (results == 1 ? " result" : " results") +
                        "; give one safetensors file, or a .npy file for each");
}

static StringRef getBytes(const Tensor &tensor) {
  return {tensor.getBytes().data(), tensor.getBytes().size()};
}

static MaybeError writeSafetensors(const FunctionSignature &function,
                                   ArrayRef<Tensor> results,
                                   const std::string &path) {
  // The widest elements come first, so that a reader finds all aligned.
  auto order = to_vector(seq(results.size()));
  std::ranges::sort(order, {}, [&](size_t index) {
    int width = runtime::getElementBytes(results[index].getElementType());
    return std::pair(-width, index);
  });
  std::vector<StringRef> names, pieces = {""};
  std::vector<const Tensor *> tensors;
  for (size_t index : order) {
    names.emplace_back(function.results[index].name);
    tensors.push_back(&results[index]);
    pieces.push_back(getBytes(results[index]));
  }
  Result<std::string> header = makeSafetensorsHeader(names, tensors);
  if (!header)
    return nameFile("'" + path + "'", header.getError());
  pieces.front() = *header;
  return writeFile(path, pieces);
}

static MaybeError writeNpyFiles(ArrayRef<Tensor> results,
                                ArrayRef<std::string> paths) {
  std::vector<OutputFile> files;
  for (auto [result, path] : zip_equal(results, paths)) {
    Result<OutputFile> file =
        OutputFile::write(path, {makeNpyHeader(result), getBytes(result)});
    if (!file)
      return file.getError();
    files.push_back(std::move(*file));
  }
  for (OutputFile &file : files)
    if (MaybeError error = file.commit())
      return error;
  return std::nullopt;
}

MaybeError writeResults(const FunctionSignature &function,
                        ArrayRef<Tensor> results, ArrayRef<std::string> paths) {
  if (!paths.empty())
    return isNpyPath(paths.front())
               ? writeNpyFiles(results, paths)
               : writeSafetensors(function, results, paths.front());
  for (auto [declared, result] : zip_equal(function.results, results)) {
    ValueSignature actual = declared;
    actual.sizes.assign(result.getSizes().begin(), result.getSizes().end());
    outs() << actual.name << ": " << actual.formatType() << "\n";
    printElements(result, outs());
  }
  return std::nullopt;
}

} // namespace halfulp::tools
