#include "halfulp/Dialect/Train/Precision.h"

#include "Lowerings.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

/// A convolution's gradient rounds before its groups collapse (N3). The bits
/// are the same either way, but a compiler that copies to reshape copies half.
static Value round(TensorBuilder &builder, Value contribution, Type element) {
  auto collapse = contribution.getDefiningOp<tensor::CollapseShapeOp>();
  if (!collapse || getElementTypeOrSelf(contribution) == element)
    return contribution;
  Value rounded = builder.convert(collapse.getSrc(), element);
  return builder.withShape(
      tensor::CollapseShapeOp::create(builder, rounded,
                                      collapse.getReassociationIndices()),
      builder.shapeOf(contribution));
}

static Value lowerGradientSum(TensorBuilder &builder, train::GradientSumOp op) {
  ValueRange contributions = op.getContributions();
  Shape shape = builder.shapeOf(op);
  Type element = getElementTypeOrSelf(op.getType());
  if (contributions.empty())
    return builder.zeros(shape, element);
  if (contributions.size() == 1)
    return round(builder, contributions.front(), element);

  Type working = train::getWorkingType(getCommonFloatType(op));
  return builder.generate(shape, working, [&](Point &at) {
    Scalar total = at(contributions.front());
    for (Value contribution : contributions.drop_front())
      total = total + at(contribution);
    return (total + 0).to(element);
  });
}

void addPrecisionLowerings(Lowerings &lowerings) {
  // Converting to the result's type is all that these do.
  auto giveInput = [](TensorBuilder &, auto op) -> Value {
    return op.getInput();
  };
  lowerings.add<train::CastOp>(giveInput);
  lowerings.add<train::StopGradientOp>(giveInput);
  lowerings.add<train::GradientSumOp>(lowerGradientSum);
}

} // namespace halfulp::conversion
