#include "Recipes/VerifyCopies.h"

#include "Autodiff/Saved.h"
#include "Recipes/ForwardLayers.h"
#include "Recipes/Table.h"
#include "Rules.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// Checks that `parts` are the version `wanted` of `operand`, by `quantizer`.
static LogicalResult checkCopy(const ForwardLayers &forward, Operation *op,
                               StringRef operand, ValueRange parts,
                               Version wanted, const Quantizer &quantizer) {
  auto origins = llvm::map_to_vector(parts, followSaved);
  auto maker = origins[0].getDefiningOp<QuantizeOp>();
  if (!maker)
    return success();
  bool isRows = llvm::is_contained(maker.getRowCopy(), origins[0]);
  if (Version found = isRows ? Version::RowCopy : Version::ColumnCopy;
      found != wanted)
    return emitViolation(op) << "reads " << describe(found) << " of " << operand
                             << ", but needs " << describe(wanted) << " (N9)";
  if (!llvm::equal(origins,
                   isRows ? maker.getRowCopy() : maker.getColumnCopy()))
    return emitViolation(op) << "reads the data of one copy of " << operand
                             << " with the scales of another (N9)";
  QuantizerAttr made = isRows ? maker.getRowsAttr() : maker.getColumnsAttr();
  if (made.getValue() != quantizer)
    return emitViolation(op)
           << "reads a copy of " << operand << " by " << made
           << ", but its recipe has "
           << QuantizerAttr::get(op->getContext(), quantizer) << " (N9)";
  if (operand == "dy")
    return success();
  if (forward.isOnly(/*weight=*/operand == "x", maker.getInput()))
    return emitViolation(op)
           << "reads a copy of the layer's other factor in place of " << operand
           << " (N9)";
  if (forward.isRoundedOtherwise(maker.getInput()))
    return emitViolation(op)
           << "reads a copy of " << operand
           << " that is made from another rounding of it than forward's (N9)";
  if (forward.isDequantizedCopy(maker.getInput()))
    return emitViolation(op)
           << "reads a copy of " << operand
           << " that is made from another copy, and not from the "
              "original (N9)";
  return success();
}

/// Checks that `data`, of a copy of the layer's input, is saved or made again
/// as `rule` says.
static LogicalResult checkSavedInput(Operation *op, Value data,
                                     const BackwardRule &rule) {
  Version found;
  if (getSaved(data))
    found = rule.used;
  else if (auto maker = data.getDefiningOp<QuantizeOp>();
           maker && comesFromSaved(maker.getInput()))
    found = Version::Original;
  else
    return success();
  if (found == rule.saved)
    return success();
  return emitViolation(op) << "is saved " << describe(found)
                           << " of x, but needs " << describe(rule.saved)
                           << " to be saved, since " << rule.reason << " (N9)";
}

static LogicalResult checkProduct(const ForwardLayers &forward,
                                  QuantizedMatmulOp op) {
  BackwardRule rule =
      getBackwardRule(op.getRecipe(), op.getSaveOriginalInput());
  bool isForward = op.getRole() == Role::Forward;
  bool isWeightGradient = op.getRole() == Role::WeightGradient;
  if (!isForward && rule.used != Version::ColumnCopy)
    return emitViolation(op)
           << "quantizes a gradient, but " << rule.reason << " (N9)";
  auto [lhs, rhs] = op.getQuantizers();
  if (failed(checkCopy(
          forward, op, isForward ? "x" : "dy", op.getLhs(),
          isWeightGradient ? Version::ColumnCopy : Version::RowCopy, lhs)) ||
      failed(checkCopy(forward, op, isWeightGradient ? "x" : "W", op.getRhs(),
                       isForward ? Version::RowCopy : Version::ColumnCopy,
                       rhs)))
    return failure();
  return isWeightGradient ? checkSavedInput(op, op.getRhs()[0], rule)
                          : success();
}

/// Checks a factor that a backward op multiplies without quantizing it.
static LogicalResult checkFactor(const ForwardLayers &forward,
                                 LayerOpInterface op, OpOperand &factor) {
  Recipe recipe = op.getRecipeAttr().getValue();
  BackwardRule rule = getBackwardRule(recipe, op.getSaveOriginalInput());
  bool isInput = &factor == &op.getInput();
  StringRef name = isInput ? "x" : "W";
  if (rule.used == Version::Original) {
    if (!forward.isDequantizedCopy(factor.get()))
      return success();
    return emitViolation(op)
           << "reads the row copy of " << name
           << ", but needs the original, since " << rule.reason << " (N9)";
  }
  DequantizeOp decoded = findDequantize(factor.get());
  if (!decoded || rule.used == Version::ColumnCopy)
    return emitViolation(op) << "does not read " << describe(rule.used)
                             << " of " << name << ", although " << rule.reason
                             << " (N9); run --train-apply-recipes";
  auto [x, w] = recipe[ContractionRole::Forward];
  if (decoded.getQuantizer() != (isInput ? x : w))
    return emitViolation(op)
           << "dequantizes " << name << " by " << decoded.getQuantizerAttr()
           << ", which is not how forward quantizes it (N9)";
  if (failed(checkCopy(forward, op, name, decoded.getCopy(), Version::RowCopy,
                       decoded.getQuantizer())))
    return failure();
  return isInput ? checkSavedInput(op, decoded.getCopy()[0], rule) : success();
}

static LogicalResult checkLayer(const ForwardLayers &forward,
                                LayerOpInterface op) {
  if (!op.isBackward())
    return op.getRecipeAttr()
               ? emitViolation(op)
                     << "has a recipe that has not been applied; run "
                        "--train-apply-recipes"
               : success();
  bool givesDx = !op->getResult(0).use_empty(),
       givesDw = !op->getResult(1).use_empty();
  if (op.getRecipeAttr())
    return success(
        (!givesDw || succeeded(checkFactor(forward, op, op.getInput()))) &&
        (!givesDx || succeeded(checkFactor(forward, op, op.getWeight()))));
  RecipeAttr recipe = forward.findRecipe(op);
  if (!recipe || (!givesDx && !givesDw) ||
      getBackwardRule(recipe.getValue(), false).used == Version::Original)
    return success();
  return emitViolation(op)
         << "has no recipe and reads the originals, but its forward op has "
         << recipe << " (N9); give it that recipe";
}

LogicalResult train::reportWrongCopies(ModuleOp module) {
  ForwardLayers forward(module);
  bool areRight = true;
  module.walk([&](Operation *op) {
    if (auto product = dyn_cast<QuantizedMatmulOp>(op))
      areRight &= succeeded(checkProduct(forward, product));
    else if (auto layer = dyn_cast<LayerOpInterface>(op))
      areRight &= succeeded(checkLayer(forward, layer));
  });
  return success(areRight);
}
