#include "InlineCalls.h"

#include "CallExpansion.h"
#include "Rules.h"
#include "Stages.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/IRMapping.h"

namespace halfulp::train {
#define GEN_PASS_DEF_INLINECALLSPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static void replaceByBody(func::CallOp call, Block &body) {
  OpBuilder builder(call);
  IRMapping mapping;
  mapping.map(body.getArguments(), call.getOperands());
  for (Operation &op : body.without_terminator())
    builder.clone(op, mapping)->walk([&](Operation *copy) {
      copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
    });
  for (auto [result, returned] :
       llvm::zip_equal(call.getResults(), body.getTerminator()->getOperands()))
    result.replaceAllUsesWith(mapping.lookup(returned));
  call.erase();
}

namespace {
class Inliner {
public:
  /// Inlines the calls in `function`, after those in its callees.
  LogicalResult flatten(func::FuncOp function) {
    if (!visited.insert(function).second)
      return success();
    active.insert(function);
    WalkResult walk = function.walk(
        [&](func::CallOp call) { return WalkResult(inlineCall(call)); });
    active.erase(function);
    return failure(walk.wasInterrupted());
  }

  void eraseUnusedCallees() {
    for (func::FuncOp callee : inlined)
      if (callee.isPrivate() &&
          callee.symbolKnownUseEmpty(callee->getParentOp()))
        callee.erase();
  }

private:
  LogicalResult inlineCall(func::CallOp call) {
    auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
        call, call.getCalleeAttr());
    if (active.contains(callee))
      return call.emitError("the call to @")
             << callee.getName()
             << " is recursive, which is not supported; unroll it";
    if (!callee.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(callee.front().getTerminator()))
      return success();
    if (!callee.getOps<BackwardOp>().empty())
      return call.emitError("cannot call @")
             << callee.getName()
             << ", which has a train.backward; move that into the caller";
    if (failed(flatten(callee)))
      return failure();
    replaceByBody(call, callee.front());
    inlined.insert(callee);
    return success();
  }

  SymbolTableCollection symbols;
  DenseSet<func::FuncOp> visited, active;
  SetVector<func::FuncOp> inlined;
};
} // namespace

static LogicalResult flattenFunctions(ModuleOp module) {
  Inliner inliner;
  if (failed(checkCallExpansion(module)) ||
      failed(forEachFunction(module, [&](func::FuncOp function) {
        return inliner.flatten(function);
      })))
    return failure();
  inliner.eraseUnusedCallees();
  return success();
}

/// Reports a train op that is outside a function or under control flow. The
/// passes follow values through one block, and the dialect's own regions.
static LogicalResult checkStraightLine(Operation *op) {
  if (!followsRules(op))
    return success();
  Operation *parent = op->getParentOp();
  if (holdsStraightLine(parent) && op->getParentRegion()->hasOneBlock())
    return success();
  if (isa<ModuleOp>(parent))
    return op->emitOpError("must be in a function");
  return op->emitOpError("is under control flow in '")
         << parent->getName()
         << "', which is not supported; unroll a loop, and choose between "
            "tensors with train.select";
}

LogicalResult train::inlineCalls(ModuleOp module) {
  // Several passes start here, and after the first there is seldom a call.
  if (holdsAny<func::CallOp>(module) && failed(flattenFunctions(module)))
    return failure();
  WalkResult walk = module.walk<WalkOrder::PreOrder>(
      [](Operation *op) { return WalkResult(checkStraightLine(op)); });
  return failure(walk.wasInterrupted());
}

namespace {
struct InlineCallsPass : train::impl::InlineCallsPassBase<InlineCallsPass> {
  void runOnOperation() override {
    if (failed(inlineCalls(getOperation())))
      signalPassFailure();
  }
};
} // namespace
