// One call of a function on the host: the services behind `abi::Context`.

#ifndef HALFULP_LIB_RUNTIME_CALL_H
#define HALFULP_LIB_RUNTIME_CALL_H

#include "Memory.h"
#include "Threads.h"
#include "halfulp/Runtime/Abi.h"
#include "halfulp/Runtime/Signature.h"

#include <span>

namespace halfulp::runtime {

class Call : public abi::Context {
public:
  Call(const FunctionSignature &function, const HalfulpCallOptions &options);
  Call(const Call &) = delete;

  /// The arguments as kernels read them; those that need it are copied.
  Result<std::vector<abi::Argument>>
  makeDense(std::span<const HalfulpTensor> arguments);

  /// Why a service failed, if one did.
  const MaybeError &getServiceError() const { return serviceError; }

private:
  void *provideResult(size_t index, const int64_t *sizes);
  char *reserve(Buffer &buffer, size_t bytes, const char *purpose);
  abi::Status runTasks(abi::CpuTask task, const void *arguments, int64_t items,
                       int64_t scratchBytes);

  const FunctionSignature &function;
  const HalfulpCallOptions &options;
  ArenaLease arena = leaseArena();
  Team team;
  int32_t faultWord = 0;
  MaybeError serviceError;
};

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_CALL_H
