#include "halfulp/Dialect/Train/Elementwise.h"

#include "Formulas.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include <numbers>

using namespace mlir;

namespace halfulp::conversion {

static Scalar absolute(Scalar x) {
  return x.isFloating() ? abs(x) : maximum(x, -x);
}

static Scalar complement(Scalar x) {
  return x ^ (x.getType().isInteger(1) ? 1 : -1);
}

static Value lowerGelu(TensorBuilder &builder, train::GeluOp op) {
  constexpr double kRootOfHalf = std::numbers::sqrt2 / 2;
  constexpr double kRootOfTwoOverPi = 0.7978845608028654;
  return builder.generate(
      builder.shapeOf(op), getWorkingType(op), [&](Point &at) {
        Scalar x = at(op.getInput());
        Scalar t = op.getApproximate()
                       ? (kRootOfTwoOverPi * (x + 0.044715 * ((x * x) * x)))
                             .apply<math::TanhOp>()
                       : (x * kRootOfHalf).apply<math::ErfOp>();
        return (0.5 * x) * (1 + t);
      });
}

static Scalar compare(train::Predicate predicate, Scalar lhs, Scalar rhs) {
  switch (predicate) {
  case train::Predicate::Equal:
    return lhs == rhs;
  case train::Predicate::NotEqual:
    return lhs != rhs;
  case train::Predicate::Less:
    return lhs < rhs;
  case train::Predicate::LessOrEqual:
    return lhs <= rhs;
  case train::Predicate::Greater:
    return lhs > rhs;
  case train::Predicate::GreaterOrEqual:
    return lhs >= rhs;
  }
  llvm_unreachable("unknown predicate");
}

static Value lowerCompare(TensorBuilder &builder, train::CompareOp op) {
  return builder.generate(
      builder.shapeOf(op), op.getComparedType(), [&](Point &at) {
        return compare(op.getPredicate(), at(op.getLhs()), at(op.getRhs()));
      });
}

static Value lowerSelect(TensorBuilder &builder, train::SelectOp op) {
  return builder.generate(
      builder.shapeOf(op), getWorkingType(op), [&](Point &at) {
        return select(at.exact(op.getCondition()), at(op.getOnTrue()),
                      at(op.getOnFalse()));
      });
}

void addElementwiseLowerings(Lowerings &lowerings) {
  using namespace train;
  addFunction<ExpOp, math::ExpOp>(lowerings);
  addFunction<LogOp, math::LogOp>(lowerings);
  addFunction<SqrtOp, math::SqrtOp>(lowerings);
  addFunction<SinOp, math::SinOp>(lowerings);
  addFunction<CosOp, math::CosOp>(lowerings);
  addFunction<TanhOp, math::TanhOp>(lowerings);
  addFunction<ErfOp, math::ErfOp>(lowerings);

  addFormula<NegOp>(lowerings, [](Scalar x) { return -x; });
  addFormula<AbsOp>(lowerings, absolute);
  addFormula<NotOp>(lowerings, complement);
  addFormula<ReluOp>(lowerings, [](Scalar x) { return maximum(x, 0); });
  addFormula<RsqrtOp>(lowerings, [](Scalar x) { return 1 / sqrt(x); });
  addFormula<SigmoidOp>(lowerings, [](Scalar x) { return 1 / (1 + exp(-x)); });
  addFormula<SiluOp>(lowerings, [](Scalar x) { return x / (1 + exp(-x)); });

  addFormula<AddOp>(lowerings, [](Scalar a, Scalar b) { return a + b; });
  addFormula<SubOp>(lowerings, [](Scalar a, Scalar b) { return a - b; });
  addFormula<MulOp>(lowerings, [](Scalar a, Scalar b) { return a * b; });
  addFormula<DivOp>(lowerings, [](Scalar a, Scalar b) { return a / b; });
  addFormula<AndOp>(lowerings, [](Scalar a, Scalar b) { return a & b; });
  addFormula<OrOp>(lowerings, [](Scalar a, Scalar b) { return a | b; });
  addFormula<XorOp>(lowerings, [](Scalar a, Scalar b) { return a ^ b; });
  addFormula<MaximumOp>(lowerings, maximum);
  addFormula<MinimumOp>(lowerings, minimum);
  addFormula<PowOp>(
      lowerings, [](Scalar a, Scalar b) { return a.apply<math::PowFOp>(b); });

  lowerings.add<GeluOp>(lowerGelu);
  lowerings.add<CompareOp>(lowerCompare);
  lowerings.add<SelectOp>(lowerSelect);
}

} // namespace halfulp::conversion
