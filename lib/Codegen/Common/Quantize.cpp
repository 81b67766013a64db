#include "halfulp/Codegen/Common/Quantize.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::codegen {

Value getDestination(const KernelScope &scope, Value result) {
  unsigned number = cast<OpResult>(result).getResultNumber();
  return scope.getKernel().getOutputs()[number].destination;
}

Value getStream(KernelScope &scope, const ordered::QuantizeOp::Copy &copy) {
  KernelBuilder &builder = scope.getBuilder();
  Value own = builder.constant(
      builder.getI32IntegerAttr(static_cast<int32_t>(copy.stream)));
  func::FuncOp kernel = scope.getKernel().getFunction();
  for (BlockArgument argument : kernel.getArguments())
    if (argument.getType() == own.getType() &&
        kernel.getArgAttr(argument.getArgNumber(), kStreamAttribute))
      return arith::AddIOp::create(builder, own, scope.getScalar(argument));
  return own;
}

} // namespace halfulp::codegen
