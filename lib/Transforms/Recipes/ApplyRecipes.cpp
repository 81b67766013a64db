#include "InlineCalls.h"
#include "Recipes/Copies.h"
#include "Recipes/Provenance.h"
#include "Recipes/Table.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Support/DeadOps.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"

namespace halfulp::train {
#define GEN_PASS_DEF_APPLYRECIPESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The product that `result` of `layer` is, in that result's shape.
static Value multiply(LayerViews &views, LayerOpInterface layer, Role role,
                      ValueRange lhs, ValueRange rhs, Value result) {
  bool isWeightGradient = role == Role::WeightGradient;
  Value groups = layer.getGroups();
  Value bias = groups && role == Role::Forward ? layer.getBias() : Value();
  Shape shape = views.getViewedShape(result, isWeightGradient);
  Value product = QuantizedMatmulOp::create(
      views, getTensorType(shape, getElementTypeOrSelf(result)), lhs, rhs,
      groups, bias, role, layer.getRecipeAttr(),
      /*transposed=*/isWeightGradient && layer.hasTransposedWeight(),
      isWeightGradient && layer.getSaveOriginalInput());
  views.shapes.record(product, shape);
  return views.collect(product, result);
}

static void quantizeForward(LayerViews &views, Copies &copies,
                            LayerOpInterface layer) {
  QuantizeOp x = copies.getRows(views, layer.getInput());
  QuantizeOp w = copies.getRows(views, layer.getWeight());
  Value result = layer->getResult(0);
  Value y = multiply(views, layer, Role::Forward, x.getRowCopy(),
                     w.getRowCopy(), result);
  if (layer.getBias() && !layer.getGroups())
    y = AddOp::create(views, y.getType(), ValueRange{y, layer.getBias()});
  result.replaceAllUsesWith(y);
  layer->erase();
}

static void quantizeBackward(LayerViews &views, Copies &copies,
                             LayerOpInterface layer) {
  Value dx = layer->getResult(0), dw = layer->getResult(1);
  QuantizeOp dy;
  if (!dx.use_empty() || !dw.use_empty())
    dy = copies.quantizeGradient(views, layer);
  if (!dx.use_empty()) {
    QuantizeOp w = copies.getColumns(views, layer.getWeight());
    dx.replaceAllUsesWith(multiply(views, layer, Role::InputGradient,
                                   dy.getRowCopy(), w.getColumnCopy(), dx));
  }
  if (!dw.use_empty()) {
    QuantizeOp x = copies.getColumns(views, layer.getInput());
    dw.replaceAllUsesWith(multiply(views, layer, Role::WeightGradient,
                                   dy.getColumnCopy(), x.getColumnCopy(), dw));
  }
  // The op stays for the bias's gradient, which sums `dy` as it is.
  layer.setRecipeAttr({});
  layer.setStateAttr({});
  layer.setSaveOriginalInput(false);
}

/// The row copy of `operand`, dequantized to its type and shape.
static Value dequantize(LayerViews &views, Copies &copies, OpOperand &operand) {
  QuantizeOp copy = copies.getRows(views, operand);
  Shape shape = views.shapes.shapeOf(copy.getInput());
  Value matrices = DequantizeOp::create(
      views, getTensorType(shape, views.getF32Type()), copy.getRowCopy(),
      copy.getGroupSizes(), shape.back().getValue(), copy.getRowsAttr());
  views.shapes.record(matrices, shape);
  return views.restore(matrices, operand);
}

/// The factors of a backward op that are read, and not dequantized copies yet.
static SmallVector<OpOperand *, 2> findOriginals(const Copies &copies,
                                                 LayerOpInterface layer) {
  auto [x, w] = layer.getRecipeAttr().getValue()[ContractionRole::Forward];
  SmallVector<OpOperand *, 2> originals;
  for (auto [factor, quantizer, reader] :
       {std::tuple(&layer.getInput(), x, layer->getResult(1)),
        std::tuple(&layer.getWeight(), w, layer->getResult(0))}) {
    DequantizeOp decoded = findDequantize(factor->get());
    if (!reader.use_empty() &&
        (!decoded || decoded.getQuantizer() != quantizer ||
         copies.isQuantized(factor->get())))
      originals.push_back(factor);
  }
  return originals;
}

static LogicalResult applyRecipe(Copies &copies, LayerOpInterface layer) {
  Version used = getBackwardRule(layer.getRecipeAttr().getValue(),
                                 layer.getSaveOriginalInput())
                     .used;
  SmallVector<OpOperand *, 2> originals;
  if (layer.isBackward() && used == Version::RowCopy)
    originals = findOriginals(copies, layer);
  if (layer.isBackward() && used != Version::ColumnCopy && originals.empty())
    return success();
  // Each result is rounded as the layer's would be, and once (N3, N8).
  widenResults(layer, getAccumulator(layer, TargetAttr::lookup(layer)));
  LayerViews views(layer);
  if (failed(views.resolve()))
    return failure();
  if (!layer.isBackward()) {
    quantizeForward(views, copies, layer);
  } else if (used == Version::ColumnCopy) {
    quantizeBackward(views, copies, layer);
  } else {
    // A factor's view depends on the other's sizes, so both are made first.
    auto dequantized = llvm::map_to_vector(originals, [&](OpOperand *factor) {
      return dequantize(views, copies, *factor);
    });
    for (auto [factor, value] : llvm::zip_equal(originals, dequantized))
      factor->set(value);
  }
  return success();
}

static SmallVector<LayerOpInterface> findLayers(Operation *root) {
  SmallVector<LayerOpInterface> layers;
  root->walk([&](LayerOpInterface layer) {
    if (layer.getRecipeAttr())
      layers.push_back(layer);
  });
  return layers;
}

static LogicalResult applyRecipes(func::FuncOp function) {
  SmallVector<LayerOpInterface> layers = findLayers(function);
  if (layers.empty())
    return success();
  Copies copies(function);
  for (LayerOpInterface layer : layers)
    if (failed(applyRecipe(copies, layer)))
      return failure();
  if (failed(copies.finish()))
    return failure();
  eraseDeadOps(function);
  return success();
}

namespace {
struct ApplyRecipesPass : train::impl::ApplyRecipesPassBase<ApplyRecipesPass> {
  void runOnOperation() override {
    if (findLayers(getOperation()).empty())
      return markAllAnalysesPreserved();
    if (failed(requireStage(getOperation(), Stage::Gradient)) ||
        failed(inlineCalls(getOperation())) ||
        failed(forEachFunction(getOperation(), applyRecipes)))
      signalPassFailure();
  }
};
} // namespace
