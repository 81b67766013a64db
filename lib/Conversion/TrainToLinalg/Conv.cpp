#include "halfulp/Dialect/Train/Conv.h"

#include "../Convolution.h"
#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

template <typename Op>
static Shape getBatchedShape(TensorBuilder &builder, Op op, Value image) {
  Shape shape = builder.shapeOf(image);
  if (shape.size() == op.getStrides().size() + 1)
    shape.insert(shape.begin(), 1);
  return shape;
}

template <typename Op>
static Value withBatch(TensorBuilder &builder, Op op, Value image) {
  return builder.reshape(image, getBatchedShape(builder, op, image));
}

/// The plain convolution that `op` is about. `y` has the forward result's
/// shape.
template <typename Op>
static Convolution describe(TensorBuilder &builder, Op op, Value y) {
  Convolution convolution{builder,
                          train::TargetAttr::lookup(op).getChip(),
                          getWorkingType(op->getResult(0)),
                          /*axes=*/{},
                          static_cast<int64_t>(op.getGroups()),
                          getBatchedShape(builder, op, op.getInput()),
                          builder.shapeOf(op.getWeight()),
                          getBatchedShape(builder, op, y)};
  for (auto [axis, stride] : llvm::enumerate(op.getStrides()))
    convolution.axes.push_back({stride, op.getDilations()[axis],
                                op.getPadding()[axis],
                                op.getPaddingAfter(axis)});
  if (op.getTransposed())
    std::swap(convolution.input, convolution.output);
  return convolution;
}

static Value lowerConv(TensorBuilder &builder, train::ConvOp op) {
  constexpr auto kRole = ContractionRole::Forward;
  Convolution convolution = describe(builder, op, op);
  Value x = withBatch(builder, op, op.getInput()), w = op.getWeight();
  Value y = op.getTransposed() ? convolution.spread(x, w, kRole)
                               : convolution.correlate(x, w, kRole);
  if (Value bias = op.getBias())
    y = builder.generate(
        builder.shapeOf(y), convolution.working, [&](Point &at) {
          Scalar product = at(y);
          return product + at.exact(bias, 1).to(convolution.working);
        });
  return builder.reshape(y, builder.shapeOf(op));
}

static Values lowerConvBackward(TensorBuilder &builder,
                                train::ConvBackwardOp op) {
  constexpr auto kRole = ContractionRole::InputGradient;
  Convolution convolution = describe(builder, op, op.getGradient());
  Value dy = withBatch(builder, op, op.getGradient());
  Value x = withBatch(builder, op, op.getInput()), w = op.getWeight();
  Value dx = op.getTransposed() ? convolution.correlate(dy, w, kRole)
                                : convolution.spread(dy, w, kRole);
  Value dw = op.getTransposed() ? convolution.weightGradient(dy, x)
                                : convolution.weightGradient(x, dy);
  Dimensions summed = getDimensions(0, convolution.input.size());
  llvm::erase(summed, 1);
  Value db = builder.reduce(ordered::Combiner::Add,
                            builder.convert(dy, convolution.working), summed);
  return {builder.reshape(dx, builder.shapeOf(op.getInputGradient())), dw, db};
}

void addConvLowerings(Lowerings &lowerings) {
  lowerings.add<train::ConvOp>(lowerConv);
  lowerings.add<train::ConvBackwardOp>(lowerConvBackward);
}

} // namespace halfulp::conversion
