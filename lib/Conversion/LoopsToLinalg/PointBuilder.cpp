// The generic's loops and its destination.

#include "PointBuilder.h"

#include "../IndexingMaps.h"
#include "halfulp/Support/AffineMaps.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"

using namespace mlir;

namespace halfulp::conversion {

PointBuilder::PointBuilder(Nest &nest, Operation *op)
    : ImplicitLocOpBuilder(op->getLoc(), op->getContext()), nest(nest) {
  createBlock(&body);
  SmallVector<Region *> around;
  for (; op != nest.getRoot(); op = op->getParentOp())
    around.push_back(op->getParentRegion());
  for (Region *region : llvm::reverse(around)) {
    Operation *parent = region->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(parent))
      require(evaluate(branch.getCondition()), region->getRegionNumber() == 0);
    else if (auto loop = dyn_cast<scf::ForOp>(parent))
      enter(loop);
    else
      enter(cast<linalg::LinalgOp>(parent));
  }
  outerLoops = loops.size();
}

/// A length that varies, as a ragged tile's does, gets its greatest value.
Index PointBuilder::addLoop(OpFoldResult length, Location location) {
  Index counter{linalg::IndexOp::create(*this, loops.size()),
                getAffineDimExpr(loops.size())};
  loops.push_back(counter);
  lengths.push_back(nest.hoist(length));
  isRagged.push_back(!lengths.back());
  if (!isRagged.back())
    return counter;
  FailureOr<int64_t> greatest = ValueBoundsConstraintSet::computeConstantBound(
      presburger::BoundType::UB, length, nullptr, /*closedUB=*/true);
  if (failed(greatest))
    nest.refuse(location, "a size here varies, and has no known bound");
  lengths.back() = getIndexAttr(std::max<int64_t>(greatest.value_or(0), 0));
  require(arith::CmpIOp::create(*this, arith::CmpIPredicate::slt, counter.value,
                                getIndex(length).value),
          true);
  return counter;
}

void PointBuilder::enter(scf::ForOp loop) {
  Index counter = addLoop(nest.getTripCount(loop), loop.getLoc());
  counters[loop] = {counter};
}

Place PointBuilder::enter(linalg::LinalgOp op) {
  Place own;
  for (unsigned loop : llvm::seq(op.getNumLoops())) {
    Value tensor;
    unsigned dimension = 0;
    (void)op.mapIterationSpaceDimToOperandDim(loop, tensor, dimension);
    if (!tensor)
      nest.refuse(op.getLoc(), "no operand gives a loop of this op its length");
    own.push_back(
        addLoop(tensor ? nest.getSize(tensor, dimension) : getIndexAttr(1),
                op.getLoc()));
  }
  return counters[op] = own;
}

Place PointBuilder::addLoopsOver(Value tensor) {
  Place place;
  if (auto type = dyn_cast<RankedTensorType>(tensor.getType()))
    for (int64_t dimension : llvm::seq(type.getRank()))
      place.push_back(
          addLoop(nest.getSize(tensor, dimension), tensor.getLoc()));
  return place;
}

void PointBuilder::require(Value condition, bool wanted) {
  if (!wanted)
    condition = arith::XOrIOp::create(
        *this, condition, arith::ConstantOp::create(*this, getBoolAttr(true)));
  guard = guard ? arith::AndIOp::create(*this, guard, condition) : condition;
}

void PointBuilder::bindDestination(Value state, const Place &place) {
  if (state && nest.defines(state))
    bound[state] = place;
}

Value PointBuilder::getDestination(Type element) {
  // The first argument is that of the input which gives the loops' lengths.
  if (body.args_empty())
    body.front().addArguments({element, element}, {getLoc(), getLoc()});
  return body.getArgument(1);
}

PointBuilder::Slice PointBuilder::findSlice(const Place &place,
                                            ArrayRef<OpFoldResult> whole) {
  Slice slice{SmallVector<OpFoldResult>(whole.size(), getIndexAttr(0)),
              llvm::to_vector(whole),
              SmallVector<OpFoldResult>(whole.size(), getIndexAttr(1)),
              AffineMap::get(loops.size(), 0, getContext())};
  for (auto [dimension, index] : llvm::enumerate(place)) {
    AffineExpr subscript = index.formula;
    SmallVector<int64_t> factors = *getCoefficients(subscript, loops.size());
    int64_t offset = factors.pop_back_val();
    auto used =
        llvm::filter_to_vector(llvm::seq(loops.size()),
                               [&](size_t loop) { return factors[loop] != 0; });
    if (used.empty()) {
      slice.offsets[dimension] = getIndexAttr(offset);
      slice.sizes[dimension] = getIndexAttr(1);
      subscript = getAffineConstantExpr(0);
    } else if (used.size() == 1 && factors[used[0]] > 0) {
      slice.offsets[dimension] = getIndexAttr(offset);
      slice.sizes[dimension] = lengths[used[0]];
      slice.strides[dimension] = getIndexAttr(factors[used[0]]);
      subscript = getAffineDimExpr(used[0]);
    } else if (llvm::any_of(used,
                            [&](size_t loop) { return isRagged[loop]; })) {
      nest.refuse(getLoc(), "the tiles of its result differ in size");
    }
    slice.map = slice.map.insertResult(subscript, dimension);
  }
  return slice;
}

Value PointBuilder::createGeneric(Value destination, AffineMap map) {
  auto iterators =
      llvm::map_to_vector(llvm::seq(loops.size()), [&](size_t loop) {
        return map.isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                         : utils::IteratorType::reduction;
      });
  Value points = tensor::EmptyOp::create(*this, lengths,
                                         getElementTypeOrSelf(destination));
  auto generic = linalg::GenericOp::create(
      *this, destination.getType(), points, destination,
      ArrayRef{getMultiDimIdentityMap(loops.size()), map}, iterators);
  generic.getRegion().takeBody(body);
  if (mustVisitOnce && !isComputedOnce(generic, *generic.getDpsInitOperand(0)))
    nest.refuse(getLoc(), "an inner sum starts from an element that more than "
                          "one iteration updates");
  return generic.getResult(0);
}

Value PointBuilder::finish(Value element, Place place, Value destination) {
  Value before = getDestination(element.getType());
  if (guard)
    element = arith::SelectOp::create(*this, guard, element, before);
  linalg::YieldOp::create(*this, element);
  setInsertionPoint(nest.getRoot());
  place.insert(place.begin(), loops.begin(), loops.begin() + outerLoops);
  if (llvm::any_of(place, [](Index index) { return !index.formula; }))
    nest.refuse(getLoc(), "the element that it updates is not a sum of its "
                          "counters times constants");
  if (nest.isRefused())
    return destination;

  SmallVector<OpFoldResult> whole =
      tensor::getMixedSizes(*this, getLoc(), destination);
  auto [offsets, sizes, strides, map] = findSlice(place, whole);
  if (isEqualConstantIntOrValueArray(sizes, whole) &&
      areAllConstantIntValue(offsets, 0) && areAllConstantIntValue(strides, 1))
    return createGeneric(destination, map);
  Value part = tensor::ExtractSliceOp::create(*this, destination, offsets,
                                              sizes, strides);
  return tensor::InsertSliceOp::create(*this, createGeneric(part, map),
                                       destination, offsets, sizes, strides);
}

} // namespace halfulp::conversion
