#ifndef HALFULP_INTERFACES_AUTOCAST_TD
#define HALFULP_INTERFACES_AUTOCAST_TD

include "mlir/IR/OpBase.td"

def AutocastOpInterface : OpInterface<"AutocastOpInterface"> {
  let cppNamespace = "::halfulp";
  let description = [{
    What the built-in policies do with an op (N5). An op without this interface
    follows its operands under both.
  }];
  let methods = [
    StaticInterfaceMethod<"The op's class under each policy.",
      "::halfulp::AutocastClasses", "getAutocastClasses">,
    InterfaceMethod<[{
        Whether `operand` lasts from step to step, as a running statistic does.
        No class converts it, or it would round again at each step.
      }],
      "bool", "isState", (ins "::mlir::OpOperand &":$operand), "",
      "return false;">
  ];
}

class HasAutocastClasses<string cpu, string cuda>
    : ParamNativeOpTrait<"HasAutocastClasses",
        "::halfulp::AutocastClass::" # cpu # ", ::halfulp::AutocastClass::" # cuda> {
  let cppNamespace = "::halfulp";
}

// Implements the interface. Each class is `Low`, `F32`, `Promote` or `Follow`.
class Autocast<string cpu, string cuda>
    : TraitList<[AutocastOpInterface, HasAutocastClasses<cpu, cuda>]>;

#endif // HALFULP_INTERFACES_AUTOCAST_TD
