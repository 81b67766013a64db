#include "Supported.h"

#include "Functions.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace halfulp::numerics {

bool isNarrow(Type type) {
  return isa<BFloat16Type, Float16Type>(getElementTypeOrSelf(type));
}

bool isByteFloat(Type type) {
  return isa<Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType>(
      getElementTypeOrSelf(type));
}

bool isArithmetic(Operation *op) {
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
      op->getDialect());
}

bool computesWithFloats(Operation *op) {
  auto isFloat = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  return isArithmetic(op) &&
         !isa<arith::ConstantOp, arith::BitcastOp, arith::SelectOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isFloat) ||
          llvm::any_of(op->getResultTypes(), isFloat));
}

/// Whether `op` would become a call to libm whose result is not exact.
static bool callsPlatform(Operation *op) {
  return isa<math::MathDialect>(op->getDialect()) &&
         !isa<math::AbsFOp, math::CeilOp, math::ClampFOp, math::CopySignOp,
              math::FloorOp, math::FmaOp, math::IsFiniteOp, math::IsInfOp,
              math::IsNaNOp, math::IsNormalOp, math::RoundEvenOp, math::RoundOp,
              math::SqrtOp, math::TruncOp>(op);
}

LogicalResult checkSupported(Operation *op) {
  SmallVector<Type> types(op->getOperandTypes());
  llvm::append_range(types, op->getResultTypes());
  for (Type type : types) {
    if (isa<TensorType>(type))
      return op->emitOpError("works on tensors; expand arithmetic after "
                             "lowering to scalars and vectors");
    Type element = getElementTypeOrSelf(type);
    if (!isNarrow(element) && !element.isF32() && !element.isF64() &&
        !(isByteFloat(element) && isa<arith::ExtFOp>(op)) &&
        !(element.isInteger() && element.getIntOrFloatBitWidth() <= 64))
      return op->emitOpError()
             << "has no expansion for " << element
             << "; use bf16, f16, f32, f64 or an integer of up to 64 bits";
  }

  if (isa<arith::ScalingExtFOp, arith::ScalingTruncFOp>(op))
    return op->emitOpError(
        "has no expansion; write the scaling and the cast as two ops");

  if (auto cast = dyn_cast<arith::TruncFOp>(op))
    if (cast.getRoundingmode().value_or(arith::RoundingMode::to_nearest_even) !=
        arith::RoundingMode::to_nearest_even)
      return op->emitOpError(
          "must round to nearest, ties to even (N1); remove its rounding mode");

  if (callsPlatform(op) && !hasExpansion(op) &&
      !getElementTypeOrSelf(op->getOperand(0)).isF64())
    return op->emitOpError(
        "would call the platform's library, whose bits differ between targets "
        "(N11); compute it in f64, or from other functions");
  return success();
}

} // namespace halfulp::numerics
