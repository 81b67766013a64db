// A library's PTX, loaded in one context.

#ifndef HALFULP_LIB_RUNTIME_CUDA_MODULE_H
#define HALFULP_LIB_RUNTIME_CUDA_MODULE_H

#include "Context.h"
#include "FaultWord.h"
#include "Runtime/Library.h"
#include "Winners.h"

#include <atomic>
#include <mutex>
#include <unordered_map>

namespace halfulp::runtime::cuda {

/// Several threads may use one at once.
class Module {
public:
  /// Has the driver compile the PTX for the context of `scope`.
  static Result<std::unique_ptr<Module>> load(const ContextScope &scope,
                                              const Library &library);
  Module(const Module &) = delete;
  /// Its context must be current, and have no work of this module.
  ~Module();

  bool isIn(const Driver &other, ContextId id) const {
    return &driver == &other && context == id;
  }

  /// Takes the arguments of `abi::Context::launch`. A kernel is known by the
  /// address of its name.
  MaybeError launch(Stream stream, const char *name, int64_t blocks,
                    int64_t threadsPerBlock, int64_t sharedBytes,
                    void **parameters);

  /// The fault word for calls that return before their kernels have run.
  Result<int32_t *> shareFaultWord();
  /// Whether there has been such a call.
  bool mayHaveWork() const { return sharesFaultWord; }
  bool hasFailedCheck() const { return mayHaveWork() && faultWord->isSet(); }
  MaybeError takeFailedCheck();

  const Driver &driver;
  const Gpu gpu;
  Winners winners;
  /// Whether its program has been destroyed.
  std::atomic<bool> isOrphan = false;

private:
  struct Kernel {
    FunctionHandle function = nullptr;
    /// The most dynamic shared memory that the driver has been asked for.
    int64_t sharedBytes = 0;
  };

  Module(const ContextScope &scope, Gpu gpu, const Library &library)
      : driver(scope.driver), gpu(std::move(gpu)),
        winners(library.ptx, this->gpu.name), context(scope.getId()),
        faults(library.faults) {}

  Result<FunctionHandle> prepareKernel(const char *name, int64_t sharedBytes);

  const ContextId context;
  const std::vector<std::string> faults;
  ModuleHandle handle = nullptr;

  std::mutex mutex;
  std::unordered_map<const char *, Kernel> kernels;
  std::unique_ptr<FaultWord> faultWord;
  std::atomic<bool> sharesFaultWord = false;
};

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_MODULE_H
