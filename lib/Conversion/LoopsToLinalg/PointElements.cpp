// The nest's scalars and the elements of its tensors, at the generic's point.

#include "../IndexingMaps.h"
#include "PointBuilder.h"
#include "halfulp/Support/Division.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace halfulp::conversion {

Value PointBuilder::getElement(Value tensor, const Place &tensorPlace) {
  // A scalar is its own element at every place.
  Place place = isa<TensorType>(tensor.getType()) ? tensorPlace : Place();
  if (auto state = bound.find(tensor); state != bound.end())
    return state->second == place
               ? getDestination(getElementTypeOrSelf(tensor))
               : refuse(tensor, "one element of this depends on another");
  // A tile's inner sum may start from that tile, as a tiled matmul's does.
  if (PointBuilder *outermost = nest.getOutermost();
      outermost && outermost->bound.contains(tensor) &&
      outermost->bound.at(tensor) == place &&
      isEqualConstantIntOrValueArray(outermost->lengths, lengths)) {
    outermost->mustVisitOnce = true;
    return readStart(tensor, place);
  }
  for (auto &[earlier, element] : known[tensor])
    if (earlier == place)
      return element;
  Value element = compute(tensor, place);
  known[tensor].emplace_back(place, element);
  return element;
}

Value PointBuilder::compute(Value value, const Place &place) {
  if (!isa<RankedTensorType>(value.getType()) &&
      !value.getType().isIntOrIndexOrFloat())
    return refuse(value, "this is neither a scalar nor a ranked tensor");
  if (!nest.defines(value) || value.getDefiningOp<arith::ConstantOp>()) {
    auto outside = cast<Value>(nest.hoist(value));
    return isa<TensorType>(value.getType()) ? read(outside, place) : outside;
  }
  auto result = dyn_cast<OpResult>(value);
  if (!result)
    return computeArgument(cast<BlockArgument>(value));
  return TypeSwitch<Operation *, Value>(result.getOwner())
      .Case([&](linalg::LinalgOp) { return computeLinalg(result, place); })
      .Case([&](scf::ForOp) { return readRaised(result, place); })
      .Case([&](scf::IfOp) { return computeBranches(result, place); })
      .Case<affine::AffineApplyOp, linalg::IndexOp>(
          [&](auto) { return getIndex(value).value; })
      .Case([&](affine::AffineMinOp op) {
        Value least;
        for (Index index : apply(op.getMap(), getPlace(op.getOperands())))
          least = least ? arith::MinSIOp::create(*this, least, index.value)
                        : index.value;
        return least;
      })
      .Case([&](tensor::DimOp op) {
        int64_t dimension = op.getConstantIndex().value_or(-1);
        return getIndex(nest.getSize(op.getSource(), dimension)).value;
      })
      .Case([&](tensor::ExtractOp op) {
        return getElement(op.getTensor(), getPlace(op.getIndices()));
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return getElement(op.getSource(), locate(op, place));
      })
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp>([&](auto op) {
        return getElement(op.getSrc(), locateSource(op, place));
      })
      .Case<tensor::CastOp, tensor::SplatOp>(
          [&](Operation *op) { return getElement(op->getOperand(0), place); })
      .Case([&](tensor::EmptyOp op) {
        return arith::ConstantOp::create(
            *this, getZeroAttr(op.getType().getElementType()));
      })
      .Default([&](Operation *) { return computeArithmetic(result, place); });
}

Value PointBuilder::computeArgument(BlockArgument argument) {
  if (auto op =
          dyn_cast<linalg::LinalgOp>(argument.getOwner()->getParentOp())) {
    OpOperand *operand = op.getMatchingOpOperand(argument);
    if (op.isDpsInput(operand) || isElementwise(op))
      return getElement(
          operand->get(),
          apply(op.getMatchingIndexingMap(operand), counters.at(op)));
  }
  if (auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
      loop && argument == loop.getInductionVar())
    return getValueOrCreateCastToIndexLike(*this, getLoc(), argument.getType(),
                                           getIndex(argument).value);
  return refuse(argument, "this running value is read by more than its own "
                          "next value");
}

Value PointBuilder::computeLinalg(OpResult result, const Place &place) {
  auto op = cast<linalg::LinalgOp>(result.getOwner());
  if (!isElementwise(op))
    return readRaised(result, place);
  OpOperand *init = op.getDpsInitOperand(result.getResultNumber());
  Place own = apply(inversePermutation(op.getMatchingIndexingMap(init)), place);
  counters[op] = own;
  Value element = evaluate(op.getMatchingYieldValue(init)->get());
  // The op may be asked for another element next.
  op->walk([&](Block *block) {
    for (Value argument : block->getArguments())
      known.erase(argument);
    for (Operation &step : *block)
      for (Value computed : step.getResults())
        known.erase(computed);
  });
  return element;
}

Value PointBuilder::computeBranches(OpResult result, const Place &place) {
  auto op = cast<scf::IfOp>(result.getOwner());
  Value condition = evaluate(op.getCondition());
  auto computeBranch = [&](scf::YieldOp yield, bool isTaken) {
    // What is read under the branch's condition holds only there.
    llvm::SaveAndRestore outerGuard(guard);
    llvm::SaveAndRestore outerKnown(known);
    require(condition, isTaken);
    return getElement(yield.getOperand(result.getResultNumber()), place);
  };
  Value onTrue = computeBranch(op.thenYield(), true);
  Value onFalse = computeBranch(op.elseYield(), false);
  return arith::SelectOp::create(*this, condition, onTrue, onFalse);
}

Value PointBuilder::computeArithmetic(OpResult result, const Place &place) {
  Operation *op = result.getOwner();
  if (!op->hasTrait<OpTrait::Elementwise>() || op->getNumRegions())
    return refuse(result, "'" + op->getName().getStringRef() +
                              "' cannot be computed element by element");
  SmallVector<Value> operands =
      llvm::map_to_vector(op->getOperands(), [&](Value operand) {
        return getElement(operand, place);
      });
  // A point that does not count must not divide by zero.
  if (guard && isIntegerDivision(op)) {
    Value one = arith::ConstantOp::create(
        *this, getIntegerAttr(operands[1].getType(), 1));
    operands[1] = arith::SelectOp::create(*this, guard, operands[1], one);
  }
  Operation *scalar = clone(*op);
  scalar->setOperands(operands);
  for (Value computed : scalar->getResults())
    computed.setType(getElementTypeOrSelf(computed));
  return scalar->getResult(result.getResultNumber());
}

Value PointBuilder::readRaised(OpResult result, const Place &place) {
  Place all = place;
  for (Operation *op = result.getOwner(); op != nest.getRoot();) {
    op = op->getParentOp();
    Place outer = counters.lookup(op);
    all.insert(all.begin(), outer.begin(), outer.end());
  }
  return read(nest.raise(result), all);
}

/// The element that `state`, on the way of an update, has before the nest runs.
Value PointBuilder::readStart(Value state, const Place &place) {
  if (!nest.defines(state))
    return getElement(state, place);
  if (auto tile = state.getDefiningOp<tensor::ExtractSliceOp>())
    return readStart(tile.getSource(), locate(tile, place));
  if (auto element = state.getDefiningOp<tensor::ExtractOp>())
    return readStart(element.getTensor(), getPlace(element.getIndices()));
  auto argument = cast<BlockArgument>(state);
  if (auto loop = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp()))
    return readStart(loop.getTiedLoopInit(argument)->get(), place);
  return computeArgument(argument);
}

Value PointBuilder::read(Value tensor, const Place &place) {
  // A point that does not count must not be found out of range.
  SmallVector<Value> indices =
      llvm::map_to_vector(place, [&](Index index) -> Value {
        if (!guard)
          return index.value;
        return arith::SelectOp::create(
            *this, guard, index.value,
            arith::ConstantIndexOp::create(*this, 0));
      });
  return tensor::ExtractOp::create(*this, tensor, indices);
}

Value PointBuilder::refuse(Value value, const Twine &reason) {
  nest.refuse(value.getLoc(), reason);
  return UnrealizedConversionCastOp::create(*this, getElementTypeOrSelf(value),
                                            ValueRange())
      .getResult(0);
}

} // namespace halfulp::conversion
