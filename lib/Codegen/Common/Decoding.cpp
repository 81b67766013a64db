#include "Decoding.h"

#include "Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::codegen {

static bool isByte(Type type) {
  Type element = getElementTypeOrSelf(type);
  return element.isInteger(8) || element.isFloat(8);
}

bool isDecoding(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  if (!generic || isByte(generic.getType(0)) ||
      !llvm::all_of(generic.getInputs().getTypes(), isByte))
    return false;
  auto steps = generic.getBody()->without_terminator();
  auto isCheap = [](Operation &step) {
    return isa<arith::ArithDialect>(step.getDialect()) ||
           isa<linalg::IndexOp>(step);
  };
  auto widensByte = [](Operation &step) {
    return isa<arith::ExtFOp>(step) && isByte(step.getOperand(0).getType());
  };
  return llvm::all_of(steps, isCheap) && llvm::any_of(steps, widensByte);
}

OpOperand *getRepeated(Operation *op) {
  auto collapse = dyn_cast_if_present<tensor::CollapseShapeOp>(op);
  if (!collapse || !collapse.getType().getElementType().isInteger(8))
    return nullptr;
  auto broadcast = collapse.getSrc().getDefiningOp<linalg::GenericOp>();
  int64_t rank = collapse.getType().getRank();
  if (!broadcast || !rank || broadcast.getNumLoops() != rank + 1 ||
      collapse.getSrcType().getShape().back() != 2 ||
      collapse.getReassociationIndices().back().size() != 2)
    return nullptr;
  OpOperand *bytes = getViewSource(broadcast);
  return bytes && !broadcast.getMatchingIndexingMap(bytes).isFunctionOfDim(rank)
             ? bytes
             : nullptr;
}

std::optional<Position> locateRepeated(KernelScope &scope, Operation *op,
                                       ArrayRef<Coordinate> position) {
  if (!getRepeated(op) || !scope.getSizes(op->getOperand(0)).back().isSameAs(2))
    return std::nullopt;
  Coordinate lanes = position.back();
  if (!lanes.isConsecutive() || lanes.getWidth() < 4 ||
      !lanes.getBase().isMultipleOf(lanes.getWidth()) ||
      !llvm::all_of(position.drop_back(), std::mem_fn(&Coordinate::isUniform)))
    return std::nullopt;
  Position source(position);
  int64_t half = lanes.getWidth() / 2;
  source.back() =
      Coordinate::consecutive(lanes.getBase() / lanes.getWidth() * half, half);
  source.emplace_back(0);
  return source;
}

Value halveMask(KernelBuilder &builder, Value mask) {
  if (!mask)
    return {};
  auto pairs = vector::DeinterleaveOp::create(builder, mask);
  return builder.either(pairs.getRes1(), pairs.getRes2());
}

Value repeatLanes(KernelBuilder &builder, Value lanes) {
  if (getWidth(lanes) == 1)
    return lanes;
  return vector::InterleaveOp::create(builder, lanes, lanes);
}

} // namespace halfulp::codegen
