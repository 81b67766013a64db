#include "halfulp/Dialect/Train/Index.h"

#include "Checks.h"
#include "Factors.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Index.cpp.inc"

void TrainDialect::registerIndexOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Index.cpp.inc"
      >();
}

/// The shape of the elements that the op's indices pick, to which `values`
/// broadcast if there are any.
template <typename Op>
static FailureOr<Shape> getPickedShape(Op op, ShapeContext &shapes,
                                       Value values = {}) {
  Shape input = shapes.shapeOf(op.getInput());
  size_t count = op.getIndices().size();
  if (count == 0 || count > input.size())
    return shapes.reject("needs from 1 to " + Twine(input.size()) +
                         " index tensors, but has " + Twine(count));
  Shape shape = shapes.broadcast(op.getIndices());
  shape.append(input.begin() + count, input.end());
  if (failed(shapes.requireCountable(shape)))
    return failure();
  if (values)
    shapes.requireBroadcastable(values, shape, "the values");
  return shape;
}

LogicalResult IndexOp::inferShapes(ShapeContext &shapes,
                                   SmallVectorImpl<Shape> &results) {
  return appendShape(getPickedShape(*this, shapes), results);
}

LogicalResult IndexBackwardOp::inferShapes(ShapeContext &shapes,
                                           SmallVectorImpl<Shape> &results) {
  return inferGradients(shapes, getGradient(), getPickedShape(*this, shapes),
                        getInput(), results);
}

template <typename Op>
static LogicalResult inferUpdate(Op op, ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  if (failed(getPickedShape(op, shapes, op.getValues())))
    return failure();
  if (getFloatElementType(op->getResult(0)) &&
      !getFloatElementType(op.getInput()))
    return shapes.reject(
        "has an integer input and a floating result; convert with train.cast");
  results.push_back(shapes.shapeOf(op.getInput()));
  return checkNoTruncation(shapes, op);
}

LogicalResult IndexAddOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexMulOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexMaxOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexMinOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexPutOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  return inferUpdate(*this, shapes, results);
}

LogicalResult IndexPutBackwardOp::inferShapes(ShapeContext &shapes,
                                              SmallVectorImpl<Shape> &results) {
  if (failed(inferUpdate(*this, shapes, results)))
    return failure();
  requireGradientShape(shapes, getGradient(), results.front());
  if (getValues())
    results.push_back(shapes.shapeOf(getValues()));
  return success();
}

LogicalResult IndexOp::differentiate(GradientBuilder &builder) {
  auto backward = IndexBackwardOp::create(
      builder, withElementType(getInput(), builder.getAccumulator()),
      builder.getGradient(), getInput(), getIndices());
  return contributeResults(builder, backward);
}

Value IndexBackwardOp::getPrimal(OpResult) { return getInput(); }

bool IndexBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getInputMutable();
}

/// The elements of `tensor`, which has the shape of the op's input, that the
/// op's indices pick.
template <typename Op>
static Wide pick(GradientBuilder &builder, Op op, Value tensor) {
  ShapeContext shapes;
  auto sizes = llvm::map_to_vector(*getPickedShape(op, shapes),
                                   std::mem_fn(&Extent::getConstant));
  return {builder, IndexOp::create(
                       builder, cast<ShapedType>(tensor.getType()).clone(sizes),
                       tensor, op.getIndices())};
}

/// For each element of the op's result, for how many of its terms something
/// holds.
template <typename Op>
static Value countTerms(GradientBuilder &builder, Op op, Value ofInput,
                        Value ofValues) {
  Type counts = withElementType(ofInput, builder.getI64Type());
  return IndexAddOp::create(builder, counts, ofInput, op.getIndices(), ofValues,
                            /*alpha=*/Value());
}

LogicalResult IndexAddOp::differentiate(GradientBuilder &builder) {
  Value dy = builder.getGradient();
  builder.contribute(getInput(), dy);
  Wide picked = pick(builder, *this, dy);
  contributeBroadcast(builder, getValues(),
                      getAlpha() ? picked * Wide(builder, getAlpha()) : picked);
  return success();
}

LogicalResult IndexMulOp::differentiate(GradientBuilder &builder) {
  Factors x({builder, getInput()}), values({builder, getValues()});
  Value dy = builder.getGradient();
  Value product =
      IndexMulOp::create(builder, withElementType(dy, builder.getAccumulator()),
                         x.nonzero, getIndices(), values.nonzero);
  Value zeros = countTerms(builder, *this, x.isZero, values.isZero);
  builder.contribute(getInput(),
                     x.getGradient(dy, product, zeros, std::identity()));
  auto toValues = [&](Value each) { return pick(builder, *this, each); };
  contributeBroadcast(builder, getValues(),
                      values.getGradient(dy, product, zeros, toValues));
  return success();
}

template <typename Op>
static LogicalResult differentiateExtremum(Op op, GradientBuilder &builder) {
  Wide x(builder, op.getInput()), values(builder, op.getValues());
  Wide dy(builder, builder.getGradient()), zero = dy.constant(0);
  // The op's own result may be rounded, and then equal no term.
  Wide y(builder,
         Op::create(builder, withElementType(dy, builder.getWorkingType()), x,
                    op.getIndices(), values));
  Value inputTies = compare(Predicate::Equal, x, y);
  Value valuesTie = compare(Predicate::Equal, values, pick(builder, op, y));
  Wide share =
      dy / Wide(builder, countTerms(builder, op, inputTies, valuesTie));
  builder.contribute(x, select(inputTies, share, zero));
  contributeBroadcast(builder, values,
                      select(valuesTie, pick(builder, op, share), zero));
  return success();
}

LogicalResult IndexMaxOp::differentiate(GradientBuilder &builder) {
  return differentiateExtremum(*this, builder);
}

LogicalResult IndexMinOp::differentiate(GradientBuilder &builder) {
  return differentiateExtremum(*this, builder);
}

LogicalResult IndexPutOp::differentiate(GradientBuilder &builder) {
  Value values = builder.isWanted(getValues()) ? getValues() : Value();
  Type accumulator = builder.getAccumulator();
  auto backward = IndexPutBackwardOp::create(
      builder, withElementType(getInput(), accumulator),
      values ? withElementType(values, accumulator) : Type(),
      builder.getGradient(), getInput(), getIndices(), values);
  return contributeResults(builder, backward);
}

Value IndexPutBackwardOp::getPrimal(OpResult result) {
  return result == getInputGradient() ? getInput() : getValues();
}

bool IndexPutBackwardOp::readsElements(OpResult, OpOperand &operand) {
  return &operand == &getGradientMutable() ||
         !getFloatElementType(operand.get());
}
