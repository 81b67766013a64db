#ifndef HALFULP_INTERFACES_TRAITS_TD
#define HALFULP_INTERFACES_TRAITS_TD

include "mlir/IR/OpBase.td"

// Traits.h says what each means.
class HalfulpTrait<string name> : NativeOpTrait<name> {
  let cppNamespace = "::halfulp";
}

def MovesElements : HalfulpTrait<"MovesElements">;
def RoundsExplicitly : HalfulpTrait<"RoundsExplicitly">;
def RecastsOutput : HalfulpTrait<"RecastsOutput">;
def CheapToRecompute : HalfulpTrait<"CheapToRecompute">;
def ViewsOperand : HalfulpTrait<"ViewsOperand">;

#endif // HALFULP_INTERFACES_TRAITS_TD
