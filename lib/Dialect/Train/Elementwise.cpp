#include "halfulp/Dialect/Train/Elementwise.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Elementwise.cpp.inc"

void TrainDialect::registerElementwiseOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Elementwise.cpp.inc"
      >();
}

LogicalResult train::checkNoTruncation(ShapeContext &shapes, Operation *op) {
  auto isFloating = [](Type type) {
    return isa<FloatType>(getElementTypeOrSelf(type));
  };
  if (isFloating(op->getResult(0).getType()) ||
      llvm::none_of(op->getOperandTypes(), isFloating))
    return success();
  return shapes.reject("has a floating operand and an integer result; convert "
                       "with train.cast");
}

LogicalResult
train::detail::inferElementwiseShape(Operation *op, ShapeContext &shapes,
                                     SmallVectorImpl<Shape> &results) {
  if (llvm::none_of(op->getOperandTypes(), llvm::IsaPred<RankedTensorType>))
    return shapes.reject("needs a tensor operand; use arith for scalars");
  results.push_back(shapes.broadcast(op->getOperands()));
  return isa<CompareOp>(op) ? success() : checkNoTruncation(shapes, op);
}

Type CompareOp::getComparedType() {
  Builder builder(getContext());
  Type compared = builder.getI64Type();
  for (Type type : getOperandTypes()) {
    Type element = getElementTypeOrSelf(type);
    if (element.isF64() && isa<RankedTensorType>(type))
      return element;
    if (isa<FloatType>(element))
      compared = builder.getF32Type();
  }
  return compared;
}
