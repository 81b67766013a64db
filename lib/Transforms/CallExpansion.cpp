#include "CallExpansion.h"

#include "Stages.h"
#include "halfulp/Support/Nesting.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

namespace {
/// Measures each function once, as it will be with its calls inlined.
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
} // namespace

LogicalResult train::checkCallExpansion(ModuleOp module) {
  Expansion expansion;
  return forEachFunction(
      module, [&](func::FuncOp function) { return expansion.check(function); });
}
