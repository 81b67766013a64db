#include "halfulp/Dialect/Train/Precision.h"

#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

static Value lowerGradientSum(TensorBuilder &builder, train::GradientSumOp op) {
  ValueRange contributions = op.getContributions();
  Shape shape = builder.shapeOf(op);
  Type element = getElementTypeOrSelf(op.getType());
  if (contributions.empty())
    return builder.zeros(shape, element);
  if (contributions.size() == 1)
    return contributions.front();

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
