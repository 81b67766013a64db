#include "Nest.h"

#include "../IndexingMaps.h"
#include "PointBuilder.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace halfulp::conversion {

/// What the op of `result` starts that from, or null.
static Value getStart(Value result) {
  if (auto loop = result.getDefiningOp<scf::ForOp>())
    return loop.getTiedLoopInit(cast<OpResult>(result))->get();
  if (auto op = result.getDefiningOp<DestinationStyleOpInterface>())
    return op.getTiedOpOperand(cast<OpResult>(result))->get();
  return {};
}

namespace {
/// Follows a value back to the state that it updates, through the loops, tiles
/// and conditions between them, down to where one element is computed.
class Update {
public:
  explicit Update(PointBuilder &builder) : builder(builder) {}

  /// Where in `state` the element is that a point changes to make `next`.
  Place follow(Value next, Value state);
  /// That element's new value.
  Value getElement() { return builder.getElement(innermost, innermostPlace); }

private:
  template <typename Insert>
  Place followInsert(Insert insert, Value part);

  PointBuilder &builder;
  Value innermost;
  Place innermostPlace;
  unsigned loopsEntered = 0;
};
} // namespace

/// Whether `part` was taken from where `insert` puts something back.
static bool isTakenFrom(tensor::InsertOp insert, Value part) {
  auto extract = part.getDefiningOp<tensor::ExtractOp>();
  return extract && extract.getTensor() == insert.getDest() &&
         llvm::equal(extract.getIndices(), insert.getIndices());
}

static bool isTakenFrom(tensor::InsertSliceOp insert, Value part) {
  auto extract = part.getDefiningOp<tensor::ExtractSliceOp>();
  return extract && extract.getSource() == insert.getDest() &&
         extract.isSameAs(insert, isEqualConstantIntOrValue);
}

template <typename Insert>
Place Update::followInsert(Insert insert, Value part) {
  Value start = getStart(part);
  unsigned entered = loopsEntered;
  Place place = builder.locate(
      insert,
      follow(part, start && isTakenFrom(insert, start) ? start : Value()));
  // Within an inner loop the whole no longer has the element's latest value.
  if (entered == loopsEntered)
    builder.bindDestination(insert.getDest(), place);
  return place;
}

Place Update::follow(Value next, Value state) {
  auto result = dyn_cast<OpResult>(next);
  Operation *op = next.getDefiningOp();
  if (state && getStart(next) == state) {
    if (auto insert = dyn_cast<tensor::InsertOp>(op))
      return followInsert(insert, insert.getScalar());
    if (auto insert = dyn_cast<tensor::InsertSliceOp>(op))
      return followInsert(insert, insert.getSource());
    if (auto loop = dyn_cast<scf::ForOp>(op)) {
      ++loopsEntered;
      builder.enter(loop);
      return follow(loop.getYieldedValues()[result.getResultNumber()],
                    loop.getTiedLoopRegionIterArg(result));
    }
    if (auto linalg = dyn_cast<linalg::LinalgOp>(op);
        linalg && !isElementwise(linalg)) {
      ++loopsEntered;
      OpOperand *init = linalg.getDpsInitOperand(result.getResultNumber());
      Place loops = builder.enter(linalg);
      follow(linalg.getMatchingYieldValue(init)->get(),
             linalg.getMatchingBlockArgument(init));
      return builder.apply(linalg.getMatchingIndexingMap(init), loops);
    }
  }
  if (auto branch = dyn_cast_if_present<scf::IfOp>(op)) {
    Value onTrue = branch.thenYield().getOperand(result.getResultNumber());
    Value onFalse = branch.elseYield().getOperand(result.getResultNumber());
    if (onTrue == state || onFalse == state) {
      builder.require(builder.evaluate(branch.getCondition()),
                      onFalse == state);
      return follow(onFalse == state ? onTrue : onFalse, state);
    }
  }
  innermost = next;
  innermostPlace = builder.addLoopsOver(next);
  builder.bindDestination(state, innermostPlace);
  return innermostPlace;
}

/// A tensor that holds `value` for each iteration of the loops around `op`.
static Value tabulate(Nest &nest, Operation *op, Value value) {
  if (op == nest.getRoot() && isa<TensorType>(value.getType()))
    return value;
  PointBuilder builder(nest, op);
  Place place = builder.addLoopsOver(value);
  Value element = builder.getElement(value, place);
  OpBuilder outside(nest.getRoot());
  return builder.finish(element, place,
                        tensor::EmptyOp::create(outside, op->getLoc(),
                                                builder.getLengths(),
                                                element.getType()));
}

Value Nest::raise(OpResult result) {
  if (Value tensor = raised.lookup(result))
    return tensor;
  Value start = getStart(result);
  Value destination = tabulate(*this, result.getOwner(), start);
  PointBuilder builder(*this, result.getOwner());
  Update update(builder);
  Place place = update.follow(result, start);
  llvm::SaveAndRestore building(
      outermost, result.getOwner() == root ? &builder : outermost);
  Value tensor = builder.finish(update.getElement(), place, destination);
  return raised[result] = tensor;
}

bool Nest::defines(Value value) const {
  Operation *op = value.getDefiningOp();
  return root->isAncestor(op ? op : value.getParentRegion()->getParentOp());
}

OpFoldResult Nest::hoist(OpFoldResult mixed) {
  auto value = dyn_cast<Value>(mixed);
  if (!value || !defines(value))
    return mixed;
  if (auto known = hoisted.find(value); known != hoisted.end())
    return known->second;
  if (auto dim = value.getDefiningOp<tensor::DimOp>();
      dim && dim.getConstantIndex())
    return hoist(getSize(dim.getSource(), *dim.getConstantIndex()));

  Operation *op = value.getDefiningOp();
  OpBuilder builder(root);
  IRMapping operands;
  bool isInvariant =
      op && !op->getNumRegions() && !isa<linalg::IndexOp>(op) &&
      llvm::all_of(op->getOperands(), [&](Value operand) {
        OpFoldResult outside = hoist(operand);
        if (outside)
          operands.map(operand, getValueOrCreateConstantIndexOp(
                                    builder, op->getLoc(), outside));
        return !outside.isNull();
      });
  if (isInvariant)
    builder.clone(*op, operands);
  return hoisted[value] = operands.lookupOrNull(value);
}

OpFoldResult Nest::getTripCount(scf::ForOp loop) {
  if (OpFoldResult known = tripCounts.lookup(loop))
    return known;
  ImplicitLocOpBuilder builder(loop.getLoc(), root);
  if (loop.getUnsignedCmp())
    refuse(loop.getLoc(), "it counts without a sign");
  auto getBound = [&](Value bound) {
    OpFoldResult outside = hoist(bound);
    if (!outside) {
      refuse(loop.getLoc(), "its bounds depend on an outer loop");
      outside = builder.getIndexAttr(1);
    }
    return getValueOrCreateCastToIndexLike(
        builder, loop.getLoc(), builder.getIndexType(),
        getValueOrCreateConstantIndexOp(builder, loop.getLoc(), outside));
  };
  Value first = getBound(loop.getLowerBound());
  Value distance = builder.createOrFold<arith::SubIOp>(
      getBound(loop.getUpperBound()), first);
  Value count = builder.createOrFold<arith::CeilDivSIOp>(
      distance, getBound(loop.getStep()));
  return tripCounts[loop] =
             getAsOpFoldResult(builder.createOrFold<arith::MaxSIOp>(
                 count, arith::ConstantIndexOp::create(builder, 0)));
}

OpFoldResult Nest::getSize(Value tensor, int64_t dimension) {
  OpBuilder builder(root);
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (type && dimension >= 0 && dimension < type.getRank()) {
    if (!type.isDynamicDim(dimension) || !defines(tensor))
      return tensor::getMixedSize(builder, tensor.getLoc(), tensor, dimension);
    Operation *op = tensor.getDefiningOp();
    if (Value start = getStart(tensor))
      return getSize(start, dimension);
    if (auto loop =
            dyn_cast<scf::ForOp>(tensor.getParentRegion()->getParentOp());
        loop && !op)
      return getSize(loop.getTiedLoopInit(cast<BlockArgument>(tensor))->get(),
                     dimension);
    if (auto empty = dyn_cast_if_present<tensor::EmptyOp>(op))
      return empty.getDynamicSize(dimension);
    // A slice drops only static sizes.
    if (auto slice = dyn_cast_if_present<tensor::ExtractSliceOp>(op))
      return slice.getSizes()[type.getDynamicDimIndex(dimension)];
    if (op && (op->hasTrait<OpTrait::Elementwise>() || isa<tensor::CastOp>(op)))
      return getSize(op->getOperands().back(), dimension);
  }
  refuse(tensor.getLoc(), "the size of this tensor is not known before it");
  return builder.getIndexAttr(1);
}

void Nest::refuse(Location location, const Twine &reason) {
  if (std::exchange(refused, true))
    return;
  InFlightDiagnostic error =
      emitError(root->getLoc())
      << "'" << root->getName()
      << "' cannot be compiled: the back ends take only loops that a "
         "linalg.generic could replace";
  error.attachNote(location) << reason;
}

} // namespace halfulp::conversion
