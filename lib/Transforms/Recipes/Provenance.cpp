#include "Recipes/Provenance.h"

#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Support/Names.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The function that `value` is an argument of, or null.
static func::FuncOp getOwner(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner()->isEntryBlock()
             ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
             : nullptr;
}

static SavedAttr getSaved(Value value) {
  func::FuncOp function = getOwner(value);
  return function
             ? function.getArgAttrOfType<SavedAttr>(
                   cast<BlockArgument>(value).getArgNumber(), SavedAttr::kName)
             : nullptr;
}

bool train::isSaved(Value value) { return getSaved(value) != nullptr; }

Value train::followSaved(Value value) {
  SavedAttr saved = getSaved(value);
  if (!saved)
    return value;
  func::FuncOp backward = getOwner(value);
  auto name = backward->getAttrOfType<StringAttr>(kForwardAttribute);
  auto forward =
      name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(backward, name)
           : nullptr;
  if (!forward || !forward.getBody().hasOneBlock())
    return value;
  ValueRange values = forward.getArguments();
  if (saved.getFrom() == SavedFrom::Result)
    values = forward.front().getTerminator()->getOperands();
  return saved.getIndex() < values.size() ? values[saved.getIndex()] : value;
}

Value train::skipViewsAndCasts(Value value) {
  for (Operation *op = value.getDefiningOp();
       op &&
       (op->hasTrait<ViewsOperand>() || isa<CastOp, AutocastOperandOp>(op));
       op = value.getDefiningOp())
    value = op->getOperand(0);
  return value;
}
