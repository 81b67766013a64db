#include "Probes/Probes.h"
#include "halfulp/Dialect/Train/Layer.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Probe.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "halfulp/Support/Names.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static constexpr StringLiteral kMeasurementsName = "measurements";
/// A row starts with its op's position, its result's number, and the position
/// of its rounding or -1.
static constexpr int64_t kLabels = 3;
/// A kernel takes an argument for each tensor that it joins, so rows are joined
/// in a tree.
static constexpr size_t kRowsPerJoin = 16;

/// Whether the op has numbers to work on. One that draws them at random would
/// draw others in f64.
static bool hasExactForm(const Step &step) {
  Operation *op = step.getOp();
  if (isa<DequantizeOp>(op))
    return false;
  return llvm::any_of(step.sources, getFloatElementType) ||
         isa<TypeRuleOpInterface, CastOp>(op);
}

namespace {
class Measurer {
public:
  explicit Measurer(func::FuncOp function)
      : function(function), builder(function.getLoc(), function.getContext()),
        f64(builder.getF64Type()) {}

  void measure(const Step &step) {
    if (step.isOwnRounding || !hasExactForm(step))
      return;
    Operation *op = step.getOp();
    builder.setLoc(op->getLoc());
    const Step &rounded = step.rounding ? *step.rounding : step;
    // Rows are joined as they come, so none may stand before an earlier one.
    if (rounded.position > reached) {
      reached = rounded.position;
      builder.setInsertionPointAfter(rounded.getOp());
    }
    if (auto quantize = dyn_cast<QuantizeOp>(op)) {
      measureCopy(quantize, /*isColumns=*/false, step);
      measureCopy(quantize, /*isColumns=*/true, step);
      return;
    }
    addRow(MeasureOp::create(builder, getType({Measurement::kSize}),
                             rounded.result, getExact(step.result),
                             rounded.isMask),
           step, step.result);
  }

  void returnMatrix() {
    Operation *exit = function.front().getTerminator();
    builder.setInsertionPoint(exit);
    builder.setLoc(function.getLoc());
    Value matrix = buildMatrix();
    exit->insertOperands(exit->getNumOperands(), matrix);
    (void)function.insertResult(
        function.getNumResults(), matrix.getType(),
        getNameDictionary(builder.getStringAttr(kMeasurementsName)));
  }

private:
  RankedTensorType getType(ArrayRef<int64_t> shape) const {
    return RankedTensorType::get(shape, f64);
  }

  /// The data may be integers, so a copy's step is that of its last scale.
  void measureCopy(QuantizeOp op, bool isColumns, const Step &step) {
    ResultRange copy = isColumns ? op.getColumnCopy() : op.getRowCopy();
    if (copy.empty() || copy.back() != step.result)
      return;
    addRow(MeasureCopyOp::create(
               builder, getType({Measurement::kSize}), copy, op.getInput(),
               op.getGroupSizes(),
               isColumns ? op.getColumnsAttr() : op.getRowsAttr(), isColumns),
           step, copy.front());
  }

  void addRow(Value row, const Step &step, OpResult result) {
    for (int64_t label : {step.position, int64_t{result.getResultNumber()},
                          step.rounding ? step.rounding->position : -1})
      labels.push_back(static_cast<double>(label));
    addRows(row, 0);
  }

  /// What the op of `result` gives when it is run again in f64.
  Value getExact(OpResult result) {
    Operation *op = result.getOwner();
    if (op != original) {
      original = op;
      twin = widen(op);
    }
    return twin->getResult(result.getResultNumber());
  }

  Operation *widen(Operation *op) {
    IRMapping wide;
    // The parts of a copy have fixed types.
    if (!isa<QuantizedMatmulOp>(op))
      for (Value operand : op->getOperands())
        if (FloatType element = getFloatElementType(operand);
            element && element != f64 && !wide.contains(operand))
          wide.map(operand,
                   Value(CastOp::create(builder, withElementType(operand, f64),
                                        operand)));
    Operation *copy = builder.clone(*op, wide);
    // Under an override a backward op keeps its recipe, and quantizes nothing.
    if (auto layer = dyn_cast<LayerOpInterface>(copy)) {
      layer.setRecipeAttr({});
      layer.setStateAttr({});
      layer.setSaveOriginalInput(false);
    }
    for (Value result : copy->getResults())
      if (getFloatElementType(result))
        result.setType(withElementType(result, f64));
    return copy;
  }

  Value join(ValueRange vectors) {
    if (vectors.size() == 1)
      return vectors.front();
    int64_t size = 0;
    for (Type type : vectors.getTypes())
      size += cast<ShapedType>(type).getNumElements();
    return ConcatOp::create(builder, getType({size}), vectors, 0);
  }

  void addRows(Value rows, size_t level) {
    pending.resize(std::max(pending.size(), level + 1));
    pending[level].push_back(rows);
    if (pending[level].size() == kRowsPerJoin)
      addRows(join(std::exchange(pending[level], {})), level + 1);
  }

  Value createConstant(ArrayRef<int64_t> shape, ArrayRef<double> numbers) {
    return arith::ConstantOp::create(
        builder, DenseElementsAttr::get(getType(shape), numbers));
  }

  Value buildMatrix() {
    int64_t count = std::ssize(labels) / kLabels;
    int64_t width = kLabels + Measurement::kSize;
    if (!count)
      return createConstant({0, width}, {});
    SmallVector<Value> parts;
    for (ArrayRef<Value> level : llvm::reverse(pending))
      llvm::append_range(parts, level);
    Value rows =
        ReshapeOp::create(builder, getType({count, Measurement::kSize}),
                          join(parts), ValueRange());
    return ConcatOp::create(
        builder, getType({count, width}),
        ValueRange{createConstant({count, kLabels}, labels), rows}, 1);
  }

  func::FuncOp function;
  ImplicitLocOpBuilder builder;
  Type f64;
  /// The position of the op after which the latest row went.
  int64_t reached = -1;
  /// The op that was widened last, and its form in f64.
  Operation *original = nullptr, *twin = nullptr;
  SmallVector<double> labels;
  /// At each level of the tree, what has yet to be joined.
  SmallVector<SmallVector<Value>> pending;
};
} // namespace

void train::insertMeasurements(func::FuncOp function, const Steps &steps) {
  Measurer measurer(function);
  for (const Step &step : steps.getAll())
    measurer.measure(step);
  measurer.returnMatrix();
}
