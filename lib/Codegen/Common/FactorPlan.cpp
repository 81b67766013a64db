// The earlier in the chain a tensor is stored, the more readers can share the
// memory, and the likelier that the kernel which computes it can write it.

#include "FactorPlan.h"

#include "Decoding.h"
#include "Strides.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Factors.h"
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

static unsigned getLast(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getRank() - 1;
}

unsigned getTermDimension(OpOperand &factor) {
  return getLast(factor.get()) - factor.getOperandNumber();
}

bool isDecodedInPlace(ArrayRef<Value> chain, OpOperand &factor) {
  return isa<ordered::ContractionOpInterface>(factor.getOwner()) &&
         isDecoding(chain.front().getDefiningOp()) &&
         startsSumsAt(factor.getOwner(), kDecodedRun) &&
         getContiguousDimension(factor.get()) == getTermDimension(factor);
}

/// The dimensions along which the lines of `factor` may run.
static SmallVector<unsigned, 2> getAllowedLines(OpOperand &factor) {
  unsigned last = getLast(factor.get());
  // `ldmatrix` cannot transpose bytes.
  if (isFp8(getElementTypeOrSelf(factor.get())))
    return {getTermDimension(factor)};
  // A group may start at any line, but along one only at a whole chunk.
  auto grouped = dyn_cast<ordered::GroupedContractOp>(factor.getOwner());
  bool isLhs = factor.getOperandNumber() == 0;
  if (grouped && grouped.getGrouping() == ordered::Grouping::Rows && isLhs)
    return {last};
  if (!startsSumsAt(factor.getOwner(), getMultiple(factor.get())))
    return {isLhs ? last - 1 : last};
  return {last, last - 1};
}

/// The plan that stores `chain[stored]`, densely or if `mayPad` with padded
/// columns, if that aligns the factor.
static std::optional<FactorPlan> attempt(ShapeResolver &sizes,
                                         ArrayRef<Value> chain, size_t stored,
                                         ArrayRef<unsigned> allowed,
                                         bool mayPad, bool digits) {
  int64_t multiple = getMultiple(chain.front());
  SmallVector<std::optional<unsigned>, 2> ways = {std::nullopt};
  if (mayPad)
    ways.push_back(getColumnDimension(chain[stored]));
  for (std::optional<unsigned> padded : ways) {
    Strides strides(sizes, chain[stored], padded, multiple);
    for (Value view : chain.drop_front(stored + 1))
      strides.follow(view.getDefiningOp());
    for (unsigned lines : allowed)
      if (strides.hasLines(lines, multiple, digits))
        return FactorPlan{stored, padded, lines, digits};
  }
  return std::nullopt;
}

/// The first plan that stores a tensor before `end`.
static std::optional<FactorPlan> findPlan(ShapeResolver &sizes,
                                          ArrayRef<Value> chain, size_t end,
                                          ArrayRef<unsigned> allowed,
                                          bool digits) {
  // A reshape of memory is dense too, and may say more of the sizes.
  size_t stored = 0;
  while (stored + 1 < end && isReshape(chain[stored + 1].getDefiningOp()))
    ++stored;
  for (size_t dense : llvm::reverse(llvm::seq(stored + 1)))
    if (auto plan =
            attempt(sizes, chain, dense, allowed, /*mayPad=*/false, digits))
      return plan;

  // What a slice leaves out is not copied.
  stored = end - 1;
  while (stored && !chain[stored].getDefiningOp<tensor::ExtractSliceOp>())
    --stored;
  for (; stored < end; ++stored)
    if (auto plan =
            attempt(sizes, chain, stored, allowed, /*mayPad=*/true, digits))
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

std::optional<FactorPlan> planFactor(ShapeResolver &sizes,
                                     ArrayRef<Value> chain, OpOperand &factor) {
  unsigned last = getLast(chain.back());
  SmallVector<unsigned, 2> allowed = getAllowedLines(factor);
  std::optional<FactorPlan> even =
      findPlan(sizes, chain, chain.size(), allowed, /*digits=*/false);
  if (!even && allowed.front() == last)
    even = {chain.size() - 1, last, last};
  if (!even || allowed.size() == 1 ||
      !isa<ordered::ContractOp>(factor.getOwner()))
    return even;
  // Digits cost a few instructions in each step, so they have to save more.
  for (size_t end = 1; end <= even->stored; ++end)
    if (isCostlyToStore(chain[end]))
      if (auto plan = findPlan(sizes, chain, end, allowed, /*digits=*/true))
        return plan;
  return even;
}

} // namespace halfulp::codegen
