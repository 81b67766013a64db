#include "halfulp/Compiler/Files.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/SmallVectorMemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace halfulp {

static Error makeFileError(StringRef verb, StringRef path,
                           std::error_code code) {
  return {HalfulpErrorFile,
          ("cannot " + verb + " '" + path + "': " + code.message()).str()};
}

/// A pipe or a device tells its size only by ending, which it may never do.
static ErrorOr<std::unique_ptr<MemoryBuffer>>
readStream(int descriptor, StringRef name, uint64_t maxBytes) {
  constexpr size_t kChunkBytes = 1 << 16;
  SmallVector<char, 0> bytes;
  while (bytes.size() <= maxBytes) {
    size_t before = bytes.size();
    bytes.resize_for_overwrite(before + kChunkBytes);
    Expected<size_t> count =
        fs::readNativeFile(descriptor, MutableArrayRef(bytes).slice(before));
    if (!count)
      return errorToErrorCode(count.takeError());
    bytes.truncate(before + *count);
    if (!*count)
      return std::make_unique<SmallVectorMemoryBuffer>(std::move(bytes), name);
  }
  return std::errc::file_too_large;
}

static ErrorOr<std::unique_ptr<MemoryBuffer>> readAtMost(StringRef path,
                                                         uint64_t maxBytes) {
  if (path == "-")
    return readStream(STDIN_FILENO, "<stdin>", maxBytes);
  int descriptor = -1;
  if (std::error_code code = fs::openFileForRead(path, descriptor))
    return code;
  llvm::scope_exit closeFile([&] { close(descriptor); });
  fs::file_status status;
  if (fs::status(descriptor, status) || !fs::is_regular_file(status))
    return readStream(descriptor, path, maxBytes);
  if (status.getSize() > maxBytes)
    return std::errc::file_too_large;
  return MemoryBuffer::getOpenFile(descriptor, path, status.getSize());
}

Result<std::unique_ptr<MemoryBuffer>>
readFile(StringRef path, std::optional<uint64_t> maxBytes) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> buffer =
      readAtMost(path, maxBytes.value_or(UINT64_MAX));
  if (buffer)
    return std::move(*buffer);
  Error error = makeFileError("read", path, buffer.getError());
  if (maxBytes && buffer.getError() == std::errc::file_too_large)
    error.message +=
        "; the limit is " + std::to_string(*maxBytes >> 30) + " GiB";
  return error;
}

static std::error_code writePieces(raw_fd_ostream &stream,
                                   ArrayRef<StringRef> pieces) {
  for (StringRef piece : pieces)
    stream << piece;
  stream.flush();
  std::error_code code = stream.error();
  stream.clear_error();
  return code;
}

/// Follows links to a file that exists. Renaming would ignore its permissions.
static std::error_code resolveWritable(std::string &path) {
  SmallString<128> resolved;
  if (std::error_code code = fs::real_path(path, resolved))
    return code;
  path = resolved.str();
  return fs::access(path, fs::AccessMode::Write);
}

// `llvm::writeToOutput` would replace links and devices, and would install
// signal handlers in the process that embeds Halfulp.
Result<OutputFile> OutputFile::write(StringRef path, ArrayRef<StringRef> pieces,
                                     fs::perms mode) {
  OutputFile file;
  file.path = path;
  fs::file_status old;
  bool exists = !fs::status(path, old);
  std::error_code code;
  if (path == "-" || (exists && !fs::is_regular_file(old))) {
    raw_fd_ostream stream(path, code);
    if (!code)
      code = writePieces(stream, pieces);
  } else {
    if (exists)
      code = resolveWritable(file.path);
    if (!code)
      code =
          file.writeTemporary(pieces, exists ? mode & old.permissions() : mode);
  }
  if (code)
    return makeFileError("write", path, code);
  return file;
}

std::error_code OutputFile::writeTemporary(ArrayRef<StringRef> pieces,
                                           fs::perms mode) {
  // Not a model for `createUniqueFile`, which would replace a '%' in the path.
  SmallString<128> name, beside(sys::path::parent_path(path));
  fs::createUniquePath(".halfulp-%%%%%%%%%%%%", name, /*MakeAbsolute=*/false);
  sys::path::append(beside, name);
  int descriptor = -1;
  if (std::error_code code = fs::openFileForWrite(
          beside, descriptor, fs::CD_CreateNew, fs::OF_None, mode))
    return code;
  temporary = beside.str();
  // A network's file system may report a full disk only when the file is
  // closed, and the stream would then end the process.
  raw_fd_ostream stream(descriptor, /*shouldClose=*/false);
  std::error_code code = writePieces(stream, pieces);
  std::error_code closing = fs::closeFile(descriptor);
  return code ? code : closing;
}

OutputFile::~OutputFile() {
  if (!temporary.empty())
    std::ignore = fs::remove(temporary);
}

MaybeError OutputFile::commit() {
  if (temporary.empty())
    return std::nullopt;
  if (std::error_code code = fs::rename(temporary, path))
    return makeFileError("write", path, code);
  temporary.clear();
  return std::nullopt;
}

MaybeError writeFile(StringRef path, ArrayRef<StringRef> pieces) {
  Result<OutputFile> file = OutputFile::write(path, pieces);
  return file ? file->commit() : file.getError();
}

} // namespace halfulp
