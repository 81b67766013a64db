#include "Views.h"

#include "LinearIndex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::codegen {

bool isReshapeOrSlice(Operation *op) {
  return isReshape(op) || isa<tensor::ExtractSliceOp>(op);
}

OpOperand *getViewSource(Operation *op) {
  if (isReshapeOrSlice(op))
    return &op->getOpOperand(0);
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() != 1)
    return nullptr;
  Block *body = generic.getBody();
  bool copies = llvm::hasSingleElement(*body) &&
                body->getTerminator()->getOperand(0) == body->getArgument(0);
  return copies ? generic.getDpsInputOperand(0) : nullptr;
}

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

static Position locate(KernelScope &scope, tensor::ExpandShapeOp op,
                       ArrayRef<Coordinate> position) {
  SmallVector<Integer> sizes = scope.getSizes(op.getResult());
  Position source;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    source.push_back(linearize(
        scope.getBuilder(), position.slice(group.front(), group.size()),
        ArrayRef(sizes).slice(group.front(), group.size())));
  return source;
}

static Position locate(KernelScope &scope, tensor::CollapseShapeOp op,
                       ArrayRef<Coordinate> position) {
  SmallVector<Integer> sizes = scope.getSizes(op.getSrc());
  Position source;
  for (auto [group, coordinate] :
       llvm::zip_equal(op.getReassociationIndices(), position))
    source.append(
        delinearize(scope.getBuilder(), coordinate,
                    ArrayRef(sizes).slice(group.front(), group.size())));
  source.resize(sizes.size());
  return source;
}

Position locateSource(KernelScope &scope, OpOperand &source,
                      ArrayRef<Coordinate> position) {
  if (scope.getKernel().isFlat())
    return Position(position);
  return TypeSwitch<Operation *, Position>(source.getOwner())
      .Case<tensor::CollapseShapeOp, tensor::ExpandShapeOp,
            tensor::ExtractSliceOp>(
          [&](auto op) { return locate(scope, op, position); })
      .Case([&](linalg::GenericOp op) {
        return applyMap(scope.getBuilder(), op.getMatchingIndexingMap(&source),
                        position);
      })
      .Case([&](tensor::CastOp) { return Position(position); })
      .DefaultUnreachable("the op has no position in its operand");
}

} // namespace halfulp::codegen
