#include "Supported.h"

#include "LinearIndex.h"
#include "Placement.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Interfaces/ShapeRule.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::codegen {

static bool isSupported(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    if (tensor.getEncoding())
      return false;
    type = tensor.getElementType();
  }
  if (type.isSignlessInteger())
    return llvm::is_contained({1, 8, 16, 32, 64}, type.getIntOrFloatBitWidth());
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type,
             Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType, IndexType>(
      type);
}

static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isSupported(type))
      return op->emitOpError("uses the type ")
             << type
             << "; the back ends take scalars and ranked tensors of bf16, f16, "
                "f32, f64, f8E4M3FN, f8E5M2, f8E8M0FNU, index and signless "
                "integers";
  return success();
}

/// Whether `op` would have to compute with an 8-bit float, or round to one.
static bool computesWithFp8(Operation *op) {
  auto isByteFloat = [](Type type) { return type.isFloat(8); };
  return isa_and_present<arith::ArithDialect, math::MathDialect>(
             op->getDialect()) &&
         !isa<arith::BitcastOp, arith::ConstantOp, arith::ExtFOp,
              arith::SelectOp>(op) &&
         (llvm::any_of(op->getOperandTypes(), isByteFloat) ||
          llvm::any_of(op->getResultTypes(), isByteFloat));
}

static LogicalResult checkLinalg(linalg::LinalgOp op) {
  if (op.getNumReductionLoops())
    return op.emitOpError("reduces; run --train-fix-reduction-order first");
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (op.isDpsInit(&operand) ? !map.isPermutation() : !isLinear(map))
      return op.emitOpError("has the indexing map ")
             << AffineMapAttr::get(map)
             << "; an input's may only add constants and multiples of loops, "
                "and an output's must be a permutation";
  }
  return success();
}

/// Whether the back ends can compile `op`, which is anywhere in a function.
static LogicalResult checkOp(Operation *op) {
  if (failed(checkTypes(op, op->getResultTypes())))
    return failure();
  if (computesWithFp8(op))
    return op->emitOpError(
        "computes in an 8-bit float, which only stores numbers; widen those "
        "with arith.extf, and make them with train.quantize");
  for (StringRef name : kPlacementAttributes)
    if (op->hasAttr(name))
      return op->emitOpError("has the attribute ")
             << name
             << ", which only the back ends' own passes give; remove it";
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    return checkLinalg(linalg);
  if (auto pad = dyn_cast<tensor::PadOp>(op);
      pad && !pad.getConstantPaddingValue())
    return op->emitOpError("must pad with one value");
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    if (static_cast<uint64_t>(dim.getConstantIndex().value_or(-1)) >=
        cast<ShapedType>(dim.getSource().getType()).getShape().size())
      return op->emitOpError("needs a constant dimension of its tensor");

  bool inBody = !isa<func::FuncOp>(op->getParentOp());
  bool givesTensor =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  auto constant = dyn_cast<arith::ConstantOp>(op);
  bool known =
      isa<cf::AssertOp, func::ReturnOp, linalg::IndexOp, linalg::YieldOp,
          tensor::DimOp, tensor::ExtractOp, tensor::YieldOp>(op);
  if (givesTensor)
    known =
        !inBody && (isa<ShapeRuleOpInterface>(op) ||
                    (constant && isa<DenseElementsAttr>(constant.getValue())));
  else if (isa_and_present<arith::ArithDialect, math::MathDialect>(
               op->getDialect()))
    known = true;
  if (known && op->getName().getDialectNamespace() != "train")
    return success();
  return op->emitOpError(
      "cannot be compiled here; the back ends take linalg, ordered and the "
      "reshapes, slices, inserts, pads and concatenations of tensor, with "
      "arith and math on scalars");
}

LogicalResult checkSignature(func::FuncOp function) {
  if (function.isExternal())
    return function.emitOpError("has no body; a library calls only the "
                                "functions that its module defines");
  if (!function.getBody().hasOneBlock())
    return function.emitOpError("needs a body of one block");
  if (function->hasAttr(kKernelAttribute))
    return function.emitOpError("has the attribute ")
           << kKernelAttribute
           << ", which only --train-fuse-kernels gives; remove it";
  return checkTypes(function, function.getArgumentTypes());
}

LogicalResult checkBody(func::FuncOp function) {
  WalkResult walk = function.front().walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(checkOp(op)); });
  return failure(walk.wasInterrupted());
}

} // namespace halfulp::codegen
