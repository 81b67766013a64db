#ifndef HALFULP_DIALECT_ORDERED_INTERFACES_TD
#define HALFULP_DIALECT_ORDERED_INTERFACES_TD

include "mlir/IR/OpBase.td"

def MatrixProductOpInterface : OpInterface<"MatrixProductOpInterface"> {
  let cppNamespace = "::halfulp::ordered";
  let description = [{
    An op that multiplies some of its operands as matrices, in their last two
    dimensions. A GPU copies those *factors* in tiles, so it needs them in
    aligned memory.
  }];
  let methods = [
    InterfaceMethod<"The operands that are multiplied as matrices.",
      "::llvm::MutableArrayRef<::mlir::OpOperand>", "getFactors">
  ];
}

#endif // HALFULP_DIALECT_ORDERED_INTERFACES_TD
