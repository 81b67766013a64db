#include "Autocast/RegionRecipe.h"

#include "Recipes/Provenance.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static bool isViewOfArgument(Value value) {
  while (Operation *op = value.getDefiningOp()) {
    if (!op->hasTrait<ViewsOperand>() && !isa<StopGradientOp>(op))
      return false;
    value = op->getOperand(0);
  }
  return isa<func::FuncOp>(value.getParentBlock()->getParentOp());
}

/// The first of `layer0`, `layer1`, ... that no layer of the module has.
static StringAttr getFreshState(Operation *op) {
  llvm::StringSet<> taken;
  op->getParentOfType<func::FuncOp>()->getParentOp()->walk(
      [&](LayerOpInterface layer) {
        if (StringAttr state = layer.getStateAttr())
          taken.insert(state.getValue());
      });
  for (size_t number = 0;; ++number)
    if (std::string name = "layer" + std::to_string(number);
        !taken.contains(name))
      return StringAttr::get(op->getContext(), name);
}

LogicalResult train::giveRecipe(LayerOpInterface layer, RecipeAttr recipe) {
  if (layer.getRecipeAttr())
    return success();
  if (!isViewOfArgument(layer.getWeight().get())) {
    if (!layer.hasTransposedWeight() ||
        isa<BlockArgument>(skipViewsAndCasts(layer.getWeight().get())))
      emitWarning(layer.getLoc(), "this layer's weight is computed, so the "
                                  "region's recipe does not quantize it; give "
                                  "the op a recipe of its own");
    return success();
  }
  if (llvm::any_of(layer->getOperands(), [](Value operand) {
        return getElementTypeOrSelf(operand).isF64();
      })) {
    emitWarning(layer.getLoc(),
                "f64 is never narrowed (N5), so the region's recipe does not "
                "quantize this layer");
    return success();
  }
  layer.setRecipeAttr(recipe);
  // A backward op has to say which layer's state it shares.
  if (recipe.getValue().hasState() && !layer.getStateAttr() &&
      !layer.isBackward())
    layer.setStateAttr(getFreshState(layer));
  return train::detail::verifyLayer(layer);
}
