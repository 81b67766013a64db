#include "Retyper.h"

#include "Rules.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

Retyper::Retyper(func::FuncOp function) : function(function) {
  function.walk([&](TypeRuleOpInterface op) {
    FloatType declared = getFloatElementType(op->getResult(0));
    if (!declared || declared != promoteOperands(op.getPromotedOperands()))
      explicitlyTyped.insert(op);
  });
}

Type Retyper::getOldType(Value value) const {
  Type old = written.lookup(value);
  return old == getFloatElementType(value) ? Type() : old;
}

void Retyper::setElementType(Value value, Type element) {
  written.try_emplace(value, getFloatElementType(value));
  value.setType(withElementType(value, element));
}

void Retyper::convertOperand(OpOperand &operand, Type element, Reason reason) {
  Value value = operand.get();
  if (getFloatElementType(value) == element)
    return;
  // The body of another dialect's op is no place for a train op.
  Operation *user = operand.getOwner();
  while (user->getBlock() != value.getParentBlock() &&
         !holdsStraightLine(user->getParentOp()))
    user = user->getParentOp();
  OpBuilder builder(user);
  operand.set(
      AutocastOperandOp::create(builder, locateCast(reason, operand.getOwner()),
                                withElementType(value, element), value));
  written[operand.get()] = written.lookup_or(value, getFloatElementType(value));
}

void Retyper::convertResult(OpResult value, Type element) {
  OpBuilder builder(value.getContext());
  builder.setInsertionPointAfterValue(value);
  auto converted = CastOp::create(
      builder, locateCast(Reason::RecastOutput, value.getOwner()),
      withElementType(value, element), value);
  value.replaceAllUsesExcept(converted, converted);
  written[converted] = written.lookup_or(value, getFloatElementType(value));
}

void Retyper::update(Operation *op) {
  if (llvm::none_of(op->getOperands(),
                    [&](Value operand) { return getOldType(operand); }))
    return;

  if (isa<tensor::CastOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
          tensor::ExtractSliceOp>(op))
    return setElementType(op->getResult(0),
                          getFloatElementType(op->getOperand(0)));

  if (!followsRules(op)) {
    if (!isa<func::ReturnOp, tensor::DimOp>(op))
      for (OpOperand &operand : op->getOpOperands())
        if (Type old = getOldType(operand.get()))
          convertOperand(operand, old);
    return;
  }

  if (auto region = dyn_cast<BackwardOp>(op)) {
    for (auto [output, gradient] :
         llvm::zip(region.getOutputs(), region.getBody()->getArguments()))
      if (getOldType(output))
        setElementType(gradient, getFloatElementType(output));
    return;
  }

  if (auto custom = dyn_cast<CustomGradientOp>(op)) {
    for (auto [output, result, gradient] :
         llvm::zip_equal(custom.getOutputs(), custom.getResults(),
                         custom.getBody()->getArguments())) {
      setElementType(result, getFloatElementType(output));
      setElementType(gradient, getFloatElementType(output));
    }
    return;
  }

  auto rule = dyn_cast<TypeRuleOpInterface>(op);
  FloatType promoted =
      rule ? promoteOperands(rule.getPromotedOperands()) : nullptr;
  if (promoted && rule.needsOneElementType()) {
    OperandRange operands = rule.getPromotedOperands();
    for (OpOperand &operand : op->getOpOperands().slice(
             operands.getBeginOperandIndex(), operands.size()))
      convertOperand(operand, promoted);
  }

  if (isa<BackwardOpInterface>(op)) {
    for (OpResult result : op->getResults()) {
      Value value = getDifferentiatedValue(result);
      Type old = value ? getOldType(value) : Type();
      if (old &&
          (old == getFloatElementType(result) || !isContribution(result)))
        setElementType(result, getFloatElementType(value));
    }
  } else if (promoted && !explicitlyTyped.contains(op)) {
    setElementType(op->getResult(0), promoted);
  }
}

LogicalResult Retyper::finish() {
  auto exit = dyn_cast<func::ReturnOp>(function.front().getTerminator());
  if (!exit || exit.getOperandTypes() == function.getResultTypes())
    return success();
  if (!function.symbolKnownUseEmpty(function->getParentOp()))
    return function.emitError("the result types of @")
           << function.getName()
           << " change (N5, N7), but it is used as a value; call it by name";
  function.setType(function.getFunctionType().clone(function.getArgumentTypes(),
                                                    exit.getOperandTypes()));
  return success();
}
