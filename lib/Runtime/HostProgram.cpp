#include "halfulp/Runtime/HostProgram.h"

#include "Call.h"

namespace halfulp::runtime {

MaybeError HostProgram::execute(size_t function,
                                std::span<const HalfulpTensor> arguments,
                                const HalfulpCallOptions &options) const {
  const FunctionSignature &callee = getSignature().functions[function];
  if (options.memory != HalfulpHostMemory)
    return Error{HalfulpErrorInvalidArgument,
                 "'" + callee.name +
                     "' runs on the host, and cannot take device memory"};
  Call call(callee, options);
  Result<std::vector<abi::Argument>> dense = call.makeDense(arguments);
  if (!dense)
    return dense.getError();
  MaybeError error = compute(function, call, dense->data());
  return error ? error : call.getServiceError();
}

} // namespace halfulp::runtime
