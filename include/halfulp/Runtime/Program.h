// Running a module's public functions on the caller's tensors.

#ifndef HALFULP_RUNTIME_PROGRAM_H
#define HALFULP_RUNTIME_PROGRAM_H

#include "halfulp/Runtime/Signature.h"
#include "halfulp/Runtime/Tensor.h"

namespace halfulp::runtime {

/// A module that is ready to run. Several threads may run one at once.
class Program {
public:
  virtual ~Program() = default;

  const Signature &getSignature() const { return signature; }

  /// The index of the public function `name`.
  Result<size_t> findFunction(std::string_view name) const;

  /// Checks the arguments and runs a function, as `halfulpProgramRun` does.
  /// This library is linked statically, so `structSize` need not be set.
  [[nodiscard]] MaybeError run(size_t function,
                               std::span<const HalfulpTensor> arguments,
                               const HalfulpCallOptions &options) const;

  /// The same, for a caller with no allocator of its own.
  Result<std::vector<Tensor>> run(size_t function,
                                  std::span<const HalfulpTensor> arguments,
                                  int32_t threads = 0) const;

protected:
  explicit Program(Signature signature) : signature(std::move(signature)) {}

  /// Runs a function on arguments that fit its signature.
  virtual MaybeError execute(size_t function,
                             std::span<const HalfulpTensor> arguments,
                             const HalfulpCallOptions &options) const = 0;

private:
  Signature signature;
};

/// Loads a compiled library from memory. `name` stands for it in messages.
Result<std::unique_ptr<Program>>
loadLibrary(std::string_view bytes, std::string_view name,
            HalfulpExecutor executor = HalfulpNative);

/// Loads a compiled library, which does not depend on the file afterwards.
Result<std::unique_ptr<Program>>
loadLibraryFile(const std::string &path,
                HalfulpExecutor executor = HalfulpNative);

/// These do what the C API's functions of the same names do.
void releaseCachedMemory();
[[nodiscard]] MaybeError takeFailedCheck();
const char *getGpuTarget(int major, int minor);

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_PROGRAM_H
