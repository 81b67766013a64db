#include "Views.h"

#include "halfulp/Codegen/Common/Kernel.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

bool isReshape(Operation *op) {
  return isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp>(op);
}

Value skipReshapes(Value tensor) {
  while (isReshape(tensor.getDefiningOp()))
    tensor = tensor.getDefiningOp()->getOperand(0);
  return tensor;
}

bool isReshapeOrSlice(Operation *op) {
  return isReshape(op) || isa<tensor::ExtractSliceOp>(op);
}

OpOperand *getViewSource(Operation *op) {
  if (isReshapeOrSlice(op))
    return &op->getOpOperand(0);
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic || generic.getNumDpsInputs() != 1)
    return nullptr;
  Block *body = generic.getBody();
  bool copies = llvm::hasSingleElement(*body) &&
                body->getTerminator()->getOperand(0) == body->getArgument(0);
  return copies ? generic.getDpsInputOperand(0) : nullptr;
}

bool movesColumns(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return false;
  std::optional<unsigned> from = getColumnDimension(op->getOperand(0));
  std::optional<unsigned> to = getColumnDimension(op->getResult(0));
  return from && to &&
         !generic.getIndexingMapsArray()[0].getResult(*from).isFunctionOfDim(
             *to);
}

} // namespace halfulp::codegen
