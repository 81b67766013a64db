// One call of a function on a GPU: the services behind `abi::Context`.

#ifndef HALFULP_LIB_RUNTIME_CUDA_DEVICECALL_H
#define HALFULP_LIB_RUNTIME_CUDA_DEVICECALL_H

#include "Search.h"
#include "WorkingMemory.h"

#include <span>

namespace halfulp::runtime::cuda {

/// Works on device memory, in the current context, and waits only for a search.
class DeviceCall : private abi::Context {
public:
  DeviceCall(const Library &library, size_t index, Module &module,
             const HalfulpCallOptions &options);

  /// Enqueues the function's kernels, which store failed checks to `faultWord`.
  MaybeError enqueue(std::span<const HalfulpTensor> arguments,
                     int32_t *faultWord);

private:
  static DeviceCall &get(abi::Context *context);

  /// The address at which kernels can read `argument`, perhaps that of a copy.
  Result<const void *> makeDense(const HalfulpTensor &argument);
  Result<void *> provideResult(size_t index, const int64_t *sizes);
  Result<void *> provideScratch(size_t bytes);
  Result<void *> carveBuffer(void *start, size_t bytes);

  /// Keeps a service's error, and gives generated code the sign of it.
  void *keep(Result<void *> result);
  int64_t keep(Result<int64_t> result, int64_t onError);
  abi::Status keep(MaybeError error);

  const Library &library;
  const FunctionSignature &function;
  abi::Entry entry;
  Module &module;
  const HalfulpCallOptions &options;
  Stream stream;
  WorkingMemory memory;
  Search search;
  void *scratchMemory = getEmptyTensor();
  size_t scratchBytes = 0;
  MaybeError serviceError;
};

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_DEVICECALL_H
