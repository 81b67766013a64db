#ifndef HALFULP_DIALECT_TRAIN_LAYER_TD
#define HALFULP_DIALECT_TRAIN_LAYER_TD

include "mlir/IR/OpBase.td"

def LayerOpInterface : OpInterface<"LayerOpInterface"> {
  let cppNamespace = "::halfulp::train";
  let description = [{
    A linear layer, or its backward op: what a recipe can quantize. Its operands
    are the gradient if it is a backward op, and then the input and the weight.
    A backward op's first two results are the gradients of those two.
  }];
  let methods = [
    InterfaceMethod<"The sizes of the groups of rows, or null.",
      "::mlir::Value", "getGroups", (ins), "", "return {};">,
    InterfaceMethod<"The bias, or null.", "::mlir::Value", "getBias">,
    InterfaceMethod<"Whether the weight is `[…, in, out]`, not `[…, out, in]`.",
      "bool", "hasTransposedWeight", (ins), "", "return false;">,
    InterfaceMethod<"The recipe, or null.",
      "::halfulp::train::RecipeAttr", "getRecipeAttr">,
    InterfaceMethod<"Sets the recipe, or removes it.", "void", "setRecipeAttr",
      (ins "::halfulp::train::RecipeAttr":$recipe)>,
    InterfaceMethod<"What the layer's delayed scales are called, or null.",
      "::mlir::StringAttr", "getStateAttr">,
    InterfaceMethod<"Sets that name, or removes it.", "void", "setStateAttr",
      (ins "::mlir::StringAttr":$name)>,
    InterfaceMethod<"Whether to save the input, and quantize it in backward.",
      "bool", "getSaveOriginalInput">,
    InterfaceMethod<"Sets that choice.", "void", "setSaveOriginalInput",
      (ins "bool":$value)>
  ];
  let extraClassDeclaration = [{
    bool isBackward() { return ::llvm::isa<BackwardOpInterface>(getOperation()); }
    ::mlir::OpOperand &getInput() { return (*this)->getOpOperand(isBackward()); }
    ::mlir::OpOperand &getWeight() {
      return (*this)->getOpOperand(isBackward() + 1);
    }
  }];
  let verify = [{ return ::halfulp::train::detail::verifyLayer($_op); }];
}

#endif // HALFULP_DIALECT_TRAIN_LAYER_TD
