#ifndef HALFULP_INTERFACES_TYPERULE_TD
#define HALFULP_INTERFACES_TYPERULE_TD

include "mlir/IR/OpBase.td"

def TypeRuleOpInterface : OpInterface<"TypeRuleOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    The floating type of an op's first result follows from those of its
    operands, as in PyTorch. That is how a change of type, made by autocast or
    by N7, travels downstream.
  }];
  let methods = [
    InterfaceMethod<"The operands whose types promote to the result's.",
      "::mlir::OperandRange", "getPromotedOperands", (ins), "",
      "return $_op->getOperands();">,
    InterfaceMethod<"Whether those operands must all have one element type.",
      "bool", "needsOneElementType", (ins), "", "return false;">
  ];
}

#endif // HALFULP_INTERFACES_TYPERULE_TD
