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

def ContractionOpInterface : OpInterface<"ContractionOpInterface"> {
  let cppNamespace = "::halfulp::ordered";
  let description = [{
    A matrix product in the order of `ordered.contract`, with or without groups.
  }];
  let methods = [
    InterfaceMethod<"The left factor.", "::mlir::Value", "getLhs">,
    InterfaceMethod<"The right factor.", "::mlir::Value", "getRhs">,
    InterfaceMethod<"The scales of the two factors' chains, or none.",
      "::mlir::OperandRange", "getChainScales">,
    InterfaceMethod<"The terms of a segment.", "uint64_t", "getSegment">,
    InterfaceMethod<"Whether a segment is cut into chains of `kChainTerms`.",
      "bool", "getChained">
  ];
}

#endif // HALFULP_DIALECT_ORDERED_INTERFACES_TD
