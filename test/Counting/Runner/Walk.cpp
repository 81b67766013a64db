#include "Walk.h"

#include "Cases.h"
#include "Sums.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "mlir/IR/Diagnostics.h"

using namespace mlir;

namespace halfulp::counting {

/// A module whose one function gives the results of `op`, or the gradient of
/// its operand `wanted`.
static OwningOpRef<ModuleOp> isolate(Operation *op, OpOperand *wanted) {
  Location location = op->getLoc();
  OwningOpRef<ModuleOp> module = ModuleOp::create(location);
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function =
      func::FuncOp::create(builder, location, "main",
                           builder.getFunctionType(op->getOperandTypes(), {}));
  builder.setInsertionPointToEnd(function.addEntryBlock());
  Operation *last = builder.clone(*op);
  last->setOperands(function.getArguments());
  if (wanted) {
    Value input = function.getArgument(wanted->getOperandNumber());
    last = train::GradientOp::create(builder, location, input.getType(),
                                     last->getResult(0), ValueRange(), input);
  }
  func::ReturnOp::create(builder, location, last->getResults());
  function.setType(
      builder.getFunctionType(op->getOperandTypes(), last->getResultTypes()));
  return module;
}

static bool isFloatTensor(Value value) {
  return isa<TensorType>(value.getType()) && getFloatElementType(value);
}

/// Integers are exact, and an op that sums narrower terms in f64 is as wide as
/// any accumulator.
static bool needsAccumulator(Operation *op, Type sum) {
  return isa<FloatType>(sum) &&
         (!sum.isF64() || llvm::all_of(op->getOperands(), [](Value operand) {
           return !isFloatTensor(operand) ||
                  getFloatElementType(operand).isF64();
         }));
}

namespace {
/// What lowering the samples has shown.
class Evidence {
public:
  void examine(Operation *op) {
    OperationName name = op->getName();
    if (succeeded(examine(op, nullptr)))
      lowered.insert(name);
    if (!isa<DifferentiableOpInterface>(op) || !isFloatTensor(op->getResult(0)))
      return;
    for (OpOperand &operand : op->getOpOperands())
      if (isFloatTensor(operand.get()) && succeeded(examine(op, &operand)))
        differentiated.insert(name);
  }

  /// What is amiss with an op, if anything.
  StringRef findFault(OperationName name, bool hasCase) const {
    if (!lowered.contains(name))
      return "has no sample that can be lowered";
    if (name.hasInterface<DifferentiableOpInterface>() &&
        !differentiated.contains(name))
      return "has no sample whose gradient can be lowered";
    if (summing.contains(name) && !declaresSum(name))
      return "sums, but lacks AccumulatingOpInterface";
    if (declaresSum(name) && !hasCase)
      return "sums, but has no counting case";
    if (summingInGradient.contains(name) && !hasCase)
      return "sums in its gradient, but has no counting case";
    return "";
  }

private:
  LogicalResult examine(Operation *op, OpOperand *wanted) {
    // Not every operand has a gradient: attention's mask has none.
    ScopedDiagnosticHandler silence(op->getContext(), [](Diagnostic &) {});
    OwningOpRef<ModuleOp> module = isolate(op, wanted);
    FailureOr<SmallVector<Sum>> sums = lowerAndFindSums(*module);
    if (failed(sums))
      return failure();
    for (const Sum &sum : *sums) {
      if (needsAccumulator(op, getElementTypeOrSelf(sum.value)))
        summing.insert(sum.origin);
      // A backward op answers for its sums with a case of its own.
      if (wanted && sum.origin != op->getName() &&
          !sum.origin.hasInterface<BackwardOpInterface>())
        summingInGradient.insert(op->getName());
    }
    return success();
  }

  DenseSet<OperationName> lowered, differentiated, summing, summingInGradient;
};
} // namespace

LogicalResult walkOps(MLIRContext &context, ArrayRef<ModuleOp> cases,
                      ArrayRef<ModuleOp> samples) {
  // The dialect's other ops only hold regions.
  auto computes = [](OperationName name) {
    return name.getDialectNamespace() == "train" &&
           name.hasInterface<ShapeRuleOpInterface>();
  };
  Evidence evidence;
  for (ModuleOp module : llvm::concat<const ModuleOp>(cases, samples))
    module.walk([&](Operation *op) {
      if (computes(op->getName()))
        evidence.examine(op);
    });

  DenseSet<OperationName> tested;
  for (ModuleOp module : cases)
    for (auto function : module.getOps<func::FuncOp>())
      tested.insert(getOpUnderTest(function));

  context.loadDialect<train::TrainDialect>();
  bool passed = true;
  for (OperationName name : llvm::to_vector(context.getRegisteredOperations()))
    if (StringRef fault = evidence.findFault(name, tested.contains(name));
        computes(name) && !fault.empty()) {
      llvm::errs() << "error: '" << name << "' " << fault << "\n";
      passed = false;
    }
  return success(passed);
}

} // namespace halfulp::counting
