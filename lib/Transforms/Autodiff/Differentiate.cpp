#include "InlineCalls.h"
#include "Stages.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace halfulp::train {
#define GEN_PASS_DEF_DIFFERENTIATEPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// The ops that run before `op` in its function, in that order.
static SmallVector<Operation *> getEarlierOps(Operation *op) {
  SmallVector<Operation *> earlier;
  for (; op && !isa<func::FuncOp>(op); op = op->getParentOp())
    for (Operation *next = op->getPrevNode(); next; next = next->getPrevNode())
      earlier.push_back(next);
  std::ranges::reverse(earlier);
  return earlier;
}

namespace {
/// Expands one `train.gradient`, in front of it.
class Differentiator final : public GradientBuilder {
public:
  explicit Differentiator(GradientOp request)
      : GradientBuilder(request.getLoc(), request), request(request),
        target(TargetAttr::lookup(request)) {}

  LogicalResult run();

  Value getGradient() override { return gradientOf(current->getResult(0)); }
  Type getWorkingType() override {
    return train::getWorkingType(getCommonFloatType(current));
  }
  Type getAccumulator() override {
    return target.accumulatorFor(getWorkingType());
  }
  Value getScalar(double value) override;
  bool isWanted(Value operand) override { return wanted.contains(operand); }
  void contribute(Value operand, Value contribution) override;

private:
  struct Gradient {
    SmallVector<Value, 2> contributions;
    /// The op after which all the contributions exist.
    Operation *complete = nullptr;
    Value sum;
  };

  bool readsWantedValue(Operation *op);
  void contributeGiven(Operation *giver, Value operand, Value gradient);
  void applyCustomRule(CustomGradientOp op);
  LogicalResult applyRule(Operation *op);
  Value addUp(Value value, Type type);
  Value gradientOf(Value value);

  GradientOp request;
  TargetAttr target;
  Operation *current = nullptr;
  /// The floating values that depend on an input.
  DenseSet<Value> wanted;
  DenseMap<Value, Gradient> gradients;
  DenseMap<Attribute, Value> scalars;
};
} // namespace

Value Differentiator::getScalar(double value) {
  FloatAttr attribute = getF64FloatAttr(value);
  Value &scalar = scalars[attribute];
  if (!scalar)
    scalar = arith::ConstantOp::create(*this, attribute);
  return scalar;
}

void Differentiator::contribute(Value operand, Value contribution) {
  if (!isWanted(operand))
    return;
  Gradient &gradient = gradients[operand];
  gradient.contributions.push_back(contribution);
  gradient.complete = request->getPrevNode();
}

/// Whether `contribution` is the gradient as it stands, of type `type`.
static bool needsNoSum(Value contribution, Type type) {
  if (contribution.getType() != type)
    return false;
  // With no sum to mark it as a contribution, N7 would give a backward op's
  // result the type of an autocast operand.
  auto backward = contribution.getDefiningOp<BackwardOpInterface>();
  Value primal =
      backward ? backward.getPrimal(cast<OpResult>(contribution)) : Value();
  return !primal ||
         getFloatElementType(primal) == getFloatElementType(contribution);
}

Value Differentiator::addUp(Value value, Type type) {
  const Gradient &gradient = gradients[value];
  ArrayRef<Value> contributions = gradient.contributions;
  if (contributions.size() == 1 && needsNoSum(contributions.front(), type))
    return contributions.front();
  // The sooner they are added, the sooner the wide contributions die.
  InsertionGuard guard(*this);
  if (gradient.complete)
    setInsertionPointAfter(gradient.complete);
  return GradientSumOp::create(*this, value.getLoc(), type, value,
                               contributions);
}

Value Differentiator::gradientOf(Value value) {
  Value &sum = gradients[value].sum;
  if (!sum)
    sum = addUp(value, value.getType());
  return sum;
}

bool Differentiator::readsWantedValue(Operation *op) {
  bool reads = llvm::any_of(op->getOperands(),
                            [&](Value operand) { return isWanted(operand); });
  visitUsedValuesDefinedAbove(op->getRegions(), [&](OpOperand *captured) {
    reads |= isWanted(captured->get());
  });
  return reads;
}

/// Contributes a gradient that the user wrote, and checks its dynamic sizes. An
/// op on its way would be a value of its own, whose gradient is rounded (N8).
void Differentiator::contributeGiven(Operation *giver, Value operand,
                                     Value gradient) {
  if (!isWanted(operand))
    return;
  ImplicitLocOpBuilder at(giver->getLoc(), request);
  auto type = dyn_cast<RankedTensorType>(operand.getType());
  for (int64_t dimension : llvm::seq<int64_t>(type ? type.getRank() : 0)) {
    if (!type.isDynamicDim(dimension) &&
        !cast<ShapedType>(gradient.getType()).isDynamicDim(dimension))
      continue;
    Value own = tensor::DimOp::create(at, operand, dimension);
    Value given = tensor::DimOp::create(at, gradient, dimension);
    cf::AssertOp::create(
        at, arith::CmpIOp::create(at, arith::CmpIPredicate::eq, own, given),
        ("'" + giver->getName().getStringRef() +
         "' needs equal sizes of a value and its gradient")
            .str());
  }
  contribute(operand, gradient);
}

void Differentiator::applyCustomRule(CustomGradientOp op) {
  Block &body = *op.getBody();
  IRMapping mapping;
  for (auto [result, argument] :
       llvm::zip_equal(op.getResults(), body.getArguments()))
    mapping.map(argument, gradientOf(result));
  for (Operation &step : body.without_terminator())
    clone(step, mapping);
  for (auto [input, contribution] :
       llvm::zip_equal(op.getInputs(), body.getTerminator()->getOperands()))
    contributeGiven(op, input, mapping.lookupOrDefault(contribution));
}

LogicalResult Differentiator::applyRule(Operation *op) {
  auto hasGradient = [&](Value result) { return gradients.contains(result); };
  if (llvm::none_of(op->getResults(), hasGradient))
    return success();

  if (auto conversion = dyn_cast<AutocastOperandOp>(op)) {
    for (Value contribution : gradients.lookup(conversion).contributions)
      contribute(conversion.getInput(), contribution);
    return success();
  }

  if (auto custom = dyn_cast<CustomGradientOp>(op)) {
    applyCustomRule(custom);
    return success();
  }

  auto rule = dyn_cast<DifferentiableOpInterface>(op);
  if (!rule)
    return op->emitOpError("has no gradient rule; write it with ops that have "
                           "one, or pass its operands through "
                           "train.stop_gradient");
  if (llvm::any_of(op->getResults().drop_front(), hasGradient))
    return op->emitOpError("has a gradient for its first result only; pass the "
                           "others through train.stop_gradient");
  if (llvm::any_of(op->getOperands(), [&](Value operand) {
        return isWanted(operand) && !getFloatElementType(operand);
      }))
    return op->emitOpError("has no gradient for a scalar operand; give it a "
                           "tensor of rank 0");
  current = op;
  setLoc(op->getLoc());
  return rule.differentiate(*this);
}

LogicalResult Differentiator::run() {
  wanted.insert_range(request.getInputs());
  SmallVector<Operation *> dependent;
  for (Operation *op : getEarlierOps(request)) {
    if (isa<StopGradientOp>(op) || !readsWantedValue(op))
      continue;
    dependent.push_back(op);
    for (Value result : op->getResults())
      if (isa<FloatType>(getElementTypeOrSelf(result)))
        wanted.insert(result);
  }

  Operation *lastOriginal = request->getPrevNode();
  for (auto [index, output] : llvm::enumerate(request.getOutputs())) {
    if (!request.getSeeds().empty()) {
      contributeGiven(request, output, request.getSeeds()[index]);
      continue;
    }
    contribute(output, FullOp::create(*this, output.getType(), getScalar(1),
                                      tensor::createDynamicDimValues(
                                          *this, getLoc(), output)));
  }
  for (Operation *op : llvm::reverse(dependent))
    if (failed(applyRule(op)))
      return failure();

  // A result declared with the wrong type is for fix-output-types to mend.
  for (auto [input, result] :
       llvm::zip_equal(request.getInputs(), request.getGradients()))
    result.replaceAllUsesWith(
        result.getType() == input.getType()
            ? gradientOf(input)
            : GradientSumOp::create(*this, input.getLoc(), result.getType(),
                                    input, gradients[input].contributions));

  for (Operation *op = request; op != lastOriginal;) {
    Operation *made = std::exchange(op, op->getPrevNode());
    if (made == request || isOpTriviallyDead(made))
      made->erase();
  }
  return success();
}

/// The results stay values of their own, which the sums of their gradients
/// name.
static void dropRule(CustomGradientOp op) {
  OpBuilder builder(op);
  for (auto [result, output] :
       llvm::zip_equal(op.getResults(), op.getOutputs()))
    result.replaceAllUsesWith(
        StopGradientOp::create(builder, op.getLoc(), output.getType(), output));
  op.erase();
}

namespace {
struct DifferentiatePass
    : train::impl::DifferentiatePassBase<DifferentiatePass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Autocast)) ||
        failed(inlineCallsFor<GradientOp>(getOperation())))
      return signalPassFailure();
    SmallVector<GradientOp> requests;
    getOperation().walk([&](GradientOp op) { requests.push_back(op); });
    for (GradientOp request : requests)
      if (failed(Differentiator(request).run()))
        return signalPassFailure();
    getOperation().walk(dropRule);
  }
};
} // namespace
