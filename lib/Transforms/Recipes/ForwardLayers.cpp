#include "Recipes/ForwardLayers.h"

#include "Autodiff/Saved.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static std::pair<Value, Value> getFactors(LayerOpInterface layer) {
  return {Provenance(layer.getInput().get()).tensor,
          Provenance(layer.getWeight().get()).tensor};
}

ForwardLayers::ForwardLayers(Operation *root) {
  root->walk([&](Operation *op) {
    if (auto product = dyn_cast<QuantizedMatmulOp>(op);
        product && product.getRole() == Role::Forward)
      addProduct(product);
    else if (auto layer = dyn_cast<LayerOpInterface>(op);
             layer && !layer.isBackward())
      recipes[getFactors(layer)] = {};
  });
}

void ForwardLayers::addProduct(QuantizedMatmulOp product) {
  auto add = [&](Value data, bool isWeight) {
    auto maker = data.getDefiningOp<QuantizeOp>();
    if (!maker)
      return data;
    Provenance source(maker.getInput());
    quantized[source.tensor].push_back({isWeight, source.narrowest});
    return source.tensor;
  };
  Value x = add(product.getLhs()[0], false), w = add(product.getRhs()[0], true);
  recipes.try_emplace({x, w}, product.getRecipeAttr());
}

bool ForwardLayers::isDequantizedCopy(Value value) const {
  Value source = Provenance(value).tensor;
  auto decoded = source.getDefiningOp<DequantizeOp>();
  // A program may round a tensor that way itself, and give that to a layer.
  if (!decoded || quantized.contains(source))
    return false;
  auto maker = followSaved(decoded.getCopy()[0]).getDefiningOp<QuantizeOp>();
  return maker && quantized.contains(Provenance(maker.getInput()).tensor);
}

bool ForwardLayers::isOnly(bool weight, Value value) const {
  auto uses = quantized.find(Provenance(value).tensor);
  return uses != quantized.end() && llvm::all_of(uses->second, [&](Use use) {
           return use.isWeight == weight;
         });
}

bool ForwardLayers::isRoundedOtherwise(Value value) const {
  Provenance source(value);
  auto uses = quantized.find(source.tensor);
  return uses != quantized.end() && llvm::none_of(uses->second, [&](Use use) {
           return use.narrowest == source.narrowest;
         });
}

RecipeAttr ForwardLayers::findRecipe(LayerOpInterface backward) const {
  return recipes.lookup(getFactors(backward));
}
