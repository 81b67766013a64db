// The nest's indices at the generic's point, as values and as formulas.

#include "PointBuilder.h"
#include "halfulp/Support/AffineMaps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Affine/Utils.h"

using namespace mlir;

namespace halfulp::conversion {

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

Place PointBuilder::locateSource(tensor::CollapseShapeOp op,
                                 const Place &place) {
  AffineExpr rest = getAffineDimExpr(0), size = getAffineSymbolExpr(0);
  Place source(op.getSrcType().getRank(), getIndex(getIndexAttr(0)));
  for (auto [group, index] :
       llvm::zip_equal(op.getReassociationIndices(), place)) {
    source[group.front()] = index;
    for (int64_t dimension : llvm::reverse(llvm::drop_begin(group))) {
      Place operands = {source[group.front()],
                        getIndex(nest.getSize(op.getSrc(), dimension))};
      source[dimension] = combine(rest % size, operands, /*symbols=*/1);
      source[group.front()] =
          combine(rest.floorDiv(size), operands, /*symbols=*/1);
    }
  }
  return source;
}

Place PointBuilder::locateSource(tensor::ExpandShapeOp op, const Place &place) {
  AffineExpr outer, size, inner;
  bindDims(getContext(), outer, size, inner);
  SmallVector<OpFoldResult> sizes = op.getMixedOutputShape();
  Place source;
  for (const ReassociationIndices &group : op.getReassociationIndices()) {
    Index index = place[group.front()];
    for (int64_t dimension : llvm::drop_begin(group))
      index = combine(outer * size + inner,
                      {index, getIndex(sizes[dimension]), place[dimension]});
    source.push_back(index);
  }
  return source;
}

} // namespace halfulp::conversion
