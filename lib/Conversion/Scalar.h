// Scalar arithmetic in IR, written as formulas.

#ifndef HALFULP_LIB_CONVERSION_SCALAR_H
#define HALFULP_LIB_CONVERSION_SCALAR_H

#include "mlir/IR/Builders.h"

namespace halfulp::conversion {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A float, an integer or an index. Each operator below emits exactly one
/// operation and folds nothing, so a formula rounds as it is written (N4).
/// Integers are signed, but an `i1` is 0 or 1.
class Scalar {
public:
  Scalar(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}

  mlir::Value getValue() const { return value; }
  mlir::Type getType() const { return value.getType(); }
  bool isFloating() const { return llvm::isa<mlir::FloatType>(getType()); }

  /// `number` as a constant of this scalar's type.
  Scalar like(double number) const;
  /// This scalar converted as by `train.cast`.
  Scalar to(mlir::Type type) const;

  /// Emits `Op` with this scalar as its first operand.
  template <typename Op, typename... Rest>
  Scalar apply(const Rest &...rest) const {
    return {*builder, Op::create(*builder, value, rest.getValue()...)};
  }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }

private:
  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

inline llvm::SmallVector<mlir::Value>
getValues(llvm::ArrayRef<Scalar> scalars) {
  return llvm::map_to_vector(scalars, std::mem_fn(&Scalar::getValue));
}

/// A scalar, or a number that takes the type of the operand beside it.
class Operand {
public:
  Operand(Scalar scalar) : scalar(scalar) {}
  Operand(double number) : number(number) {}

  /// At least one of the two must be a scalar.
  Scalar beside(const Operand &other) const {
    return scalar ? *scalar : other.scalar->like(number);
  }

private:
  std::optional<Scalar> scalar;
  double number = 0;
};

Scalar makeConstant(mlir::ImplicitLocOpBuilder &builder, mlir::Type type,
                    double number);
Scalar makeConstant(mlir::ImplicitLocOpBuilder &builder, mlir::TypedAttr value);

Scalar operator-(Scalar operand);
Scalar operator+(Operand lhs, Operand rhs);
Scalar operator-(Operand lhs, Operand rhs);
Scalar operator*(Operand lhs, Operand rhs);
Scalar operator/(Operand lhs, Operand rhs);
Scalar operator%(Operand lhs, Operand rhs);
Scalar operator&(Operand lhs, Operand rhs);
Scalar operator|(Operand lhs, Operand rhs);
Scalar operator^(Operand lhs, Operand rhs);

/// Only `!=` holds for a NaN.
Scalar operator==(Operand lhs, Operand rhs);
Scalar operator!=(Operand lhs, Operand rhs);
Scalar operator<(Operand lhs, Operand rhs);
Scalar operator<=(Operand lhs, Operand rhs);
Scalar operator>(Operand lhs, Operand rhs);
Scalar operator>=(Operand lhs, Operand rhs);

Scalar maximum(Operand lhs, Operand rhs);
Scalar minimum(Operand lhs, Operand rhs);
Scalar select(Scalar condition, Operand onTrue, Operand onFalse);

// These take a float.
Scalar abs(Scalar operand);
Scalar exp(Scalar operand);
Scalar log(Scalar operand);
Scalar sqrt(Scalar operand);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_SCALAR_H
