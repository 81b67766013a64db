#ifndef HALFULP_DIALECT_TRAIN_MASK_TD
#define HALFULP_DIALECT_TRAIN_MASK_TD

include "mlir/IR/OpBase.td"

def MaskedOpInterface : OpInterface<"MaskedOpInterface"> {
  let cppNamespace = "::halfulp::train";
  let description = [{
    An op that gives no weight to a position where one of its operands is −∞.
    A number that overflows to −∞ on its way there does no harm.
  }];
  let methods = [
    InterfaceMethod<"That operand, or null.", "::mlir::Value", "getMask">
  ];
}

// Mask.h says what it means.
def AppliesMasks : NativeOpTrait<"AppliesMasks"> {
  let cppNamespace = "::halfulp::train";
}

#endif // HALFULP_DIALECT_TRAIN_MASK_TD
