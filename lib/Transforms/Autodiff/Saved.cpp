#include "Autodiff/Saved.h"

#include "halfulp/Support/Names.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

func::FuncOp train::getForward(func::FuncOp backward) {
  auto name = backward->getAttrOfType<StringAttr>(kForwardAttribute);
  return name ? SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(backward,
                                                                   name)
              : nullptr;
}

/// The function that `value` is an argument of, or null.
static func::FuncOp getOwner(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  return argument && argument.getOwner()->isEntryBlock()
             ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
             : nullptr;
}

SavedAttr train::getSaved(Value value) {
  func::FuncOp function = getOwner(value);
  return function
             ? function.getArgAttrOfType<SavedAttr>(
                   cast<BlockArgument>(value).getArgNumber(), SavedAttr::kName)
             : nullptr;
}

Value train::followSaved(Value value) {
  SavedAttr saved = getSaved(value);
  if (!saved)
    return value;
  func::FuncOp forward = getForward(getOwner(value));
  if (!forward || !forward.getBody().hasOneBlock())
    return value;
  ValueRange values = forward.getArguments();
  if (saved.getFrom() == SavedFrom::Result)
    values = forward.front().getTerminator()->getOperands();
  return saved.getIndex() < values.size() ? values[saved.getIndex()] : value;
}
