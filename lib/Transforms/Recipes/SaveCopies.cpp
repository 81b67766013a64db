#include "Recipes/SaveCopies.h"

#include "Autodiff/Checkpoints.h"
#include "Recipes/Provenance.h"
#include "Recipes/Table.h"
#include "halfulp/Dialect/Train/Layer.h"
#include "halfulp/Dialect/Train/Precision.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// Moves `op` out of a `train.backward`, with what it reads there. Does nothing
/// if it depends on a gradient.
static void moveToForward(Operation *op) {
  auto region = dyn_cast<BackwardOp>(op->getParentOp());
  if (!region)
    return;
  SetVector<Operation *> needed;
  needed.insert(op);
  for (size_t next = 0; next < needed.size(); ++next) {
    if (needed[next]->getNumRegions())
      return;
    for (Value operand : needed[next]->getOperands()) {
      if (operand.getParentBlock() != region.getBody())
        continue;
      if (isa<BlockArgument>(operand))
        return;
      needed.insert(operand.getDefiningOp());
    }
  }
  SmallVector<Operation *> ordered = needed.takeVector();
  llvm::sort(ordered, std::mem_fn(&Operation::isBeforeInBlock));
  for (Operation *moved : ordered)
    moved->moveBefore(region);
}

/// Whether one op at the place of `rows` can make the copies of both.
static bool canMerge(QuantizeOp rows, QuantizeOp columns) {
  bool bothDraw = rows.getSeed() && columns.getSeed();
  Value amax = columns.getAmax(), seed = columns.getSeed();
  return !rows.getColumns() && rows->getBlock() == columns->getBlock() &&
         rows->isBeforeInBlock(columns) &&
         rows.getInput() == columns.getInput() &&
         rows.getGroupSizes() == columns.getGroupSizes() &&
         rows.getScale() == columns.getScale() && !rows.getAmax() &&
         (!amax || amax == rows.getMeasured()) &&
         (bothDraw ? rows.getSeed() == seed &&
                         rows.getStream() == columns.getStream()
                   : !seed || isa<BlockArgument>(seed));
}

/// Has the op that makes the input's row copy make `columns` from the same
/// read.
static void mergeIntoRows(QuantizeOp columns) {
  QuantizeOp rows;
  for (Operation *user : columns.getInput().getUsers())
    if (auto other = dyn_cast<QuantizeOp>(user);
        other && canMerge(other, columns) &&
        (!rows || other->isBeforeInBlock(rows)))
      rows = other;
  if (!rows || columns.getRows())
    return;
  SmallVector<Type> types(rows.getRowCopy().getTypes());
  llvm::append_range(types, columns.getColumnCopy().getTypes());
  if (Value amax =
          rows.getMeasured() ? rows.getMeasured() : columns.getMeasured())
    types.push_back(amax.getType());
  QuantizeOp drawing = rows.getSeed() ? rows : columns;
  OpBuilder builder(rows);
  auto both = QuantizeOp::create(builder, rows.getLoc(), types, rows.getInput(),
                                 rows.getGroupSizes(), rows.getScale(), Value(),
                                 drawing.getSeed(), rows.getRowsAttr(),
                                 columns.getColumnsAttr(), drawing.getStream());
  rows.getRowCopy().replaceAllUsesWith(both.getRowCopy());
  columns.getColumnCopy().replaceAllUsesWith(both.getColumnCopy());
  for (QuantizeOp old : {columns, rows}) {
    if (Value amax = old.getMeasured())
      amax.replaceAllUsesWith(both.getMeasured());
    old.erase();
  }
}

namespace {
/// How a weight gradient reads its layer's input.
struct InputUse {
  BackwardRule rule;
  /// The parts of a copy, or the input itself.
  OperandRange operands;
};
} // namespace

static std::optional<InputUse> getInputUse(Operation *op) {
  if (auto product = dyn_cast<QuantizedMatmulOp>(op);
      product && product.getRole() == Role::WeightGradient)
    return InputUse{
        getBackwardRule(product.getRecipe(), product.getSaveOriginalInput()),
        product.getRhs()};
  auto layer = dyn_cast<LayerOpInterface>(op);
  if (!layer || !layer.isBackward() || !layer.getRecipeAttr() ||
      op->getResult(1).use_empty())
    return std::nullopt;
  InputUse use = {
      getBackwardRule(layer.getRecipeAttr().getValue(),
                      layer.getSaveOriginalInput()),
      op->getOperands().slice(layer.getInput().getOperandNumber(), 1)};
  if (DequantizeOp decoded = findDequantize(use.operands[0]);
      decoded && use.rule.used == Version::RowCopy)
    use.operands = decoded.getCopy();
  return use;
}

/// The layer's input, before it is quantized.
static Value getOriginal(OperandRange operands) {
  auto copy = operands[0].getDefiningOp<QuantizeOp>();
  return copy ? copy.getInput() : operands[0];
}

DenseMap<Value, std::string> train::placeCopies(func::FuncOp function) {
  // Of an input that a checkpoint makes again, no version is saved.
  Checkpoints checkpoints(function.front());
  SmallVector<InputUse> uses;
  function.walk([&](Operation *op) {
    if (std::optional<InputUse> use = getInputUse(op);
        use &&
        !checkpoints.hides(skipViewsAndCasts(getOriginal(use->operands))))
      uses.push_back(*use);
  });
  for (const auto &[rule, operands] : uses) {
    auto copy = operands[0].getDefiningOp<QuantizeOp>();
    if (!copy || rule.saved == Version::Original)
      continue;
    moveToForward(copy);
    if (rule.saved == Version::ColumnCopy)
      mergeIntoRows(copy);
  }

  DenseMap<Value, std::string> reasons;
  function.walk([&](QuantizeOp copy) {
    if (Value amax = copy.getAmax())
      reasons[amax] = "an amax, so that backward need not measure it again";
  });
  for (const auto &[rule, operands] : uses) {
    std::string reason =
        (describe(rule.saved) + " of a layer's input, since " + rule.reason)
            .str();
    if (rule.saved != Version::Original) {
      for (Value part : operands)
        reasons[part] = reason;
      continue;
    }
    Value input = getOriginal(operands);
    for (Value saved : {input, skipViewsAndCasts(input)})
      reasons[saved] = reason;
  }
  return reasons;
}
