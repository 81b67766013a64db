#include "Recipes/Provenance.h"

#include "Autodiff/Checkpoints.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "halfulp/Support/ByteWidth.h"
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

bool train::comesFromSaved(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  bool readsSaved = false;
  for (size_t next = 0; next < reached.size(); ++next) {
    if (Operation *op = reached[next].getDefiningOp()) {
      if (op->getNumRegions() || op->hasAttr(kCheckpointedAttribute))
        return false;
      reached.insert_range(op->getOperands());
    } else if (isSaved(reached[next])) {
      readsSaved = true;
    } else {
      return false;
    }
  }
  return readsSaved;
}

Value train::skipAutocast(Value value) {
  while (auto conversion = value.getDefiningOp<AutocastOperandOp>())
    value = conversion.getInput();
  return value;
}

/// What `value` is a view or a cast of, or null. A pad only keeps a slice of an
/// empty batch within bounds.
static Value getViewed(Value value) {
  Operation *op = value.getDefiningOp();
  if (!op ||
      (!op->hasTrait<ViewsOperand>() && !isa<AutocastOperandOp, CastOp>(op)))
    return {};
  auto pad = op->getOperand(0).getDefiningOp<PadOp>();
  return pad && isa<SliceOp>(op) ? pad.getInput() : op->getOperand(0);
}

Value train::skipViewsAndCasts(Value value) {
  while (Value viewed = getViewed(value))
    value = viewed;
  return value;
}

Provenance::Provenance(Value value) : narrowest(getElementTypeOrSelf(value)) {
  // Saved arguments that name each other must not be followed for ever.
  bool hasLeftBackward = false;
  while (value) {
    tensor = value;
    if (Type type = getElementTypeOrSelf(tensor);
        getByteWidth(type) < getByteWidth(narrowest))
      narrowest = type;
    value = getViewed(tensor);
    if (!value && !std::exchange(hasLeftBackward, true))
      value = followSaved(tensor);
  }
}
