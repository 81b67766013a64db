// From a compiled library to a program.

#include "Cuda/GpuProgram.h"
#include "Library.h"
#include "halfulp/Runtime/HostProgram.h"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <elf.h>

namespace halfulp::runtime {

namespace {
class CpuProgram final : public HostProgram {
public:
  explicit CpuProgram(Library library)
      : HostProgram(library.signature), library(std::move(library)) {}

private:
  MaybeError compute(size_t function, abi::Context &context,
                     const abi::Argument *arguments) const override {
    int32_t status = library.entries[function](&context, arguments);
    return describeFault(library.faults,
                         status == abi::kSuccess ? *context.fault : status);
  }

  Library library;
};
} // namespace

Result<std::unique_ptr<Program>> loadLibrary(std::string_view bytes,
                                             std::string_view name,
                                             HalfulpExecutor executor) {
  if (executor != HalfulpNative && executor != HalfulpSimulator)
    return Error{HalfulpErrorInvalidOption,
                 "the executor must be HalfulpNative or HalfulpSimulator"};
  std::string subject = "'" + std::string(name) + "' ";
  Result<Library> library = Library::open(bytes);
  if (!library)
    return Error{library.getError().kind, subject + library.getError().message};
  if (library->ptx)
    return cuda::createGpuProgram(std::move(*library), executor);
  if (executor == HalfulpSimulator)
    return Error{HalfulpErrorInvalidOption,
                 subject + "is compiled for the CPU, and the simulator runs "
                           "PTX; choose a GPU as the target, such as sm_80"};
  return std::make_unique<CpuProgram>(std::move(*library));
}

Result<std::unique_ptr<Program>> loadLibraryFile(const std::string &path,
                                                 HalfulpExecutor executor) {
  std::unique_ptr<std::FILE, int (*)(std::FILE *)> file(
      std::fopen(path.c_str(), "rbe"), std::fclose);
  std::string bytes;
  char chunk[1 << 14];
  // What is no library may be a device that never ends.
  while (file && !std::feof(file.get()) && !std::ferror(file.get()) &&
         (bytes.empty() || bytes.starts_with(ELFMAG)))
    bytes.append(chunk, std::fread(chunk, 1, sizeof(chunk), file.get()));
  if (!file || std::ferror(file.get()))
    return Error{HalfulpErrorFile,
                 "cannot read '" + path + "': " + std::strerror(errno)};
  return loadLibrary(bytes, path, executor);
}

} // namespace halfulp::runtime
