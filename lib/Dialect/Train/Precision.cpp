#include "halfulp/Dialect/Train/Precision.h"

#include "Checks.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Precision.cpp.inc"

void TrainDialect::registerPrecisionOps() {
  addOperations<
#define GET_OP_LIST
#include "halfulp/Dialect/Train/Precision.cpp.inc"
      >();
}

LogicalResult AutocastOp::verifyRegions() {
  TypeRange yielded = getBody()->getTerminator()->getOperandTypes();
  if (yielded != getResultTypes())
    return emitOpError("yields (")
           << yielded << "), but its results are (" << getResultTypes() << ")";
  return success();
}

/// A gradient has the shape of its value, and any floating type.
static bool canBeGradientOf(Type gradient, Type value) {
  return isa<RankedTensorType>(gradient) &&
         isa<FloatType>(getElementTypeOrSelf(gradient)) &&
         succeeded(verifyCompatibleShape(gradient, value));
}

LogicalResult BackwardOp::verifyRegions() {
  if (!isa_and_present<func::ReturnOp>((*this)->getNextNode()))
    return emitOpError("must stand just before its function's return");
  if (getBody()->getNumArguments() !=
      getOutputs().size() + getNamedArguments().size())
    return emitOpError("needs a gradient argument for each of its ")
           << getOutputs().size() << " outputs"
           << (getNamedArguments().empty() ? "" : ", and then the named ones");
  if (getBody()->getTerminator()->getNumOperands() < getNamedResults().size())
    return emitOpError("names more results than it yields");
  for (auto [output, gradient] :
       llvm::zip(getOutputs().getTypes(), getBody()->getArgumentTypes()))
    if (!canBeGradientOf(gradient, output))
      return emitOpError("has a gradient of ")
             << gradient << " for an output of " << output;
  return success();
}

LogicalResult CustomGradientOp::verifyRegions() {
  if (!llvm::equal(getOutputs().getTypes(), getResultTypes()))
    return emitOpError("needs a result of the type of each output");
  if (!llvm::equal(getBody()->getArgumentTypes(), getResultTypes()))
    return emitOpError("needs a gradient argument of the type of each result");
  if (!llvm::equal(getBody()->getTerminator()->getOperandTypes(),
                   getInputs().getTypes(), canBeGradientOf))
    return emitOpError("must yield a gradient of the shape of each input");
  return success();
}

LogicalResult GradientOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  if (!getSeeds().empty() && getSeeds().size() != getOutputs().size())
    return shapes.reject("needs a seed for each output, or none");
  for (auto [output, seed] : llvm::zip(getOutputs(), getSeeds()))
    requireGradientShape(shapes, seed, shapes.shapeOf(output));
  for (Value input : getInputs())
    results.push_back(shapes.shapeOf(input));
  return success();
}

LogicalResult GradientSumOp::inferShapes(ShapeContext &shapes,
                                         SmallVectorImpl<Shape> &results) {
  results.push_back(shapes.shapeOf(getValue()));
  for (Value contribution : getContributions())
    shapes.requireEqual(results.back(), shapes.shapeOf(contribution),
                        "sizes of the value and each contribution");
  return success();
}

LogicalResult CastLikeOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  if (getModels().empty())
    return shapes.reject("needs a tensor to take the type from");
  if (getAsOperand() && !getFloatElementType(getInput()))
    return shapes.reject("needs a floating input with as_operand");
  results.push_back(shapes.shapeOf(getInput()));
  return success();
}

Value GradientOp::getPrimal(OpResult result) {
  return getInputs()[result.getResultNumber()];
}

bool GradientOp::readsElements(OpResult, OpOperand &) { return true; }

Value GradientSumOp::getPrimal(OpResult) { return getValue(); }

bool GradientSumOp::readsElements(OpResult, OpOperand &operand) {
  return &operand != &getValueMutable();
}

LogicalResult GradientSumOp::differentiate(GradientBuilder &builder) {
  for (Value contribution : getContributions())
    builder.contribute(contribution, builder.getGradient());
  return success();
}

LogicalResult CastOp::differentiate(GradientBuilder &builder) {
  builder.contribute(getInput(), builder.getGradient());
  return success();
}
