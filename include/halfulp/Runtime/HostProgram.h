// What a library for the CPU and the reference interpreter have in common.

#ifndef HALFULP_RUNTIME_HOSTPROGRAM_H
#define HALFULP_RUNTIME_HOSTPROGRAM_H

#include "halfulp/Runtime/Abi.h"
#include "halfulp/Runtime/Program.h"

namespace halfulp::runtime {

/// A program that computes on the host.
class HostProgram : public Program {
protected:
  using Program::Program;

  /// Runs a function on dense arguments. If a service of `context` fails it
  /// just returns, since the service knows why.
  virtual MaybeError compute(size_t function, abi::Context &context,
                             const abi::Argument *arguments) const = 0;

private:
  MaybeError execute(size_t function, std::span<const HalfulpTensor> arguments,
                     const HalfulpCallOptions &options) const final;
};

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_HOSTPROGRAM_H
