#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace halfulp::train {
#define GEN_PASS_DEF_VERIFYSIZESPASS
#include "halfulp/Transforms/Passes.h.inc"
} // namespace halfulp::train

using namespace mlir;
using namespace halfulp;

/// No target addresses more. Below it, the back ends may pad and multiply sizes
/// without overflow.
static constexpr int kAddressBits = 48;

static LogicalResult checkAddressable(Value value) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  uint64_t elements = 1;
  for (int64_t size : type ? type.getShape() : ArrayRef<int64_t>())
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(size, 1));
  if (elements <= uint64_t{1} << kAddressBits)
    return success();
  return emitError(value.getLoc())
         << "the nonzero sizes of " << type << " multiply to more than 2^"
         << kAddressBits;
}

static WalkResult checkBlock(Block *block) {
  SmallVector<Value> values(block->getArguments());
  for (Operation &op : *block)
    llvm::append_range(values, op.getResults());
  return success(llvm::all_of(
      values, [](Value value) { return succeeded(checkAddressable(value)); }));
}

/// linalg's verifier compares no sizes at all if one loop's is dynamic.
static WalkResult checkLoops(linalg::LinalgOp op) {
  DenseMap<AffineExpr, int64_t> loops;
  for (OpOperand &operand : op->getOpOperands())
    for (auto [index, size] :
         llvm::zip(op.getMatchingIndexingMap(&operand).getResults(),
                   op.getShape(&operand))) {
      if (!isa<AffineDimExpr>(index) || ShapedType::isDynamic(size))
        continue;
      if (int64_t first = loops.try_emplace(index, size).first->second;
          first != size)
        return op.emitOpError("needs equal sizes for each loop, but has ")
               << first << " and " << size;
    }
  return WalkResult::advance();
}

namespace {
struct VerifySizesPass : train::impl::VerifySizesPassBase<VerifySizesPass> {
  void runOnOperation() override {
    if (getOperation().walk(checkBlock).wasInterrupted() ||
        getOperation().walk(checkLoops).wasInterrupted())
      signalPassFailure();
    markAllAnalysesPreserved();
  }
};
} // namespace
