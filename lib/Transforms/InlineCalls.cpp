#include "InlineCalls.h"

#include "Rules.h"
#include "halfulp/Support/Nesting.h"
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
/// Refuses calls that would take too much stack or memory to inline, before any
/// is inlined.
class Expansion {
public:
  LogicalResult check(func::FuncOp function) { return measure(function, 0); }

private:
  static constexpr int64_t kMaxOps = 1'000'000;
  struct Size {
    int64_t ops = 0, depth = 0;
  };

  FailureOr<Size> measure(func::FuncOp function, int64_t callers) {
    // A recursive call counts nothing, and is refused later.
    if (auto [known, isNew] = sizes.try_emplace(function); !isNew)
      return known->second;
    Size size;
    WalkResult walk = function.walk([&](Operation *op) -> WalkResult {
      ++size.ops;
      auto call = dyn_cast<func::CallOp>(op);
      return call ? add(call, callers, size) : success();
    });
    if (walk.wasInterrupted())
      return failure();
    return sizes[function] = size;
  }

  LogicalResult add(func::CallOp call, int64_t callers, Size &size) {
    // Once inlined, the callee's regions lie within those around the call.
    int64_t levels = 1;
    for (Operation *op = call->getParentOp(); !isa<func::FuncOp>(op);
         op = op->getParentOp())
      ++levels;
    FailureOr<Size> callee = Size{0, kMaxNesting};
    if (callers < kMaxNesting)
      callee = measure(symbols.lookupNearestSymbolFrom<func::FuncOp>(
                           call, call.getCalleeAttr()),
                       callers + levels);
    if (failed(callee))
      return failure();
    size = {size.ops + callee->ops,
            std::max(size.depth, callee->depth + levels)};
    if (size.depth > kMaxNesting)
      return call.emitError("calls and the regions around them nest more than ")
             << kMaxNesting << " deep";
    if (size.ops > kMaxOps)
      return call.emitError(
                 "with this call inlined, its function has more than ")
             << kMaxOps << " ops";
    return success();
  }

  SymbolTableCollection symbols;
  DenseMap<func::FuncOp, Size> sizes;
};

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

LogicalResult train::inlineCalls(ModuleOp module) {
  Expansion expansion;
  Inliner inliner;
  if (failed(forEachFunction(
          module,
          [&](func::FuncOp function) { return expansion.check(function); })) ||
      failed(forEachFunction(module, [&](func::FuncOp function) {
        return inliner.flatten(function);
      })))
    return failure();
  inliner.eraseUnusedCallees();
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
