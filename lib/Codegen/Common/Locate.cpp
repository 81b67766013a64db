#include "Locate.h"

#include "LinearIndex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::codegen {

static Coordinate applyIndex(KernelBuilder &builder, AffineExpr index,
                             ArrayRef<Coordinate> loops) {
  if (auto loop = dyn_cast<AffineDimExpr>(index))
    return loops[loop.getPosition()];
  LinearIndex linear = LinearIndex::get(index);
  Coordinate sum = linear.constant;
  for (auto [loop, scale] : linear.terms)
    sum = loops[loop].affine(builder, scale, sum);
  return sum;
}

static Position applyMap(KernelBuilder &builder, AffineMap map,
                         ArrayRef<Coordinate> loops) {
  Position position;
  for (AffineExpr index : map.getResults())
    position.push_back(applyIndex(builder, index, loops));
  return position;
}

static Position locate(KernelScope &scope, tensor::ExtractSliceOp op,
                       ArrayRef<Coordinate> position) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Position source;
  for (auto [dimension, offset, stride] :
       llvm::enumerate(op.getMixedOffsets(), op.getMixedStrides())) {
    Coordinate coordinate = dropped[dimension] ? 0 : position.consume_front();
    source.push_back(coordinate.affine(scope.getBuilder(),
                                       scope.getInteger(stride),
                                       scope.getInteger(offset)));
  }
  return source;
}

/// From a `position` in `expanded` to the one in its joined `groups`.
static Position join(KernelScope &scope, Value expanded,
                     ArrayRef<ReassociationIndices> groups,
                     ArrayRef<Coordinate> position) {
  SmallVector<Integer> sizes = scope.getSizes(expanded);
  Position joined;
  for (const ReassociationIndices &group : groups)
    joined.push_back(linearize(
        scope.getBuilder(), position.slice(group.front(), group.size()),
        ArrayRef(sizes).slice(group.front(), group.size())));
  return joined;
}

/// And back.
static Position split(KernelScope &scope, Value expanded,
                      ArrayRef<ReassociationIndices> groups,
                      ArrayRef<Coordinate> position) {
  SmallVector<Integer> sizes = scope.getSizes(expanded);
  Position parts;
  for (auto [group, coordinate] : llvm::zip_equal(groups, position))
    parts.append(
        delinearize(scope.getBuilder(), coordinate,
                    ArrayRef(sizes).slice(group.front(), group.size())));
  parts.resize(sizes.size());
  return parts;
}

Position locateSource(KernelScope &scope, OpOperand &source,
                      ArrayRef<Coordinate> position) {
  if (scope.getKernel().isFlat())
    return Position(position);
  return TypeSwitch<Operation *, Position>(source.getOwner())
      .Case([&](tensor::CollapseShapeOp op) {
        return split(scope, op.getSrc(), op.getReassociationIndices(),
                     position);
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return join(scope, op, op.getReassociationIndices(), position);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        return locate(scope, op, position);
      })
      .Case([&](linalg::GenericOp op) {
        return applyMap(scope.getBuilder(), op.getMatchingIndexingMap(&source),
                        position);
      })
      .Case([&](tensor::CastOp) { return Position(position); })
      .DefaultUnreachable("the op has no position in its operand");
}

Position locateResult(KernelScope &scope, OpOperand &source,
                      ArrayRef<Coordinate> position) {
  return TypeSwitch<Operation *, Position>(source.getOwner())
      .Case([&](tensor::CollapseShapeOp op) {
        return join(scope, op.getSrc(), op.getReassociationIndices(), position);
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return split(scope, op, op.getReassociationIndices(), position);
      })
      .Case([&](linalg::GenericOp op) {
        return applyMap(scope.getBuilder(),
                        inversePermutation(op.getMatchingIndexingMap(&source)),
                        position);
      })
      .DefaultUnreachable("the op has no position for its operand's");
}

} // namespace halfulp::codegen
