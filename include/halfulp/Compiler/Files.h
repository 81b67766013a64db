// Reading and writing whole files, with errors that name them.

#ifndef HALFULP_COMPILER_FILES_H
#define HALFULP_COMPILER_FILES_H

#include "halfulp/Runtime/Error.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace halfulp {

/// `-` is the standard input. `maxBytes` is whole GiB.
Result<std::unique_ptr<llvm::MemoryBuffer>>
readFile(llvm::StringRef path, std::optional<uint64_t> maxBytes = std::nullopt);

/// A file that is written beside its place and then moved there, so that a
/// failure leaves the old one whole and a reader never sees half of the new.
class OutputFile {
public:
  /// `-` is the standard output. It, a pipe or a device is written at once.
  static Result<OutputFile>
  write(llvm::StringRef path, llvm::ArrayRef<llvm::StringRef> pieces,
        llvm::sys::fs::perms mode = llvm::sys::fs::all_read |
                                    llvm::sys::fs::all_write);

  OutputFile(OutputFile &&other) noexcept
      : path(std::move(other.path)),
        temporary(std::exchange(other.temporary, {})) {}

  /// Removes what was written, unless it was committed.
  ~OutputFile();

  [[nodiscard]] MaybeError commit();

private:
  OutputFile() = default;
  std::error_code writeTemporary(llvm::ArrayRef<llvm::StringRef> pieces,
                                 llvm::sys::fs::perms mode);

  std::string path;
  std::string temporary;
};

/// Writes an `OutputFile` and commits it.
[[nodiscard]] MaybeError writeFile(llvm::StringRef path,
                                   llvm::ArrayRef<llvm::StringRef> pieces);

} // namespace halfulp

#endif // HALFULP_COMPILER_FILES_H
