// A safetensors file is the length of the header in eight bytes, the header as
// JSON, and the elements.

#include "Formats.h"
#include "halfulp/Support/Nesting.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace halfulp::tools {

static constexpr size_t kLengthBytes = 8, kMaxHeaderBytes = 100'000'000;
static constexpr StringLiteral kMetadata = "__metadata__";

static Result<StoredTensor> parseEntry(StringRef name, const json::Value &entry,
                                       StringRef data) {
  StoredTensor tensor;
  std::vector<uint64_t> offsets;
  json::Path::Root root;
  json::ObjectMapper mapper(entry, root);
  if (!mapper || !mapper.map("dtype", tensor.typeName) ||
      !mapper.map("shape", tensor.sizes) ||
      !mapper.map("data_offsets", offsets))
    return makeFormatError("has a damaged header for '" + name +
                           "': " + toString(root.getError()));
  if (offsets.size() != 2 || offsets[0] > offsets[1] ||
      offsets[1] > data.size())
    return makeFormatError("is cut short or damaged: the bytes of '" + name +
                           "' are not in it");
  tensor.type =
      findElementType(&ElementTypeNames::safetensors, tensor.typeName);
  tensor.bytes = data.slice(offsets[0], offsets[1]);
  return tensor;
}

Result<std::map<std::string, StoredTensor>> parseSafetensors(StringRef file) {
  if (file.starts_with("PK\3\4"))
    return makeFormatError("is a zip archive, as from numpy.savez or "
                           "torch.save; save safetensors or .npy instead");
  StringRef rest = file.substr(kLengthBytes);
  if (!rest.ltrim().starts_with("{"))
    return makeFormatError("is neither a safetensors nor a .npy file");
  uint64_t length = support::endian::read64le(file.data());
  if (length > rest.size())
    return makeFormatError("is cut short in its header");
  if (length > kMaxHeaderBytes)
    return makeFormatError(
        "has a header of more than 100 MB, which the format forbids");
  if (findDeepNesting(rest.take_front(length)))
    return makeFormatError("has a header that nests more than " +
                           Twine(kMaxNesting) + " deep");
  Expected<json::Value> header = json::parse(rest.take_front(length));
  if (!header)
    return makeFormatError("has a damaged header: " +
                           toString(header.takeError()));

  std::map<std::string, StoredTensor> tensors;
  for (const auto &[key, entry] : *header->getAsObject()) {
    StringRef name = key;
    if (name == kMetadata)
      continue;
    Result<StoredTensor> tensor = parseEntry(name, entry, rest.substr(length));
    if (!tensor)
      return tensor.getError();
    tensors.emplace(name, std::move(*tensor));
  }
  return tensors;
}

Result<std::string>
makeSafetensorsHeader(ArrayRef<StringRef> names,
                      ArrayRef<const runtime::Tensor *> tensors) {
  json::Object entries;
  uint64_t offset = 0;
  for (auto [name, tensor] : zip_equal(names, tensors)) {
    if (name == kMetadata || !json::isUTF8(name))
      return makeFormatError("cannot hold a tensor named '" + name +
                             "'; change its halfulp.name");
    uint64_t end = offset + tensor->getBytes().size();
    entries[name] = json::Object{
        {"dtype", getElementTypeNames(tensor->getElementType()).safetensors},
        {"shape", json::Array(tensor->getSizes())},
        {"data_offsets", {offset, end}}};
    offset = end;
  }
  std::string header(kLengthBytes, '\0');
  raw_string_ostream(header) << json::Value(std::move(entries));
  header.resize(alignTo(header.size(), 8), ' ');
  support::endian::write64le(header.data(), header.size() - kLengthBytes);
  return header;
}

} // namespace halfulp::tools
