// Upstream's elementwise fusion is not used. It cannot pass a pad, a slice or a
// gather, and it knows nothing of row stages or of `ordered` anchors.

#include "FusionPlan.h"
#include "Prepared.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_FUSEKERNELSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

/// Each result needs memory of its own, so an argument or a repeat is copied.
static void copySharedResults(func::FuncOp function) {
  Operation *terminator = function.front().getTerminator();
  ShapeResolver sizes = resolveSizes(function);
  OpBuilder builder(terminator);
  DenseSet<Value> taken(llvm::from_range, function.getArguments());
  for (OpOperand &result : terminator->getOpOperands()) {
    Value source = result.get();
    auto type = dyn_cast<RankedTensorType>(source.getType());
    if (!type || taken.insert(skipReshapes(source)).second)
      continue;
    result.set(createCopy(builder, source,
                          builder.getMultiDimIdentityMap(type.getRank()),
                          createEmptyLike(builder, sizes, source)));
  }
}

static StringRef getKindName(const FusionPlan::Group &group) {
  if (group.anchor)
    return group.anchor->getName().stripDialect();
  return group.rowReductions ? "rows" : "elementwise";
}

namespace {
/// Moves the tensor ops of one function into kernels.
class Outliner {
public:
  Outliner(func::FuncOp function, SymbolTable &symbols, unsigned &kernelCount,
           const FuseKernelsPassOptions &options)
      : body(function.front()), symbols(symbols), kernelCount(kernelCount),
        sizes(resolveSizes(function)), plan(body, options.fuse),
        builder(body.getTerminator()) {
    if (options.fuse && options.columnReductions)
      plan.absorbColumnReductions();
  }

  void run() {
    SmallVector<Operation *> replaced;
    for (Operation &op : body)
      if (llvm::any_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
        replaced.push_back(&op);
    for (const FusionPlan::Group *group : plan.getSchedule())
      outline(*group);
    for (OpOperand &result : body.getTerminator()->getOpOperands())
      result.set(getOnHost(result.get()));
    for (Operation *op : llvm::reverse(replaced))
      op->erase();
  }

private:
  /// The ops that `group` evaluates, in order, and what they take from outside.
  std::pair<SmallVector<Operation *>, SetVector<Value>>
  collect(const FusionPlan::Group &group) {
    auto getUsed = [](Operation *op) {
      SetVector<Value> used(llvm::from_range, op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), used);
      return used;
    };
    auto isInside = [&](Value value) {
      Operation *op = value.getDefiningOp();
      if (!op || !isa<TensorType>(value.getType()))
        return isa_and_present<arith::ConstantOp>(op);
      return !plan.getGroup(value) || plan.getGroup(value) == &group;
    };
    SetVector<Operation *> found(llvm::from_range, group.roots);
    for (size_t next = 0; next < found.size(); ++next)
      for (Value value : getUsed(found[next]))
        if (isInside(value))
          found.insert(value.getDefiningOp());

    SmallVector<Operation *> ops(found.takeVector());
    llvm::sort(ops, std::mem_fn(&Operation::isBeforeInBlock));
    SetVector<Value> inputs;
    for (Operation *op : ops)
      for (Value value : getUsed(op))
        if (!isInside(value))
          inputs.insert(value);
    return {ops, inputs};
  }

  void outline(const FusionPlan::Group &group) {
    auto [ops, inputs] = collect(group);
    SmallVector<Value> outputs;
    for (Operation *op : ops)
      for (Value result : op->getResults())
        if (plan.getGroup(result) && plan.escapes(result))
          outputs.push_back(result);
    auto operands = llvm::map_to_vector(
        inputs, [&](Value input) { return onHost.lookupOrDefault(input); });
    for (Value output : outputs)
      operands.push_back(createEmptyLike(builder, sizes, output));

    Location location =
        (group.anchor ? group.anchor : group.roots.front())->getLoc();
    auto kernel = func::FuncOp::create(
        location, (getKindName(group) + "_" + Twine(kernelCount++)).str(),
        builder.getFunctionType(ValueRange(operands).getTypes(),
                                ValueRange(outputs).getTypes()));
    kernel.setPrivate();
    kernel->setAttr(kKernelAttribute, builder.getUnitAttr());
    symbols.insert(kernel);

    auto inside = OpBuilder::atBlockEnd(kernel.addEntryBlock());
    IRMapping values;
    values.map(inputs, kernel.getArguments().take_front(inputs.size()));
    for (Operation *op : ops)
      inside.clone(*op, values);
    SmallVector<Value> results;
    for (auto [number, output] : llvm::enumerate(outputs)) {
      results.push_back(values.lookup(output));
      kernel.setResultAttr(number, kSpaceAttribute,
                           builder.getI64IntegerAttr(plan.getSpace(output)));
    }
    func::ReturnOp::create(inside, location, results);
    onHost.map(
        outputs,
        func::CallOp::create(builder, location, kernel, operands).getResults());
  }

  /// A result of the function, which may be a reshape of a kernel's.
  Value getOnHost(Value result) {
    Operation *op = result.getDefiningOp();
    if (!isReshape(op))
      return onHost.lookupOrDefault(result);
    Value source = getOnHost(op->getOperand(0));
    Operation *reshape = builder.clone(*op);
    reshape->setOperand(0, source);
    return reshape->getResult(0);
  }

  Block &body;
  SymbolTable &symbols;
  unsigned &kernelCount;
  ShapeResolver sizes;
  FusionPlan plan;
  /// All calls follow the function's scalar ops, and so all of its checks.
  OpBuilder builder;
  IRMapping onHost;
};

struct FuseKernels : impl::FuseKernelsPassBase<FuseKernels> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    unsigned kernelCount = 0;
    for (auto function :
         llvm::to_vector(getOperation().getOps<func::FuncOp>())) {
      if (function->hasAttr(kKernelAttribute))
        continue;
      if (failed(checkPrepared(function)))
        return signalPassFailure();
      copySharedResults(function);
      Outliner(function, symbols, kernelCount, {fuse, columnReductions}).run();
    }
  }
};
} // namespace

} // namespace halfulp::codegen
