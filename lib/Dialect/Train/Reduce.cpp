#include "halfulp/Dialect/Train/Reduce.h"

#include "Checks.h"
#include "Factors.h"
#include "halfulp/Dialect/Train/Elementwise.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Reduce.cpp.inc"

void TrainDialect::registerReduceOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Reduce.cpp.inc"
      >();
}

template <typename Op>
static LogicalResult inferReduction(Op op, ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results,
                                    bool needsTerm = false) {
  FailureOr<Shape> shape = getReducedShape(
      shapes, shapes.shapeOf(op.getInput()), op.getDimensions(), needsTerm);
  if (failed(shape))
    return failure();
  results.push_back(*shape);
  return checkNoTruncation(shapes, op);
}

LogicalResult SumOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results);
}

LogicalResult MeanOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results);
}

LogicalResult ProdOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results);
}

LogicalResult MaxOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results, /*needsTerm=*/true);
}

LogicalResult MinOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  return inferReduction(*this, shapes, results, /*needsTerm=*/true);
}

LogicalResult CumsumOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  if (failed(inferAlongDimension(*this, shapes, results)))
    return failure();
  return checkNoTruncation(shapes, *this);
}

LogicalResult CumprodOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  if (failed(inferAlongDimension(*this, shapes, results)))
    return failure();
  return checkNoTruncation(shapes, *this);
}

/// `value`, which has the shape of the result of `op`, repeated over the
/// dimensions that `op` reduces.
template <typename Op>
static Value spread(GradientBuilder &builder, Op op, Value value) {
  SmallVector<OpFoldResult> sizes = getSizes(builder, op.getInput());
  SmallVector<OpFoldResult> kept = sizes;
  for (int64_t dimension : op.getDimensions())
    kept[dimension] = builder.getIndexAttr(1);
  return broadcast(builder, reshape(builder, value, kept), sizes);
}

LogicalResult SumOp::differentiate(GradientBuilder &builder) {
  builder.contribute(getInput(), spread(builder, *this, builder.getGradient()));
  return success();
}

LogicalResult MeanOp::differentiate(GradientBuilder &builder) {
  SmallVector<OpFoldResult> sizes = getSizes(builder, getInput());
  auto reduced = llvm::map_to_vector(
      getDimensions(), [&](int64_t dimension) { return sizes[dimension]; });
  Wide n(builder, countElements(builder, reduced));
  Wide dy(builder, builder.getGradient());
  builder.contribute(getInput(), spread(builder, *this, dy / n));
  return success();
}

LogicalResult ProdOp::differentiate(GradientBuilder &builder) {
  Factors x({builder, getInput()});
  Value dy = builder.getGradient();
  Value product =
      ProdOp::create(builder, withElementType(dy, builder.getAccumulator()),
                     x.nonzero, getDimensions());
  Value zeros =
      SumOp::create(builder, withElementType(dy, builder.getI64Type()),
                    x.isZero, getDimensions());
  builder.contribute(getInput(),
                     x.getGradient(dy, product, zeros, [&](Value each) {
                       return spread(builder, *this, each);
                     }));
  return success();
}

template <typename Op>
static LogicalResult differentiateExtremum(Op op, GradientBuilder &builder) {
  Wide x(builder, op.getInput()), dy(builder, builder.getGradient());
  // A result of another type may be rounded, and then equal no term.
  Value extremum = op.getResult();
  if (getFloatElementType(extremum) != getFloatElementType(x))
    extremum =
        Op::create(builder, withElementType(extremum, getFloatElementType(x)),
                   x, op.getDimensions());
  Wide y(builder, spread(builder, op, extremum));
  Value equal = compare(Predicate::Equal, x, y);
  Wide k(builder,
         SumOp::create(builder, withElementType(dy, builder.getI64Type()),
                       equal, op.getDimensions()));
  Wide share(builder, spread(builder, op, dy / k));
  builder.contribute(op.getInput(), select(equal, share, x.constant(0)));
  return success();
}

LogicalResult MaxOp::differentiate(GradientBuilder &builder) {
  return differentiateExtremum(*this, builder);
}

LogicalResult MinOp::differentiate(GradientBuilder &builder) {
  return differentiateExtremum(*this, builder);
}

LogicalResult CumsumOp::differentiate(GradientBuilder &builder) {
  Value dy = builder.getGradient();
  builder.contribute(
      getInput(),
      CumsumOp::create(builder, withElementType(dy, builder.getAccumulator()),
                       dy, getDimension(), !getReverse()));
  return success();
}

LogicalResult CumprodOp::differentiate(GradientBuilder &builder) {
  Wide x(builder, getInput()), dy(builder, builder.getGradient());
  Wide zero = x.constant(0), one = x.constant(1);
  Type wide = withElementType(dy, builder.getAccumulator());
  Value isZero = compare(Predicate::Equal, x, zero);
  Wide zeros(builder, CumsumOp::create(
                          builder, withElementType(dy, builder.getI64Type()),
                          isZero, getDimension()));
  Value isBefore = compare(Predicate::Equal, zeros, zero);
  Value isFirst = AndOp::create(builder, isZero.getType(), isZero,
                                compare(Predicate::Equal, zeros, one));
  Wide u = select(isFirst, one, x);
  Wide t =
      dy * Wide(builder, CumprodOp::create(builder, wide, u, getDimension()));
  auto sumFromEnd = [&](Value terms) {
    return Wide(builder, CumsumOp::create(builder, wide, terms, getDimension(),
                                          /*reverse=*/true));
  };
  Wide before = sumFromEnd(select(isBefore, t, zero)) / u;
  builder.contribute(getInput(), select(isBefore, before,
                                        select(isFirst, sumFromEnd(t), zero)));
  return success();
}
