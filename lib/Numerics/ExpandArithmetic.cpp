// The pass is two walks rather than a set of patterns, because the greedy
// driver folds, and upstream's folders merge roundings and call libm.

#include "Casts.h"
#include "Emitted.h"
#include "Fp8.h"
#include "Functions.h"
#include "Supported.h"
#include "halfulp/Numerics/Passes.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::numerics {

#define GEN_PASS_DEF_EXPANDARITHMETICPASS
#include "halfulp/Numerics/Passes.h.inc"

static Operation *getFunction(Operation *op) {
  return op->getParentWithTrait<OpTrait::IsIsolatedFromAbove>();
}

/// The functions in which one of `ops` gives an f16.
static DenseSet<Operation *> findF16Functions(ArrayRef<Operation *> ops) {
  DenseSet<Operation *> functions;
  for (Operation *op : ops)
    if (getElementTypeOrSelf(op->getResult(0)).isF16())
      functions.insert(getFunction(op));
  return functions;
}

namespace {

/// Builds the replacement of one op.
class Expansion {
public:
  /// `rounded` holds the f32 form of each bf16 value that was just rounded.
  Expansion(Operation *op, const ExpandArithmeticPassOptions &options,
            DenseMap<Value, Value> &rounded)
      : op(op), options(options), rounded(rounded), builder(op),
        emitter(builder, op->getLoc(), op->getResult(0).getType()),
        resultType(getElementTypeOrSelf(op->getResult(0))) {}

  /// Null if the op is basic already.
  Value build() {
    // A tensor or a memref gets here only to be moved, by a select or a
    // bitcast.
    if (isa<TensorType, BaseMemRefType>(op->getResult(0).getType()))
      return {};
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::BitcastOp cast) { return expandBitcast(cast); })
        .Case([&](arith::SelectOp select) { return expandSelect(select); })
        .Case<arith::ExtFOp, arith::TruncFOp>(
            [&](auto cast) { return expandFloatCast(cast.getIn()); })
        .Case([&](arith::SIToFPOp cast) {
          return expandFromInteger<int64_t, arith::ExtSIOp>(cast);
        })
        .Case([&](arith::UIToFPOp cast) {
          return expandFromInteger<uint64_t, arith::ExtUIOp>(cast);
        })
        .Case<arith::FPToSIOp, arith::FPToUIOp>(
            [&](auto cast) { return expandToInteger(cast.getIn()); })
        .Default([&](Operation *) {
          return computesWithFloats(op) ? expandComputation() : Value();
        });
  }

private:
  bool isNative(Type element) const {
    return element.isF16() ? options.nativeF16
                           : element.isBF16() && options.nativeBf16;
  }

  /// The integer form of a narrow or FP8 value, found without a cast where it
  /// has one.
  Value getBits(Value narrow) {
    Type type = Emitter(builder, op->getLoc(), narrow.getType())
                    .getType(builder.getIntegerType(
                        getElementTypeOrSelf(narrow).getIntOrFloatBitWidth()));
    if (auto cast = narrow.getDefiningOp<arith::BitcastOp>())
      return cast.getIn().getType() == type ? cast.getIn()
                                            : getBits(cast.getIn());
    if (auto broadcast = narrow.getDefiningOp<vector::BroadcastOp>())
      return emitter.create<vector::BroadcastOp>(
          type, getBits(broadcast.getSource()));
    return builder.createOrFold<arith::BitcastOp>(op->getLoc(), type, narrow);
  }

  Value fromBits(Value bits) {
    return emitter.create<arith::BitcastOp>(emitter.getType(resultType), bits);
  }

  /// `value` as f32 if it is narrow.
  Value widen(Value value) {
    Type element = getElementTypeOrSelf(value);
    if (!isNarrow(element))
      return value;
    if (isNative(element))
      return emitter.create<arith::ExtFOp>(emitter.getType<float>(), value);
    if (Value wide = rounded.lookup(value))
      return wide;
    auto bits = emitter.wrap<uint16_t>(getBits(value));
    return (element.isF16() ? widenF16(bits) : widenBf16(bits)).getValue();
  }

  /// Rounds to the narrow result type.
  Value narrow(Emitted<float> x) {
    if (isNative(resultType))
      return emitter.create<arith::TruncFOp>(emitter.getType(resultType),
                                             x.getValue());
    if (resultType.isF16())
      return fromBits(narrowToF16(x).getValue());
    return toBf16(roundToBf16(x));
  }

  /// `wide`, which bf16 holds exactly, as that type.
  Value toBf16(Emitted<float> wide) {
    Value result = fromBits(packBf16(wide).getValue());
    rounded[result] = wide.getValue();
    return result;
  }

  /// `x` as the result type, which is f32 or f64.
  Value toWide(Emitted<float> x) {
    return resultType.isF64() ? convert<double>(x).getValue() : x.getValue();
  }

  Value expandBitcast(arith::BitcastOp cast) {
    Type from = cast.getIn().getType();
    return (isNarrow(from) || isByteFloat(from)) && resultType.isInteger()
               ? getBits(cast.getIn())
               : Value();
  }

  /// LLVM would select between narrow floats in f32, and call libgcc to round.
  Value expandSelect(arith::SelectOp select) {
    if (!(isNarrow(resultType) || isByteFloat(resultType)) ||
        isNative(resultType))
      return {};
    Value ifTrue = getBits(select.getTrueValue());
    Value ifFalse = getBits(select.getFalseValue());
    return fromBits(emitter.create<arith::SelectOp>(select.getCondition(),
                                                    ifTrue, ifFalse));
  }

  Emitted<float> widenFp8(Value input) {
    Type element = getElementTypeOrSelf(input);
    auto bits = emitter.wrap<uint8_t>(getBits(input));
    if (isa<Float8E8M0FNUType>(element))
      return widenE8M0(bits);
    auto widenHalf = [&](Emitted<uint16_t> half) {
      return emitter.wrap<float>(widen(emitter.create<arith::BitcastOp>(
          emitter.getType(builder.getF16Type()), half.getValue())));
    };
    return isa<Float8E5M2Type>(element)
               ? widenHalf(widenE5M2(bits))
               : widenHalf(widenE4M3(bits)) * kE4M3Rebias;
  }

  Value expandFp8Cast(Value input) {
    if (isa<Float8E5M2Type>(getElementTypeOrSelf(input)) && resultType.isF16())
      return fromBits(
          widenE5M2(emitter.wrap<uint8_t>(getBits(input))).getValue());
    Emitted<float> wide = widenFp8(input);
    if (resultType.isF16())
      return narrow(wide);
    // bf16 holds every FP8 number.
    return resultType.isBF16() ? toBf16(wide) : toWide(wide);
  }

  Value expandFloatCast(Value input) {
    if (isByteFloat(input.getType()))
      return expandFp8Cast(input);
    if (isNarrow(input.getType()))
      return toWide(emitter.wrap<float>(widen(input)));
    if (!isNarrow(resultType))
      return {};
    return narrow(getElementTypeOrSelf(input).isF64()
                      ? roundToOdd(emitter.wrap<double>(input))
                      : emitter.wrap<float>(input));
  }

  template <Plain Integer, typename ExtendOp, typename CastOp>
  Value expandFromInteger(CastOp cast) {
    if (!isNarrow(resultType))
      return {};
    Value input = cast.getIn();
    unsigned width = getElementTypeOrSelf(input).getIntOrFloatBitWidth();
    if (width <= std::numeric_limits<float>::digits)
      return narrow(emitter.wrap<float>(
          emitter.create<CastOp>(emitter.getType<float>(), input)));
    if (width <= std::numeric_limits<double>::digits)
      return narrow(roundToOdd(emitter.wrap<double>(
          emitter.create<CastOp>(emitter.getType<double>(), input))));
    if (width < 64)
      input = emitter.create<ExtendOp>(emitter.getType<Integer>(), input);
    return narrow(roundToOdd(roundToOdd(emitter.wrap<Integer>(input))));
  }

  Value expandToInteger(Value input) {
    auto type = cast<IntegerType>(resultType);
    bool isSigned = isa<arith::FPToSIOp>(op);
    if (getElementTypeOrSelf(input).isF64())
      return truncateSaturating(emitter.wrap<double>(input), type, isSigned);
    return truncateSaturating(emitter.wrap<float>(widen(input)), type,
                              isSigned);
  }

  Value expandComputation() {
    SmallVector<Value> operands = llvm::map_to_vector(
        op->getOperands(), [&](Value operand) { return widen(operand); });
    Value result = expandDefined(operands);
    if (!result && !llvm::equal(operands, op->getOperands())) {
      Operation *wide = builder.clone(*op);
      wide->setOperands(operands);
      result = wide->getResult(0);
      if (isNarrow(resultType))
        result.setType(emitter.getType<float>());
    }
    return isNarrow(resultType) ? narrow(emitter.wrap<float>(result)) : result;
  }

  /// `maxnumf` and `minnumf` leave it to the target which of two zeros wins.
  template <typename OrderedOp>
  Value expandIgnoringNan(Value lhs, Value rhs) {
    auto unlessNan = [&](Value operand, Value other) {
      Value isNan = emitter.create<arith::CmpFOp>(arith::CmpFPredicate::UNO,
                                                  operand, operand);
      return emitter.create<arith::SelectOp>(isNan, other, operand);
    };
    Value first = unlessNan(lhs, rhs);
    return emitter.create<OrderedOp>(first, unlessNan(rhs, lhs));
  }

  /// Null unless the op is a function that Halfulp defines.
  Value expandDefined(ValueRange operands) {
    if (isa<arith::MaxNumFOp>(op))
      return expandIgnoringNan<arith::MaximumFOp>(operands[0], operands[1]);
    if (isa<arith::MinNumFOp>(op))
      return expandIgnoringNan<arith::MinimumFOp>(operands[0], operands[1]);
    return hasExpansion(op) ? expandFunction(emitter, op, operands) : Value();
  }

  Operation *op;
  const ExpandArithmeticPassOptions &options;
  DenseMap<Value, Value> &rounded;
  OpBuilder builder;
  Emitter emitter;
  Type resultType;
};

struct ExpandArithmeticPass
    : impl::ExpandArithmeticPassBase<ExpandArithmeticPass> {
  using Base::Base;

  void runOnOperation() override {
    SmallVector<Operation *> ops;
    bool isSupported = true;
    getOperation()->walk([&](Operation *op) {
      if (computesWithFloats(op))
        isSupported &= succeeded(checkSupported(op));
      if (isArithmetic(op))
        ops.push_back(op);
    });
    if (!isSupported)
      return signalPassFailure();

    // LLVM moves a rounding to f16 onto operands that were widened from bf16,
    // as if f16 had their range. So the two are never both native.
    DenseSet<Operation *> withF16;
    if (nativeF16)
      withF16 = findF16Functions(ops);
    DenseMap<Value, Value> rounded;
    for (Operation *op : ops) {
      dropFastMath(op);
      ExpandArithmeticPassOptions options{
          nativeF16, nativeBf16 && !withF16.contains(getFunction(op))};
      if (Value replacement = Expansion(op, options, rounded).build())
        op->getResult(0).replaceAllUsesWith(replacement);
    }

    // Users come after their operands, so one sweep backwards erases the
    // replaced ops and the casts that only they used.
    getOperation()->walk<WalkOrder::PostOrder, ReverseIterator>(
        [](Operation *op) {
          if ((isArithmetic(op) || isa<vector::BroadcastOp>(op)) &&
              op->use_empty())
            op->erase();
        });
  }

  static void dropFastMath(Operation *op) {
    auto flagged = dyn_cast<arith::ArithFastMathInterface>(op);
    if (flagged && flagged.getFastMathFlagsAttr())
      op->setAttr(flagged.getFastMathAttrName(),
                  arith::FastMathFlagsAttr::get(op->getContext(),
                                                arith::FastMathFlags::none));
  }
};

} // namespace
} // namespace halfulp::numerics
