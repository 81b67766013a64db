#include "Retyper.h"
#include "Rules.h"
#include "halfulp/Transforms/Passes.h"
#include "llvm/ADT/StringSwitch.h"

namespace halfulp::train {
#define GEN_PASS_DEF_LOWERAUTOCASTPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

namespace {
/// What an autocast region asks for. With no `dtype`, that is nothing.
struct Scope {
  Type dtype;
  Policy policy = Policy::Cpu;
  bool recastsOutputs = false;
  DenseMap<OperationName, AutocastClass> edits;

  AutocastClass classify(Operation *op) const {
    if (auto edit = edits.find(op->getName()); edit != edits.end())
      return edit->second;
    auto known = dyn_cast<AutocastOpInterface>(op);
    if (!known)
      return AutocastClass::Follow;
    AutocastClasses classes = known.getAutocastClasses();
    return policy == Policy::Cpu ? classes.cpu : classes.cuda;
  }
};
} // namespace

/// A policy can speak of the forward ops whose types follow their operands'.
static bool isEditable(OperationName name) {
  return name.hasInterface<TypeRuleOpInterface>() &&
         !name.hasInterface<BackwardOpInterface>();
}

static LogicalResult reportUnknownOp(AutocastOp region, StringRef name) {
  SmallVector<StringRef> known;
  for (OperationName op : region.getContext()->getRegisteredOperations())
    if (isEditable(op))
      known.push_back(op.stripDialect());
  llvm::sort(known);
  return region.emitOpError("edits the unknown op '")
         << name << "'; the ops are " << llvm::join(known, ", ");
}

static std::optional<AutocastClass> parseClass(Attribute attribute) {
  auto name = dyn_cast<StringAttr>(attribute);
  return llvm::StringSwitch<std::optional<AutocastClass>>(name ? name.getValue()
                                                               : "")
      .Case("low", AutocastClass::Low)
      .Case("f32", AutocastClass::F32)
      .Case("promote", AutocastClass::Promote)
      .Case("follow", AutocastClass::Follow)
      .Default(std::nullopt);
}

static LogicalResult readScope(AutocastOp region, Scope &scope) {
  bool onCpu = TargetAttr::lookup(region).getChip() == Chip::Cpu;
  scope.dtype = region.getDtype().value_or(Type());
  scope.policy =
      region.getPolicy().value_or(onCpu ? Policy::Cpu : Policy::Cuda);
  scope.recastsOutputs = region.getRecastOutputs();
  if (!region.getEdits())
    return success();
  for (NamedAttribute edit : region.getEditsAttr()) {
    StringRef name = edit.getName();
    auto op = RegisteredOperationName::lookup(
        (TrainDialect::getDialectNamespace() + "." + name).str(),
        region.getContext());
    if (!op || !isEditable(*op))
      return reportUnknownOp(region, name);
    std::optional<AutocastClass> parsed = parseClass(edit.getValue());
    if (!parsed)
      return region.emitOpError("gives '")
             << name << "' the unknown class " << edit.getValue()
             << R"(; the classes are "low", "f32", "promote" and "follow")";
    scope.edits[*op] = *parsed;
  }
  return success();
}

/// Converts the operands of `op` as its class asks, and types its result by
/// them.
static void applyPolicy(Operation *op, const Scope &scope, Retyper &retyper) {
  AutocastClass autocastClass = scope.classify(op);
  // An op that is edited to follow may be written in its old class's type.
  if (autocastClass == AutocastClass::Follow &&
      !scope.edits.contains(op->getName()))
    return;
  SmallVector<OpOperand *> eligible;
  FloatType widest;
  for (OpOperand &operand : op->getOpOperands()) {
    FloatType element = getFloatElementType(operand.get());
    if (element && !element.isF64()) {
      eligible.push_back(&operand);
      widest = promote(widest, element);
    }
  }
  if (eligible.empty())
    return;

  Type converted = widest;
  if (autocastClass == AutocastClass::Low)
    converted = scope.dtype;
  else if (autocastClass == AutocastClass::F32)
    converted = Float32Type::get(op->getContext());
  if (autocastClass != AutocastClass::Follow)
    for (OpOperand *operand : eligible)
      retyper.convertOperand(*operand, converted);

  FloatType declared = getFloatElementType(op->getResult(0));
  FloatType promoted =
      promoteOperands(cast<TypeRuleOpInterface>(op).getPromotedOperands());
  if (declared && promoted && !declared.isF64())
    retyper.setElementType(op->getResult(0), promoted);
}

static LogicalResult lowerBlock(Block &block, const Scope &scope,
                                Retyper &retyper);

static LogicalResult lowerRegion(AutocastOp region, Retyper &retyper) {
  Scope scope;
  Block &body = *region.getBody();
  if (failed(readScope(region, scope)) ||
      failed(lowerBlock(body, scope, retyper)))
    return failure();
  region->replaceAllUsesWith(body.getTerminator()->getOperands());
  body.getTerminator()->erase();
  region->getBlock()->getOperations().splice(region->getIterator(),
                                             body.getOperations());
  region.erase();
  return success();
}

static LogicalResult lowerBlock(Block &block, const Scope &scope,
                                Retyper &retyper) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto region = dyn_cast<AutocastOp>(op)) {
      if (failed(lowerRegion(region, retyper)))
        return failure();
      continue;
    }
    if (scope.dtype)
      applyPolicy(&op, scope, retyper);
    retyper.update(&op);
    if (scope.recastsOutputs && op.hasTrait<RecastsOutput>() &&
        getFloatElementType(op.getResult(0)) == scope.dtype)
      retyper.convertResult(op.getResult(0), Float32Type::get(op.getContext()));
    for (Region &region : op.getRegions())
      for (Block &nested : region)
        if (failed(lowerBlock(nested, scope, retyper)))
          return failure();
  }
  return success();
}

/// A region cannot reach into a function that it only calls.
static LogicalResult checkInlined(func::CallOp call) {
  if (!call->getParentOfType<AutocastOp>())
    return success();
  auto callee = SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
      call, call.getCalleeAttr());
  if (!callee.getBody().hasOneBlock())
    return success();
  return call.emitOpError("is in an autocast region; run --train-inline-calls");
}

static LogicalResult lowerFunction(func::FuncOp function) {
  if (function
          .walk(
              [](func::CallOp call) { return WalkResult(checkInlined(call)); })
          .wasInterrupted())
    return failure();
  Retyper retyper(function);
  for (Block &block : function)
    if (failed(lowerBlock(block, Scope(), retyper)))
      return failure();
  return retyper.finish();
}

namespace {
struct LowerAutocastPass
    : train::impl::LowerAutocastPassBase<LowerAutocastPass> {
  void runOnOperation() override {
    if (failed(forEachFunction(getOperation(), lowerFunction)))
      signalPassFailure();
  }
};
} // namespace
