// The generic's loops, its indices and its destination.

#include "PointBuilder.h"

#include "../IndexingMaps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"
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
  if (state)
    bound[state] = place;
}

Index PointBuilder::combine(AffineExpr formula, ArrayRef<Index> operands,
                            unsigned symbols) {
  auto expand = [&](AffineExpr expression, ArrayRef<Index> inputs,
                    size_t dimensions) {
    SmallVector<Value> values =
        llvm::map_to_vector(inputs, std::mem_fn(&Index::value));
    return affine::expandAffineExpr(*this, getLoc(), expression,
                                    ArrayRef(values).take_front(dimensions),
                                    ArrayRef(values).drop_front(dimensions));
  };
  SmallVector<AffineExpr> formulas =
      llvm::map_to_vector(operands, std::mem_fn(&Index::formula));
  if (!llvm::is_contained(formulas, AffineExpr()))
    if (AffineExpr whole = formula.replaceDimsAndSymbols(
            ArrayRef(formulas).drop_back(symbols),
            ArrayRef(formulas).take_back(symbols));
        getCoefficients(whole, loops.size())) {
      whole = simplifyAffineExpr(whole, loops.size(), 0);
      return {expand(whole, loops, loops.size()), whole};
    }
  return {expand(formula, operands, operands.size() - symbols), {}};
}

Index PointBuilder::getIndex(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return combine(getAffineConstantExpr(*constant), {});
  auto value = cast<Value>(index);
  AffineExpr first, second, third;
  bindDims(getContext(), first, second, third);
  if (auto loop = scf::getForInductionVarOwner(value);
      loop && value == loop.getInductionVar())
    return combine(first + second * third,
                   {getIndex(loop.getLowerBound()), getIndex(loop.getStep()),
                    counters.at(loop).front()});

  Operation *op = nest.defines(value) ? value.getDefiningOp() : nullptr;
  if (auto counter = dyn_cast_if_present<linalg::IndexOp>(op))
    return counters.at(op->getParentOp())[counter.getDim()];
  if (auto formula = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return apply(formula.getMap(), getPlace(op->getOperands())).front();
  if (isa_and_present<arith::AddIOp, arith::MulIOp, arith::SubIOp>(op) &&
      value.getType().isIndex())
    return combine(isa<arith::AddIOp>(op)   ? first + second
                   : isa<arith::MulIOp>(op) ? first * second
                                            : first - second,
                   getPlace(op->getOperands()));
  Value scalar = evaluate(value);
  if (!scalar.getType().isIndex())
    scalar = arith::IndexCastOp::create(*this, getIndexType(), scalar);
  return {scalar, {}};
}

Place PointBuilder::getPlace(ValueRange indices) {
  return llvm::map_to_vector(indices,
                             [&](Value index) { return getIndex(index); });
}

Place PointBuilder::apply(AffineMap map, const Place &place) {
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr formula) {
    if (auto dimension = dyn_cast<AffineDimExpr>(formula))
      return place[dimension.getPosition()];
    return combine(formula, place, map.getNumSymbols());
  });
}

Place PointBuilder::locate(tensor::InsertOp insert, const Place &) {
  return getPlace(insert.getIndices());
}

Place PointBuilder::locateSlice(OffsetSizeAndStrideOpInterface slice,
                                const llvm::SmallBitVector &dropped,
                                ArrayRef<Index> place) {
  AffineExpr first, second, third;
  bindDims(getContext(), first, second, third);
  Place whole;
  for (auto [dimension, offset, stride] :
       llvm::enumerate(slice.getMixedOffsets(), slice.getMixedStrides()))
    whole.push_back(dropped[dimension]
                        ? getIndex(offset)
                        : combine(first + second * third,
                                  {getIndex(offset), getIndex(stride),
                                   place.consume_front()}));
  return whole;
}

Value PointBuilder::getDestination(Type element) {
  // The first argument is that of the input which gives the loops' lengths.
  if (body.args_empty())
    body.front().addArguments({element, element}, {getLoc(), getLoc()});
  return body.getArgument(1);
}

Value PointBuilder::finish(Value element, const Place &place,
                           Value destination) {
  Value before = getDestination(element.getType());
  if (guard)
    element = arith::SelectOp::create(*this, guard, element, before);
  linalg::YieldOp::create(*this, element);
  setInsertionPoint(nest.getRoot());
  if (nest.isRefused())
    return destination;

  // Where one loop or none makes a subscript, the generic gets just that slice.
  SmallVector<AffineExpr> subscripts;
  SmallVector<OpFoldResult> whole =
      tensor::getMixedSizes(*this, getLoc(), destination);
  SmallVector<OpFoldResult> sizes = whole,
                            strides(whole.size(), getIndexAttr(1)),
                            offsets(whole.size(), getIndexAttr(0));
  for (auto [dimension, index] :
       llvm::enumerate(llvm::to_vector_of<Index>(llvm::concat<const Index>(
           ArrayRef(loops).take_front(outerLoops), place)))) {
    if (!index.formula) {
      nest.refuse(getLoc(), "the element that it updates is not a sum of its "
                            "counters times constants");
      return destination;
    }
    SmallVector<int64_t> factors =
        *getCoefficients(index.formula, loops.size());
    int64_t offset = factors.pop_back_val();
    auto used =
        llvm::filter_to_vector(llvm::seq(loops.size()),
                               [&](size_t loop) { return factors[loop] != 0; });
    if (used.size() > 1 || (used.size() == 1 && factors[used[0]] < 0)) {
      if (llvm::any_of(used, [&](size_t loop) { return isRagged[loop]; }))
        nest.refuse(getLoc(), "the tiles of its result differ in size");
      subscripts.push_back(index.formula);
      continue;
    }
    offsets[dimension] = getIndexAttr(offset);
    sizes[dimension] = used.empty() ? getIndexAttr(1) : lengths[used[0]];
    strides[dimension] = getIndexAttr(used.empty() ? 1 : factors[used[0]]);
    subscripts.push_back(used.empty() ? getAffineConstantExpr(0)
                                      : getAffineDimExpr(used[0]));
  }
  bool isWhole = isEqualConstantIntOrValueArray(sizes, whole) &&
                 areAllConstantIntValue(offsets, 0) &&
                 areAllConstantIntValue(strides, 1);
  Value part = isWhole ? destination
                       : tensor::ExtractSliceOp::create(
                             *this, destination, offsets, sizes, strides);

  auto map = AffineMap::get(loops.size(), 0, subscripts, getContext());
  auto iterators =
      llvm::map_to_vector(llvm::seq(loops.size()), [&](size_t loop) {
        return map.isFunctionOfDim(loop) ? utils::IteratorType::parallel
                                         : utils::IteratorType::reduction;
      });
  Value points = tensor::EmptyOp::create(*this, lengths, element.getType());
  auto generic = linalg::GenericOp::create(
      *this, part.getType(), points, part,
      ArrayRef{getMultiDimIdentityMap(loops.size()), map}, iterators);
  generic.getRegion().takeBody(body);
  if (isWhole)
    return generic.getResult(0);
  return tensor::InsertSliceOp::create(*this, generic.getResult(0), destination,
                                       offsets, sizes, strides);
}

} // namespace halfulp::conversion
