#include "Recipes/Copies.h"

#include "Rules.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static LayerOpInterface getLayer(OpOperand &operand) {
  return cast<LayerOpInterface>(operand.getOwner());
}

static bool isWeight(OpOperand &operand) {
  return &operand == &getLayer(operand).getWeight();
}

static Quantizer getRowQuantizer(OpOperand &operand) {
  Recipe::Product product =
      getLayer(operand).getRecipeAttr().getValue()[ContractionRole::Forward];
  return isWeight(operand) ? product.rhs : product.lhs;
}

static StringAttr getPortName(LayerOpInterface layer, StringRef operand,
                              StringRef what) {
  return StringAttr::get(layer.getContext(), layer.getStateAttr().getValue() +
                                                 "." + operand + "." + what);
}

Copies::Copies(func::FuncOp function) : forward(function.front()) {
  for (BackwardOp region : function.getOps<BackwardOp>())
    backward.emplace(*region.getBody());
}

LogicalResult Copies::finish() {
  return success(succeeded(forward.finish()) &&
                 (!backward || succeeded(backward->finish())));
}

Value Copies::getScale(LayerViews &views, Ports &ports, LayerOpInterface layer,
                       StringRef operand, const Source &source) {
  Shape each = views.getMatrices(source.matrices, source.groups).getEach();
  return ports.getArgument(getPortName(layer, operand, "scale"),
                           getTensorType(each, views.getF32Type()),
                           views.getLoc());
}

Copies::Source Copies::getSource(LayerViews &views, OpOperand &operand) {
  LayerOpInterface layer = getLayer(operand);
  bool weight = isWeight(operand);
  Value value = skipAutocast(operand.get());
  Value other = (weight ? layer.getInput() : layer.getWeight()).get();
  Source &shared =
      sources[{value, views.isBatched() ? skipAutocast(other) : Value(),
               weight ? 1 + layer.hasTransposedWeight() : 0}];
  if (!shared.matrices) {
    shared.matrices = weight ? views.viewWeight(value) : views.viewRows(value);
    shared.stream = takeStreams();
  }
  Source source = shared;
  source.groups = weight ? Value() : layer.getGroups();
  if (getRowQuantizer(operand).scale == ScaleRule::Delayed)
    source.scale = getScale(views, forward, layer, weight ? "w" : "x", source);
  return source;
}

QuantizeOp Copies::find(const Source &source, std::optional<Quantizer> rows,
                        std::optional<Quantizer> columns, bool savesOriginal) {
  for (auto [op, saves] : llvm::reverse(made[source.matrices]))
    if (op.getGroupSizes() == source.groups && op.getScale() == source.scale &&
        op.getRows() == rows && op.getColumns() == columns &&
        saves == savesOriginal)
      return op;
  return {};
}

QuantizeOp Copies::make(LayerViews &views, const Source &source,
                        std::optional<Quantizer> rows,
                        std::optional<Quantizer> columns, QuantizeOp earlier) {
  MLIRContext *context = views.getContext();
  Matrices input = views.getMatrices(source.matrices, source.groups);
  SmallVector<Type> types;
  bool draws = false, measures = false, takesAmax = false;
  auto add = [&](const Quantizer &quantizer, ArrayRef<Shape> parts) {
    for (auto [shape, element] :
         llvm::zip_equal(parts, quantizer.getPartTypes(context)))
      types.push_back(getTensorType(shape, element));
    draws |= quantizer.stochastic;
    measures |= quantizer.hasTensorScale();
    takesAmax |= quantizer.hasTensorScale() && !quantizer.hadamard;
    return QuantizerAttr::get(context, quantizer);
  };
  QuantizerAttr rowsAttr, columnsAttr;
  if (rows)
    rowsAttr = add(*rows, input.getRowCopy(views.shapes, *rows));
  if (columns)
    columnsAttr = add(*columns, input.getColumnCopy(views.shapes, *columns));
  if (measures)
    types.push_back(getTensorType(input.getEach(), views.getF32Type()));

  Value seed;
  if (draws)
    seed = forward.getArgument(views.getStringAttr("rounding_seed"),
                               RankedTensorType::get({}, views.getI64Type()),
                               views.getLoc());
  return QuantizeOp::create(
      views, types, source.matrices, source.groups, source.scale,
      earlier && takesAmax ? earlier.getMeasured() : Value(), seed, rowsAttr,
      columnsAttr, draws ? source.stream : 0);
}

bool Copies::isQuantized(Value value) const {
  return llvm::any_of(sources.keys(), [&](const auto &key) {
    return std::get<0>(key) == skipAutocast(value);
  });
}

QuantizeOp Copies::getRows(LayerViews &views, OpOperand &operand) {
  LayerOpInterface layer = getLayer(operand);
  Source source = getSource(views, operand);
  Quantizer quantizer = getRowQuantizer(operand);
  QuantizeOp op = find(source, quantizer, {});
  if (!op || (isWeight(operand) && op->getBlock() != layer->getBlock())) {
    op = make(views, source, quantizer, {}, op);
    made[source.matrices].push_back({op, false});
  }
  if (source.scale)
    forward.returnAmax(
        getPortName(layer, isWeight(operand) ? "w" : "x", "amax"),
        op.getMeasured());
  return op;
}

QuantizeOp Copies::getColumns(LayerViews &views, OpOperand &operand) {
  LayerOpInterface layer = getLayer(operand);
  Source source = getSource(views, operand);
  Quantizer quantizer =
      layer.getRecipeAttr()
          .getValue()[isWeight(operand) ? ContractionRole::InputGradient
                                        : ContractionRole::WeightGradient]
          .rhs;
  bool savesOriginal = !isWeight(operand) && layer.getSaveOriginalInput();
  if (QuantizeOp op = find(source, {}, quantizer, savesOriginal))
    return op;
  QuantizeOp op = make(views, source, {}, quantizer,
                       find(source, getRowQuantizer(operand), {}));
  made[source.matrices].push_back({op, savesOriginal});
  return op;
}

QuantizeOp Copies::quantizeGradient(LayerViews &views, LayerOpInterface layer) {
  Recipe recipe = layer.getRecipeAttr().getValue();
  Quantizer rows = recipe[ContractionRole::InputGradient].lhs;
  Quantizer columns = recipe[ContractionRole::WeightGradient].lhs;
  Source source = {views.viewRows(skipAutocast(layer->getOperand(0))),
                   layer.getGroups(), Value(), takeStreams()};
  Ports &ports =
      backward && isa<BackwardOp>(layer->getParentOp()) ? *backward : forward;
  if (rows.scale == ScaleRule::Delayed)
    source.scale = getScale(views, ports, layer, "dy", source);
  auto ifUsed = [&](unsigned result, Quantizer quantizer) {
    return layer->getResult(result).use_empty() ? std::nullopt
                                                : std::optional(quantizer);
  };
  QuantizeOp op = make(views, source, ifUsed(0, rows), ifUsed(1, columns));
  if (source.scale)
    ports.returnAmax(getPortName(layer, "dy", "amax"), op.getMeasured());
  return op;
}
