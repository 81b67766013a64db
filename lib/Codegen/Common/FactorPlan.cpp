// The earlier in the chain a tensor is stored, the more readers can share the
// memory, and the likelier that the kernel which computes it can write it.

#include "FactorPlan.h"

#include "Strides.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Runtime/Abi.h"
#include "halfulp/Support/ByteWidth.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

int64_t getMultiple(Value tensor) {
  return abi::kDeviceAlignment / getByteWidth(getElementTypeOrSelf(tensor));
}

/// The plan that stores `chain[stored]`, densely or if `mayPad` with padded
/// columns, if that aligns the factor.
static std::optional<FactorPlan> attempt(ShapeResolver &sizes,
                                         ArrayRef<Value> chain, size_t stored,
                                         bool mayPad, bool digits) {
  int64_t multiple = getMultiple(chain.front());
  SmallVector<std::optional<unsigned>, 2> ways = {std::nullopt};
  if (mayPad)
    ways.push_back(getColumnDimension(chain[stored]));
  for (std::optional<unsigned> padded : ways) {
    Strides strides(sizes, chain[stored], padded, multiple);
    for (Value view : chain.drop_front(stored + 1))
      strides.follow(view.getDefiningOp());
    if (std::optional<unsigned> lines = strides.findLines(multiple, digits))
      return FactorPlan{stored, padded, *lines, digits};
  }
  return std::nullopt;
}

/// The first plan that stores a tensor before `end`.
static std::optional<FactorPlan>
findPlan(ShapeResolver &sizes, ArrayRef<Value> chain, size_t end, bool digits) {
  // A reshape of memory is dense too, and may say more of the sizes.
  size_t stored = 0;
  while (stored + 1 < end && isReshape(chain[stored + 1].getDefiningOp()))
    ++stored;
  if (auto plan = attempt(sizes, chain, stored, /*mayPad=*/false, digits))
    return plan;

  // What a slice leaves out is not copied.
  stored = end - 1;
  while (stored && !chain[stored].getDefiningOp<tensor::ExtractSliceOp>())
    --stored;
  for (; stored < end; ++stored)
    if (auto plan = attempt(sizes, chain, stored, /*mayPad=*/true, digits))
      return plan;
  return std::nullopt;
}

/// Whether to store `view` would unfold windows, or take a transposing kernel.
static bool isCostlyToStore(Value view) {
  auto op = view.getDefiningOp<linalg::GenericOp>();
  return op && (movesColumns(op) ||
                llvm::any_of(op.getIndexingMapsArray()[0].getResults(),
                             llvm::IsaPred<AffineBinaryOpExpr>));
}

FactorPlan planFactor(ShapeResolver &sizes, ArrayRef<Value> chain,
                      bool takesDigits) {
  unsigned last = cast<RankedTensorType>(chain.back().getType()).getRank() - 1;
  FactorPlan even = findPlan(sizes, chain, chain.size(), /*digits=*/false)
                        .value_or(FactorPlan{chain.size() - 1, last, last});
  // Digits cost a few instructions in each step, so they have to save more.
  for (size_t end = 1; takesDigits && end <= even.stored; ++end)
    if (isCostlyToStore(chain[end]))
      if (auto plan = findPlan(sizes, chain, end, /*digits=*/true))
        return *plan;
  return even;
}

} // namespace halfulp::codegen
