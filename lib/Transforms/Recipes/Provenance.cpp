#include "Recipes/Provenance.h"

#include "Autodiff/Checkpoints.h"
#include "Autodiff/Saved.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "halfulp/Support/ByteWidth.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

bool train::comesFromSaved(Value value) {
  SetVector<Value> reached;
  reached.insert(value);
  bool readsSaved = false;
  for (size_t next = 0; next < reached.size(); ++next) {
    if (Operation *op = reached[next].getDefiningOp()) {
      if (op->getNumRegions() || op->hasAttr(kCheckpointedAttribute))
        return false;
      reached.insert_range(op->getOperands());
    } else if (getSaved(reached[next])) {
      readsSaved = true;
    } else {
      return false;
    }
  }
  return readsSaved;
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
