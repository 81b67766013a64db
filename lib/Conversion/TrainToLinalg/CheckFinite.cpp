// A check is two reductions. The first leaves a grade for each row, and so can
// share the kernel that computes the value. The second is a kernel of its own,
// which all checks of as many rows share.

#include "Lowerings.h"
#include "halfulp/Dialect/Train/Probe.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

using train::Grade;

static Scalar grade(TensorBuilder &builder, Point &at, Value value,
                    bool isMask) {
  // An extracted number keeps the kernel that made it apart from this one.
  if (getElementTypeOrSelf(value).isInteger())
    return builder.extract(value, {});
  Scalar x = at.exact(value).to(train::getWorkingType(value.getType()));
  Scalar isInfinite = (isMask ? x : abs(x)) == kInfinity;
  return select(
      x != x, Grade::kNan,
      select(isInfinite, Grade::kInfinite, at.constant(Grade::kFinite)));
}

/// A vector with one more element, so that it is never empty.
static Value appendFinite(TensorBuilder &builder, Value grades) {
  Value padded = tensor::PadOp::create(
      builder, Type(), grades, getMixedSizes(builder, Extent(0)),
      getMixedSizes(builder, Extent(1)),
      makeConstant(builder, builder.getI32Type(), Grade::kFinite).getValue());
  return builder.withShape(padded, builder.add(builder.shapeOf(grades)[0], 1));
}

static Value lowerCheckFinite(TensorBuilder &builder, train::CheckFiniteOp op) {
  Type i32 = builder.getI32Type();
  Shape shape = builder.shapeOf(op.getValue());
  Value faults = builder.generate(shape, i32, [&](Point &at) {
    Scalar own = grade(builder, at, op.getValue(), op.getMask());
    Scalar fault = own;
    for (Value source : op.getSources())
      fault = select(own > grade(builder, at, source, /*isMask=*/false), fault,
                     Grade::kFinite);
    return fault;
  });
  if (isEmpty(shape))
    faults = builder.zeros({1}, i32);
  else if (!shape.empty())
    faults = builder.reduce(ordered::Combiner::Max, faults, shape.size() - 1);
  faults = appendFinite(
      builder, builder.flatten(faults, 0, builder.shapeOf(faults).size()));

  Value numbers =
      builder.generate(builder.shapeOf(faults), i32, [&](Point &at) {
        Scalar number =
            select(at(faults) > Grade::kFinite, at(faults) + op.getBase(), 0);
        if (!op.getEarlier())
          return number;
        Scalar earlier = builder.extract(op.getEarlier(), {});
        return select(earlier != 0, earlier, number);
      });
  return builder.reduce(ordered::Combiner::Max, numbers, 0);
}

static Values lowerRaise(TensorBuilder &builder, train::RaiseOp op) {
  builder.generate({}, builder.getI32Type(), [&](Point &at) {
    Scalar fault = at(op.getFault());
    for (auto [index, message] :
         llvm::enumerate(op.getMessages().getAsValueRange<StringAttr>()))
      cf::AssertOp::create(builder, (fault != index + 1).getValue(), message);
    return fault;
  });
  return {};
}

void addCheckFiniteLowerings(Lowerings &lowerings) {
  lowerings.add<train::CheckFiniteOp>(lowerCheckFinite);
  lowerings.add<train::RaiseOp>(lowerRaise);
}

} // namespace halfulp::conversion
