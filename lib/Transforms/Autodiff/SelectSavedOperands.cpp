#include "Autodiff/Checkpoints.h"
#include "Autodiff/SavePlan.h"
#include "Recipes/SaveCopies.h"
#include "Report/Origin.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Support/DeadOps.h"
#include "halfulp/Support/Names.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

namespace halfulp::train {
#define GEN_PASS_DEF_SELECTSAVEDOPERANDSPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static LogicalResult resolveSizes(Block &forward, ShapeResolver &shapes) {
  // The resolver adds ops of its own on the way.
  for (Operation *op : llvm::to_vector(llvm::make_pointer_range(forward))) {
    if (auto dim = dyn_cast<tensor::DimOp>(op))
      shapes.bypass(dim);
    else if (isa<ShapeRuleOpInterface>(op) && failed(shapes.resolve(op)))
      return failure();
  }
  return success();
}

/// Leaves `body` reading only those tensors of the forward function whose
/// elements matter to its results.
static void dropNeedlessReads(Block &body, ShapeResolver &shapes) {
  auto isForward = [&](Value value) { return value.getParentBlock() != &body; };
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(llvm::reverse(body)))) {
    if (auto dim = dyn_cast<tensor::DimOp>(op);
        dim && isForward(dim.getSource()))
      shapes.bypass(dim);
    if (isOpTriviallyDead(op)) {
      op->erase();
      continue;
    }
    if (!isa<BackwardOpInterface>(op))
      continue;
    OpBuilder builder(op);
    for (OpOperand &operand : op->getOpOperands()) {
      auto type = dyn_cast<RankedTensorType>(operand.get().getType());
      if (!type || !isForward(operand.get()) || isRead(operand))
        continue;
      SmallVector<Value> sizes = ShapeResolver::materializeDynamic(
          builder, op->getLoc(), type, shapes.shapeOf(operand.get()));
      operand.set(tensor::EmptyOp::create(builder, op->getLoc(), type, sizes));
    }
  }
}

/// Copies `op` to the builder's place. Before it go the forward ops that make
/// what it reads and `mapping` lacks: as late as possible, to be short-lived.
static void copyWithInputs(Operation *op, OpBuilder &builder,
                           IRMapping &mapping, const Checkpoints &checkpoints) {
  SetVector<Value> inputs(llvm::from_range, op->getOperands());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  SetVector<Operation *> missing;
  for (size_t next = 0; next < inputs.size(); ++next) {
    Operation *maker = inputs[next].getDefiningOp();
    if (!mapping.contains(inputs[next]) && missing.insert(maker))
      inputs.insert_range(maker->getOperands());
  }
  SmallVector<Operation *> ordered = missing.takeVector();
  llvm::sort(ordered, [](Operation *lhs, Operation *rhs) {
    return lhs->isBeforeInBlock(rhs);
  });
  for (Operation *maker : ordered) {
    // A result that was saved is read as it was, even if its op runs again.
    SmallVector<Value> saved =
        llvm::map_to_vector(maker->getResults(), [&](Value result) {
          return mapping.lookupOrNull(result);
        });
    Operation *copy = builder.clone(*maker, mapping);
    markRecomputed(copy);
    for (auto [result, value] : llvm::zip_equal(maker->getResults(), saved)) {
      if (value)
        mapping.map(result, value);
      else if (checkpoints.hides(result) && isa<TensorType>(result.getType()))
        copy->setDiscardableAttr(kCheckpointedAttribute, builder.getUnitAttr());
    }
  }
  builder.clone(*op, mapping);
}

/// Says where the caller finds `value`, and returns it from `forward` if it is
/// not to be found yet.
static SavedAttr expose(func::FuncOp forward, Value value, StringRef reason,
                        SmallVectorImpl<Value> &results) {
  MLIRContext *context = forward.getContext();
  if (auto argument = dyn_cast<BlockArgument>(value))
    return SavedAttr::get(context, SavedFrom::Argument, argument.getArgNumber(),
                          reason);
  size_t index = llvm::find(results, value) - results.begin();
  if (index == results.size())
    results.push_back(value);
  return SavedAttr::get(context, SavedFrom::Result, index, reason);
}

static void outline(BackwardOp backward,
                    const llvm::MapVector<Value, std::string> &saved) {
  func::FuncOp forward = backward.getParentOp();
  Block &body = *backward.getBody();
  OpBuilder builder(forward.getContext());
  builder.setInsertionPointAfter(forward);
  auto function =
      func::FuncOp::create(builder, backward.getLoc(), backward.getFunction(),
                           builder.getFunctionType({}, {}));
  Block *entry = builder.createBlock(&function.getBody());

  Operation *exit = forward.front().getTerminator();
  SmallVector<Value> results = exit->getOperands();
  SmallVector<DictionaryAttr> attributes;
  IRMapping mapping;
  for (const auto &[value, reason] : saved) {
    mapping.map(value, entry->addArgument(value.getType(), value.getLoc()));
    attributes.push_back(builder.getDictionaryAttr(NamedAttribute(
        SavedAttr::kName, expose(forward, value, reason, results))));
  }
  for (Value gradient : body.getArguments()) {
    mapping.map(gradient,
                entry->addArgument(gradient.getType(), gradient.getLoc()));
    attributes.emplace_back();
  }
  for (auto [dictionary, name] :
       llvm::zip(llvm::reverse(attributes),
                 llvm::reverse(backward.getNamedArguments())))
    dictionary = getNameDictionary(name);
  Checkpoints checkpoints(forward.front());
  for (Operation &op : body)
    copyWithInputs(&op, builder, mapping, checkpoints);
  Operation *yield = entry->getTerminator();
  function.setType(builder.getFunctionType(entry->getArgumentTypes(),
                                           yield->getOperandTypes()));
  function.setAllArgAttrs(attributes);
  ArrayAttr names = backward.getNamedResults();
  for (auto [index, name] : llvm::enumerate(names))
    function.setResultAttrs(function.getNumResults() - names.size() + index,
                            getNameDictionary(name));
  function->setAttr(kForwardAttribute, forward.getSymNameAttr());
  func::ReturnOp::create(builder, yield->getLoc(), yield->getOperands());
  yield->erase();

  backward.erase();
  SmallVector<DictionaryAttr> resultAttributes;
  forward.getAllResultAttrs(resultAttributes);
  resultAttributes.resize(results.size());
  exit->setOperands(results);
  forward.setType(builder.getFunctionType(forward.getArgumentTypes(),
                                          exit->getOperandTypes()));
  forward.setAllResultAttrs(resultAttributes);
}

static LogicalResult selectSavedOperands(func::FuncOp forward) {
  if (failed(checkBrackets(forward)))
    return failure();
  DenseMap<Value, std::string> byRecipes = placeCopies(forward);
  auto regions = forward.getOps<BackwardOp>();
  if (regions.empty())
    return success();
  BackwardOp backward = *regions.begin();
  Operation *module = forward->getParentOp();
  if (!forward.getBody().hasOneBlock() || !forward.symbolKnownUseEmpty(module))
    return backward.emitOpError(
        "needs a function of one block that nothing calls");
  if (SymbolTable::lookupSymbolIn(module, backward.getFunction()))
    return backward.emitOpError("cannot become @")
           << backward.getFunction() << ", which exists; choose another name";

  ShapeResolver shapes(forward.getContext(), ShapeResolver::Checks::Omit);
  if (failed(resolveSizes(forward.front(), shapes)))
    return failure();
  dropNeedlessReads(*backward.getBody(), shapes);
  outline(backward, planSaves(backward, shapes, byRecipes));
  eraseDeadOps(forward);
  return success();
}

namespace {
struct SelectSavedOperandsPass
    : train::impl::SelectSavedOperandsPassBase<SelectSavedOperandsPass> {
  void runOnOperation() override {
    if (failed(requireStage(getOperation(), Stage::Gradient)) ||
        failed(forEachFunction(getOperation(), selectSavedOperands)))
      return signalPassFailure();
    getOperation().walk(eraseBrackets);
  }
};
} // namespace
