// What the gradient rules of all families are written with.

#ifndef HALFULP_LIB_DIALECT_TRAIN_GRADIENTS_H
#define HALFULP_LIB_DIALECT_TRAIN_GRADIENTS_H

#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train {

/// A tensor or a scalar in a formula. Each operation on it makes an elementwise
/// op whose result has the rule's working type.
class Wide {
public:
  Wide(GradientBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  operator mlir::Value() const { return value; }

  GradientBuilder &getBuilder() const { return *builder; }
  Wide constant(double number) const {
    return {*builder, builder->getScalar(number)};
  }
  /// What a constant scalar holds, once it is in the working type.
  std::optional<double> getConstant() const;

private:
  GradientBuilder *builder;
  mlir::Value value;
};

namespace detail {
/// Gives the type of an elementwise op's result, and makes a tensor of the
/// first of its `operands` if they are all scalars.
mlir::Type prepareElementwise(GradientBuilder &builder, mlir::Type element,
                              llvm::MutableArrayRef<mlir::Value> operands);
} // namespace detail

template <typename Op, typename... Rest>
Wide apply(Wide first, Rest... rest) {
  GradientBuilder &builder = first.getBuilder();
  mlir::Value operands[] = {first, rest...};
  mlir::Type type =
      detail::prepareElementwise(builder, builder.getWorkingType(), operands);
  return {builder, Op::create(builder, type, mlir::ValueRange(operands))};
}

Wide operator-(Wide operand);
Wide operator+(Wide lhs, Wide rhs);
Wide operator-(Wide lhs, Wide rhs);
Wide operator*(Wide lhs, Wide rhs);
Wide operator/(Wide lhs, Wide rhs);
inline Wide operator+(double lhs, Wide rhs) { return rhs.constant(lhs) + rhs; }
inline Wide operator-(double lhs, Wide rhs) { return rhs.constant(lhs) - rhs; }
inline Wide operator*(double lhs, Wide rhs) { return rhs.constant(lhs) * rhs; }

mlir::Value compare(Predicate predicate, Wide lhs, Wide rhs);
Wide select(mlir::Value condition, Wide onTrue, Wide onFalse);

llvm::SmallVector<mlir::OpFoldResult> getSizes(GradientBuilder &builder,
                                               mlir::Value tensor);
/// The product of `sizes`, as an i64 scalar.
mlir::Value countElements(GradientBuilder &builder,
                          llvm::ArrayRef<mlir::OpFoldResult> sizes);
mlir::Value reshape(GradientBuilder &builder, mlir::Value tensor,
                    llvm::ArrayRef<mlir::OpFoldResult> sizes);
mlir::Value broadcast(GradientBuilder &builder, mlir::Value tensor,
                      llvm::ArrayRef<mlir::OpFoldResult> sizes);

/// Contributes to an operand that was broadcast: sums `contribution` over the
/// dimensions in which the operand repeated.
void contributeBroadcast(GradientBuilder &builder, mlir::Value operand,
                         mlir::Value contribution);

/// `rule` gives the contribution to an elementwise op's first operand from
/// `dy`, `x` and `y`.
llvm::LogicalResult
differentiateUnary(mlir::Operation *op, GradientBuilder &builder,
                   llvm::function_ref<Wide(Wide, Wide, Wide)> rule);

/// `rule` gives the contributions to `a` and `b`, an elementwise op's last two
/// operands, from `dy`, `a` and `b`.
llvm::LogicalResult differentiateBinary(
    mlir::Operation *op, GradientBuilder &builder,
    llvm::function_ref<std::pair<Wide, Wide>(Wide, Wide, Wide)> rule);

/// The result types of a backward op that sums: the shapes of `primals`, in the
/// accumulator's type.
llvm::SmallVector<mlir::Type> getContributionTypes(GradientBuilder &builder,
                                                   mlir::ValueRange primals);

/// Contributes each result of `backward` to its primal.
llvm::LogicalResult contributeResults(GradientBuilder &builder,
                                      BackwardOpInterface backward);

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_GRADIENTS_H
