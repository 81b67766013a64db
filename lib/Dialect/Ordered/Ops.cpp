#include "halfulp/Dialect/Ordered/Ops.h"

#include "Checks.h"
#include "halfulp/Support/DialectVersion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::ordered;

#include "halfulp/Dialect/Ordered/Dialect.cpp.inc"
#include "halfulp/Dialect/Ordered/Enums.cpp.inc"
#include "halfulp/Dialect/Ordered/Interfaces.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "halfulp/Dialect/Ordered/Attributes.cpp.inc"
#define GET_OP_CLASSES
#include "halfulp/Dialect/Ordered/Ops.cpp.inc"

void OrderedDialect::initialize() {
  addAttributes<QuantizerAttr>();
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Ordered/Ops.cpp.inc"
      >();
  addInterface<VersionedBytecode>(/*current=*/1);
}

static arith::AtomicRMWKind getKind(Combiner combiner, Type type) {
  using Kind = arith::AtomicRMWKind;
  bool floating = isa<FloatType>(getElementTypeOrSelf(type));
  if (combiner == Combiner::Add)
    return floating ? Kind::addf : Kind::addi;
  if (combiner == Combiner::Mul)
    return floating ? Kind::mulf : Kind::muli;
  if (combiner == Combiner::Max)
    return floating ? Kind::maximumf : Kind::maxs;
  return floating ? Kind::minimumf : Kind::mins;
}

TypedAttr ordered::getIdentity(Combiner combiner, Type type) {
  OpBuilder builder(type.getContext());
  return arith::getIdentityValueAttr(getKind(combiner, type), type, builder,
                                     builder.getUnknownLoc());
}

Value ordered::combine(OpBuilder &builder, Location location, Combiner combiner,
                       Value lhs, Value rhs) {
  return arith::getReductionOp(getKind(combiner, lhs.getType()), builder,
                               location, lhs, rhs);
}

LogicalResult ordered::giveDestinations(ValueRange destinations,
                                        ArrayRef<Shape> expected,
                                        ShapeContext &shapes,
                                        SmallVectorImpl<Shape> &results) {
  if (destinations.size() != expected.size())
    return shapes.reject("needs " + Twine(expected.size()) + " destinations");
  for (auto [destination, shape] : llvm::zip_equal(destinations, expected))
    shapes.requireEqual(shape, shapes.shapeOf(destination),
                        "sizes of the result and its destination");
  results.append(expected.begin(), expected.end());
  return success();
}

LogicalResult ordered::checkFactors(Operation *op, ShapeContext &shapes) {
  auto isF64 = [](Type type) { return getElementTypeOrSelf(type).isF64(); };
  if (llvm::any_of(op->getOperandTypes(), isF64) &&
      !llvm::all_of(op->getResultTypes(), isF64))
    return shapes.reject("needs an f64 result for an f64 factor");
  return success();
}

LogicalResult ReduceOp::inferShapes(ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  Shape shape = shapes.shapeOf(getInput());
  if (getDimension() >= shape.size())
    return shapes.reject("reduces a dimension that its input lacks");
  shape.erase(shape.begin() + getDimension());
  return giveDestinations(getInit(), shape, shapes, results);
}

LogicalResult ScanOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  Shape shape = shapes.shapeOf(getInput());
  if (getDimension() >= shape.size())
    return shapes.reject("scans a dimension that its input lacks");
  return giveDestinations(getInit(), shape, shapes, results);
}

LogicalResult SortOp::inferShapes(ShapeContext &shapes,
                                  SmallVectorImpl<Shape> &results) {
  return giveDestinations(getInit(), shapes.shapeOf(getKeys()), shapes,
                          results);
}

LogicalResult ScatterOp::inferShapes(ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  Shape updates = shapes.shapeOf(getUpdates());
  shapes.requireEqual(shapes.shapeOf(getIndices())[0], updates[0],
                      "numbers of indices and updates");
  Shape shape = {shapes.shapeOf(getInit())[0], updates[1]};
  if (Value start = getStart()) {
    if (getElementTypeOrSelf(start) != getType().getElementType())
      return shapes.reject("needs one element type for its start and result");
    shapes.requireEqual(shape, shapes.shapeOf(start),
                        "sizes of the result and its start");
  }
  return giveDestinations(getInit(), shape, shapes, results);
}

LogicalResult DotOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  Shape lhs = shapes.shapeOf(getLhs()), rhs = shapes.shapeOf(getRhs());
  if (lhs.empty() || lhs.size() != rhs.size())
    return shapes.reject("needs factors of one rank, 1 or more");
  if (failed(checkFactors(*this, shapes)))
    return failure();
  shapes.requireEqual(lhs, rhs, "sizes of the factors");
  return giveDestinations(getInit(), Shape(ArrayRef(lhs).drop_front()), shapes,
                          results);
}

/// The shape of attention's first result. `wide` are the operands that must
/// have the working type.
template <typename Op>
static FailureOr<Shape> getOutputShape(Op op, ShapeContext &shapes,
                                       SmallVector<Value> wide) {
  Shape query = shapes.shapeOf(op.getQuery());
  Shape key = shapes.shapeOf(op.getKey());
  Shape value = shapes.shapeOf(op.getValue());
  if (query.size() != 4 || key.size() != 4 || value.size() != 4)
    return shapes.reject("needs a query, a key and a value of rank 4");
  shapes.requireEqual({query[0], query[1], key[2], query[3]}, key,
                      "sizes of the query and the key");
  shapes.requireEqual({query[0], query[1], key[2], value[3]}, value,
                      "sizes of the key and the value");
  if (Value bias = op.getBias()) {
    wide.push_back(bias);
    shapes.requireEqual({query[0], query[1], query[2], key[2]},
                        shapes.shapeOf(bias), "sizes of all terms of a score");
  }
  double dropout = op.getDropout().convertToDouble();
  if (!(dropout >= 0 && dropout <= 1))
    return shapes.reject("needs a dropout probability from 0 to 1");
  if (!op.getSeed() && dropout != 0)
    return shapes.reject("needs a seed for its dropout");
  llvm::append_range(wide, op.getInit());
  if (!llvm::all_equal(llvm::map_range(
          wide, [](Value operand) { return getElementTypeOrSelf(operand); })))
    return shapes.reject("needs one element type for all its wide operands");
  if (failed(checkFactors(op, shapes)))
    return failure();
  return Shape{query[0], query[1], query[2], value[3]};
}

LogicalResult AttentionOp::inferShapes(ShapeContext &shapes,
                                       SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> output = getOutputShape(*this, shapes, {});
  if (failed(output))
    return failure();
  Shape rows(ArrayRef(*output).drop_back());
  return giveDestinations(getInit(), {*output, rows}, shapes, results);
}

LogicalResult
AttentionBackwardOp::inferShapes(ShapeContext &shapes,
                                 SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> output =
      getOutputShape(*this, shapes, {getLse(), getDelta()});
  if (failed(output))
    return failure();
  shapes.requireEqual(*output, shapes.shapeOf(getGradient()),
                      "sizes of the result and its gradient");
  for (Value statistic : {getLse(), getDelta()})
    shapes.requireEqual(ArrayRef(*output).drop_back(),
                        shapes.shapeOf(statistic),
                        "sizes of the queries and their statistics");
  return giveDestinations(getInit(),
                          {shapes.shapeOf(getQuery()), shapes.shapeOf(getKey()),
                           shapes.shapeOf(getValue())},
                          shapes, results);
}

MutableArrayRef<OpOperand> AttentionOp::getFactors() {
  return (*this)->getOpOperands().take_front(3);
}

MutableArrayRef<OpOperand> AttentionBackwardOp::getFactors() {
  return (*this)->getOpOperands().take_front(4);
}
