#ifndef HALFULP_INTERFACES_GRADIENT_TD
#define HALFULP_INTERFACES_GRADIENT_TD

include "mlir/IR/OpBase.td"

def DifferentiableOpInterface : OpInterface<"DifferentiableOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    An op with a gradient rule. Only its first result has a gradient.
  }];
  let methods = [
    InterfaceMethod<[{
        Makes each operand's contribution from the result's gradient, and rounds
        none of them (N8). What it makes for an operand whose gradient is not
        wanted is erased afterwards.
      }],
      "::llvm::LogicalResult", "differentiate",
      (ins "::halfulp::GradientBuilder &":$builder)>
  ];
}

def BackwardOpInterface : OpInterface<"BackwardOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    An op whose results are gradients, or contributions to gradients. One that
    is named `NAME_backward` has the autocast class of the op `NAME`.
  }];
  let methods = [
    InterfaceMethod<[{
        The operand that `result` is the gradient of (N7). If the op is not
        given that value this is null, and the result keeps its written type.
      }],
      "::mlir::Value", "getPrimal", (ins "::mlir::OpResult":$result)>,
    InterfaceMethod<[{
        Whether `result` depends on the elements of `operand`, and not just on
        its shape and its type (N9).
      }],
      "bool", "readsElements",
      (ins "::mlir::OpResult":$result, "::mlir::OpOperand &":$operand)>,
    InterfaceMethod<[{
        Whether `operand` is a statistic of the forward op, which autocast
        leaves wide.
      }],
      "bool", "isStatistic", (ins "::mlir::OpOperand &":$operand), "",
      "return false;">
  ];
}

#endif // HALFULP_INTERFACES_GRADIENT_TD
