#include "halfulp/Dialect/Train/Index.h"

#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

/// The elements of a table that an op reads.
struct Lookup {
  Value table;
  ValueRange indices;
  bool countsFromEnd;
};

} // namespace

template <typename Op>
static Lookup getLookup(Op op) {
  if constexpr (llvm::is_one_of<Op, EmbeddingOp, EmbeddingBackwardOp>::value)
    return {op.getWeight(), op.getODSOperands(0), /*countsFromEnd=*/false};
  else
    return {op.getInput(), op.getIndices(), /*countsFromEnd=*/true};
}

/// The place in the table of each element of a lookup's result of `shape`.
static FailureOr<Offsets> locate(Operation *op, Lookup lookup, Sizes shape,
                                 Frame &frame) {
  Sizes table = frame[lookup.table].sizes;
  Sizes row = table.drop_front(lookup.indices.size());
  Sizes positions = shape.drop_back(row.size());

  std::vector<int64_t> rows(countElements(positions));
  for (auto [operand, size] : llvm::zip(lookup.indices, table)) {
    const Tensor &tensor = frame[operand];
    std::vector<int64_t> indices = gather(
        decode<int64_t>(tensor), broadcastOffsets(tensor.sizes, positions));
    for (auto [number, index] : llvm::zip_equal(rows, indices)) {
      if (failed(checkIndex(op, index, lookup.countsFromEnd ? -size : 0, size)))
        return failure();
      number = number * size + (index < 0 ? index + size : index);
    }
  }

  Offsets offsets;
  int64_t length = countElements(row);
  for (int64_t number : rows)
    llvm::append_range(offsets,
                       llvm::seq(number * length, (number + 1) * length));
  return offsets;
}

template <typename Op>
static LogicalResult evaluateLookup(Op op, Frame &frame) {
  Lookup lookup = getLookup(op);
  FailureOr<Offsets> offsets = locate(op, lookup, frame[op].sizes, frame);
  if (failed(offsets))
    return failure();
  gather(frame[lookup.table], *offsets, frame[op]);
  return success();
}

template <typename Op, typename T>
static LogicalResult evaluateGradient(Op op, Working<T> working) {
  FailureOr<Offsets> offsets =
      locate(op, getLookup(op), working.sizes(op.getGradient()), working.frame);
  if (failed(offsets))
    return failure();
  std::vector<T> totals(countElements(working.sizes(op)));
  for (auto [offset, term] :
       llvm::zip_equal(*offsets, working.read(op.getGradient())))
    totals[offset] += term;

  if constexpr (std::is_same_v<Op, EmbeddingBackwardOp>)
    if (std::optional<int64_t> padding = op.getPaddingIndex())
      for (int64_t offset : sliceOffsets(working.sizes(op), 0, *padding, 1))
        totals[offset] = 0;
  working.write(op, totals);
  return success();
}

void addIndexOps(Semantics &semantics) {
  semantics.add<EmbeddingOp, IndexOp>(
      [](auto op, Frame &frame) { return evaluateLookup(op, frame); });
  semantics.addFloating<EmbeddingBackwardOp, IndexBackwardOp>(
      [](auto op, auto working) { return evaluateGradient(op, working); });
}

} // namespace halfulp::reference
