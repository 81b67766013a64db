// The operations of Arithmetic.h on numbers that stand for IR values.

#ifndef HALFULP_LIB_NUMERICS_EMITTED_H
#define HALFULP_LIB_NUMERICS_EMITTED_H

#include "halfulp/Numerics/Arithmetic.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace halfulp::numerics {

/// Builds ops whose values are all scalars, or all vectors of one shape.
class Emitter {
public:
  Emitter(mlir::OpBuilder &builder, mlir::Location location, mlir::Type model)
      : builder(builder), location(location),
        shape(mlir::dyn_cast<mlir::VectorType>(model)) {}

  template <Plain T>
  Emitted<T> wrap(mlir::Value value) {
    return {*this, value};
  }

  template <typename Op, typename... Arguments>
  mlir::Value create(Arguments... arguments) {
    return Op::create(builder, location, arguments...);
  }

  mlir::Type getType(mlir::Type element) const {
    return shape ? shape.cloneWith(std::nullopt, element) : element;
  }

  template <Plain T>
  mlir::Type getElementType() const {
    if constexpr (std::is_same_v<T, float>)
      return builder.getF32Type();
    else if constexpr (std::is_same_v<T, double>)
      return builder.getF64Type();
    else
      return builder.getIntegerType(std::is_same_v<T, bool> ? 1
                                                            : 8 * sizeof(T));
  }

  template <Plain T>
  mlir::Type getType() const {
    return getType(getElementType<T>());
  }

  mlir::Value createConstant(mlir::TypedAttr element) {
    if (shape)
      element = mlir::DenseElementsAttr::get(shape.clone(element.getType()),
                                             mlir::Attribute(element));
    return create<mlir::arith::ConstantOp>(element);
  }

  template <Plain T>
  mlir::Value createConstant(T number) {
    if constexpr (std::is_floating_point_v<T>)
      return createConstant(
          mlir::FloatAttr::get(getElementType<T>(), llvm::APFloat(number)));
    else
      return createConstant(mlir::IntegerAttr::get(
          getElementType<T>(),
          llvm::APInt(8 * sizeof(T), number, std::is_signed_v<T>)));
  }

private:
  mlir::OpBuilder &builder;
  mlir::Location location;
  mlir::VectorType shape;
};

/// An IR value whose elements behave as `T`, or a literal that becomes one when
/// it is used. Every operation needs one operand that is not a literal.
template <Plain T>
class Emitted {
public:
  Emitted(T literal) : literal(literal) {}
  Emitted(Emitter &emitter, mlir::Value value)
      : emitter(&emitter), value(value) {}

  Emitter &getEmitter() const { return *emitter; }
  mlir::Value getValue() const { return value; }
  mlir::Value materialize(Emitter &user) const {
    return value ? value : user.createConstant(literal);
  }

  friend Emitted operator+(Emitted a, Emitted b) {
    return apply<ByKind<mlir::arith::AddFOp, mlir::arith::AddIOp>>(a, b);
  }
  friend Emitted operator-(Emitted a, Emitted b) {
    return apply<ByKind<mlir::arith::SubFOp, mlir::arith::SubIOp>>(a, b);
  }
  friend Emitted operator*(Emitted a, Emitted b) {
    return apply<ByKind<mlir::arith::MulFOp, mlir::arith::MulIOp>>(a, b);
  }
  friend Emitted operator/(Emitted a, Emitted b) {
    return apply<mlir::arith::DivFOp>(a, b);
  }

  friend Emitted operator&(Emitted a, Emitted b) {
    return apply<mlir::arith::AndIOp>(a, b);
  }
  friend Emitted operator|(Emitted a, Emitted b) {
    return apply<mlir::arith::OrIOp>(a, b);
  }
  friend Emitted operator^(Emitted a, Emitted b) {
    return apply<mlir::arith::XOrIOp>(a, b);
  }
  friend Emitted operator&&(Emitted a, Emitted b) { return a & b; }
  friend Emitted operator||(Emitted a, Emitted b) { return a | b; }
  friend Emitted operator<<(Emitted a, Emitted b) {
    return apply<mlir::arith::ShLIOp>(a, b);
  }
  friend Emitted operator>>(Emitted a, Emitted b) {
    return apply<std::conditional_t<std::is_signed_v<T>, mlir::arith::ShRSIOp,
                                    mlir::arith::ShRUIOp>>(a, b);
  }

  friend Emitted<bool> operator==(Emitted a, Emitted b) {
    return compare(a, b, FloatTest::OEQ, IntegerTest::eq);
  }
  friend Emitted<bool> operator!=(Emitted a, Emitted b) {
    return compare(a, b, FloatTest::UNE, IntegerTest::ne);
  }
  friend Emitted<bool> operator<(Emitted a, Emitted b) {
    return compare(a, b, FloatTest::OLT,
                   std::is_signed_v<T> ? IntegerTest::slt : IntegerTest::ult);
  }
  friend Emitted<bool> operator>(Emitted a, Emitted b) {
    return compare(a, b, FloatTest::OGT,
                   std::is_signed_v<T> ? IntegerTest::sgt : IntegerTest::ugt);
  }
  friend Emitted<bool> operator>=(Emitted a, Emitted b) {
    return compare(a, b, FloatTest::OGE,
                   std::is_signed_v<T> ? IntegerTest::sge : IntegerTest::uge);
  }
  friend Emitted<bool> isNan(Emitted x) {
    return compare(x, x, FloatTest::UNO, {});
  }

  friend Emitted constantLike(Emitted model, T literal) {
    return {*model.emitter, model.emitter->createConstant(literal)};
  }
  friend Emitted fma(Emitted a, Emitted b, Emitted c) {
    return apply<mlir::math::FmaOp>(a, b, c);
  }
  friend Emitted atLeast(Emitted x, T limit) {
    return apply<mlir::arith::MaximumFOp>(x, Emitted(limit));
  }
  friend Emitted abs(Emitted x) { return apply<mlir::math::AbsFOp>(x); }
  friend Emitted sqrt(Emitted x) { return apply<mlir::math::SqrtOp>(x); }
  friend Emitted trunc(Emitted x) { return apply<mlir::math::TruncOp>(x); }
  friend Emitted copySign(Emitted magnitude, Emitted sign) {
    return apply<mlir::math::CopySignOp>(magnitude, sign);
  }

private:
  using FloatTest = mlir::arith::CmpFPredicate;
  using IntegerTest = mlir::arith::CmpIPredicate;
  template <typename ForFloat, typename ForInteger>
  using ByKind =
      std::conditional_t<std::is_floating_point_v<T>, ForFloat, ForInteger>;

  template <typename... Operands>
  static Emitter &findEmitter(Operands... operands) {
    Emitter *found = nullptr;
    ((found = found ? found : operands.emitter), ...);
    return *found;
  }

  template <typename Op, typename... Operands>
  static Emitted apply(Operands... operands) {
    Emitter &emitter = findEmitter(operands...);
    return {emitter, emitter.create<Op>(operands.materialize(emitter)...)};
  }

  static Emitted<bool> compare(Emitted a, Emitted b, FloatTest floatTest,
                               IntegerTest integerTest) {
    Emitter &emitter = findEmitter(a, b);
    mlir::Value left = a.materialize(emitter);
    mlir::Value right = b.materialize(emitter);
    return {
        emitter,
        std::is_floating_point_v<T>
            ? emitter.create<mlir::arith::CmpFOp>(floatTest, left, right)
            : emitter.create<mlir::arith::CmpIOp>(integerTest, left, right)};
  }

  Emitter *emitter = nullptr;
  mlir::Value value;
  T literal{};
};

/// Each choice is an `Emitted` or a literal, of the same type.
template <typename IfTrue, typename IfFalse>
auto select(Emitted<bool> condition, IfTrue ifTrue, IfFalse ifFalse) {
  using Result = decltype(Emitted(ifTrue));
  static_assert(std::is_same_v<Result, decltype(Emitted(ifFalse))>);
  Emitter &emitter = condition.getEmitter();
  mlir::Value first = Result(ifTrue).materialize(emitter);
  mlir::Value second = Result(ifFalse).materialize(emitter);
  return Result(emitter, emitter.create<mlir::arith::SelectOp>(
                             condition.getValue(), first, second));
}

namespace detail {

template <typename Op, Plain To, Plain From>
Emitted<To> emitCast(Emitted<From> x) {
  Emitter &emitter = x.getEmitter();
  mlir::Type type = emitter.getType<To>();
  // IR integers have no sign, so a change of sign alone is no op.
  if (type == x.getValue().getType())
    return {emitter, x.getValue()};
  return {emitter, emitter.create<Op>(type, x.getValue())};
}

} // namespace detail

template <Plain To, Plain From>
Emitted<To> bitCast(Emitted<From> x) {
  static_assert(sizeof(To) == sizeof(From));
  return detail::emitCast<mlir::arith::BitcastOp, To>(x);
}

template <Plain To, Plain From>
Emitted<To> convert(Emitted<From> x) {
  using namespace mlir::arith;
  constexpr bool kWidens = sizeof(To) > sizeof(From);
  constexpr bool kIsSigned = std::is_signed_v<From>;
  if constexpr (std::is_floating_point_v<From>) {
    static_assert(std::is_floating_point_v<To>);
    return detail::emitCast<std::conditional_t<kWidens, ExtFOp, TruncFOp>, To>(
        x);
  } else if constexpr (std::is_floating_point_v<To>) {
    return detail::emitCast<std::conditional_t<kIsSigned, SIToFPOp, UIToFPOp>,
                            To>(x);
  } else {
    using Extend = std::conditional_t<kIsSigned, ExtSIOp, ExtUIOp>;
    return detail::emitCast<std::conditional_t<kWidens, Extend, TruncIOp>, To>(
        x);
  }
}

} // namespace halfulp::numerics

#endif // HALFULP_LIB_NUMERICS_EMITTED_H
