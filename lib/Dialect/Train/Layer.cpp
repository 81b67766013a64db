#include "halfulp/Dialect/Train/Layer.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#include "halfulp/Dialect/Train/Layer.cpp.inc"

LogicalResult train::detail::verifyLayer(Operation *op) {
  auto layer = cast<LayerOpInterface>(op);
  if (!layer.getRecipeAttr())
    return success();
  if (llvm::any_of(op->getOperands(), [](Value operand) {
        return getElementTypeOrSelf(operand).isF64();
      }))
    return op->emitOpError("has a recipe, but f64 is never narrowed (N5); cast "
                           "its operands, or remove the recipe");
  if (!layer.getRecipeAttr().getValue().hasState())
    return success();
  if (layer.getSaveOriginalInput())
    return op->emitOpError(
        "has delayed scaling, which refuses save_original_input; use a recipe "
        "without state, such as current");
  StringAttr state = layer.getStateAttr();
  if (!state || state.empty() || state.getValue().contains('\0'))
    return op->emitOpError(
        "needs a name for its delayed scales, as in: state \"layer0\"");
  return success();
}
