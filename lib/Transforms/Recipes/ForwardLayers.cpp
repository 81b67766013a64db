#include "Recipes/ForwardLayers.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static std::pair<Value, Value> getOrigins(LayerOpInterface layer) {
  return {Origin(layer.getInput().get()).tensor,
          Origin(layer.getWeight().get()).tensor};
}

ForwardLayers::ForwardLayers(Operation *root) {
  root->walk([&](Operation *op) {
    if (auto product = dyn_cast<QuantizedMatmulOp>(op);
        product && product.getRole() == Role::Forward)
      addProduct(product);
    else if (auto layer = dyn_cast<LayerOpInterface>(op);
             layer && !layer.isBackward())
      recipes[getOrigins(layer)] = {};
  });
}

void ForwardLayers::addProduct(QuantizedMatmulOp product) {
  auto add = [&](Value data, bool isWeight) {
    auto maker = data.getDefiningOp<QuantizeOp>();
    if (!maker)
      return data;
    Origin origin(maker.getInput());
    quantized[origin.tensor].push_back({isWeight, origin.narrowest});
    return origin.tensor;
  };
  Value x = add(product.getLhs()[0], false), w = add(product.getRhs()[0], true);
  recipes.try_emplace({x, w}, product.getRecipeAttr());
}

bool ForwardLayers::isDequantizedCopy(Value value) const {
  Value origin = Origin(value).tensor;
  auto decoded = origin.getDefiningOp<DequantizeOp>();
  // A program may round a tensor that way itself, and give that to a layer.
  if (!decoded || quantized.contains(origin))
    return false;
  auto maker = followSaved(decoded.getCopy()[0]).getDefiningOp<QuantizeOp>();
  return maker && quantized.contains(Origin(maker.getInput()).tensor);
}

bool ForwardLayers::isOnly(bool weight, Value value) const {
  auto uses = quantized.find(Origin(value).tensor);
  return uses != quantized.end() && llvm::all_of(uses->second, [&](Use use) {
           return use.isWeight == weight;
         });
}

bool ForwardLayers::isRoundedOtherwise(Value value) const {
  Origin origin(value);
  auto uses = quantized.find(origin.tensor);
  return uses != quantized.end() && llvm::none_of(uses->second, [&](Use use) {
           return use.narrowest == origin.narrowest;
         });
}

RecipeAttr ForwardLayers::findRecipe(LayerOpInterface backward) const {
  return recipes.lookup(getOrigins(backward));
}
