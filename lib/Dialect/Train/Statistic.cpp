#include "halfulp/Dialect/Train/Statistic.h"

#include "Checks.h"
#include "Gradients.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The shape of the result of `op`, or of its forward op.
template <typename Op>
static FailureOr<Shape> getForwardShape(Op op, ShapeContext &shapes) {
  bool needsTerm = false;
  if constexpr (requires { op.getOrder(); }) {
    double order = op.getOrder().convertToDouble();
    if (std::isnan(order))
      return shapes.reject("needs an order that is a number");
    needsTerm = order < 0 || std::isinf(order);
  }
  Shape input = shapes.shapeOf(op.getInput());
  FailureOr<Shape> reduced =
      getReducedShape(shapes, input, op.getDimensions(), needsTerm);
  if (succeeded(reduced) &&
      llvm::is_one_of<Op, NormalizeOp, NormalizeBackwardOp>())
    return input;
  return reduced;
}

template <typename Op>
  requires llvm::is_one_of<Op, CosineSimilarityOp,
                           CosineSimilarityBackwardOp>::value
static FailureOr<Shape> getForwardShape(Op op, ShapeContext &shapes) {
  Shape terms = shapes.broadcast({op.getLhs(), op.getRhs()});
  if (failed(shapes.requireCountable(terms)))
    return failure();
  return getReducedShape(shapes, terms, op.getDimension());
}

template <typename Op>
static LogicalResult inferStatistic(Op op, ShapeContext &shapes,
                                    SmallVectorImpl<Shape> &results) {
  FailureOr<Shape> forward = getForwardShape(op, shapes);
  if constexpr (requires { op.getGradient(); })
    return inferGradients(shapes, op.getGradient(), forward,
                          op->getOperands().drop_front(), results);
  else
    return appendShape(forward, results);
}

template <typename Backward, typename Op>
static LogicalResult differentiateBy(Op op, GradientBuilder &builder) {
  SmallVector<Value> operands = {builder.getGradient()};
  llvm::append_range(operands, op->getOperands());
  auto attributes = cast<DictionaryAttr>(op->getPropertiesAsAttribute());
  return contributeResults(
      builder, Backward::create(
                   builder, getContributionTypes(builder, op->getOperands()),
                   operands, attributes.getValue()));
}

// The ops' methods call the templates above.
#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Statistic.cpp.inc"

void TrainDialect::registerStatisticOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Statistic.cpp.inc"
      >();
}
