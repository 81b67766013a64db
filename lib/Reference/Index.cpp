#include "halfulp/Dialect/Train/Index.h"

#include "Orders.h"
#include "Semantics.h"
#include "halfulp/Support/ByteWidth.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

/// The elements of an op's input that its indices pick.
struct Picks {
  SmallVector<int64_t> sizes;
  Offsets offsets;
};

} // namespace

template <typename Op>
static FailureOr<Picks> pick(Op op, Frame &frame) {
  Sizes input = frame[op.getInput()].sizes;
  Picks picks{frame.getBroadcastSizes(op.getIndices()), {}};
  std::vector<int64_t> rows(countElements(picks.sizes));
  for (auto [operand, size] : llvm::zip(op.getIndices(), input)) {
    const Tensor &tensor = frame[operand];
    std::vector<int64_t> indices = gather(
        decode<int64_t>(tensor), broadcastOffsets(tensor.sizes, picks.sizes));
    for (auto [number, index] : llvm::zip_equal(rows, indices)) {
      if (failed(checkIndex(op, index, -size, size)))
        return failure();
      number = number * size + (index < 0 ? index + size : index);
    }
  }

  Sizes row = input.drop_front(op.getIndices().size());
  int64_t length = countElements(row);
  llvm::append_range(picks.sizes, row);
  for (int64_t number : rows)
    llvm::append_range(picks.offsets,
                       llvm::seq(number * length, (number + 1) * length));
  return picks;
}

static void evaluate(IndexOp op, const Picks &picks, Frame &frame) {
  gather(frame[op.getInput()], picks.offsets, frame[op]);
}

template <typename T>
static void evaluate(IndexBackwardOp op, const Picks &picks,
                     Working<T> working) {
  std::vector<T> totals(countElements(working.sizes(op)));
  for (auto [offset, term] :
       llvm::zip_equal(picks.offsets, working.read(op.getGradient())))
    totals[offset] += term;
  working.write(op, totals);
}

template <typename T>
static void evaluate(IndexAddOp op, const Picks &picks, Working<T> working) {
  std::vector<T> totals = working.read(op.getInput());
  for (auto [offset, value] : llvm::zip_equal(
           picks.offsets, working.read(op.getValues(), picks.sizes))) {
    auto term = wrapping(value);
    if (op.getAlpha())
      term *= wrapping(working.read(op.getAlpha()).front());
    totals[offset] = (0 + wrapping(totals[offset])) + term;
  }
  working.write(op, totals);
}

static auto combine(IndexMulOp, auto a, auto b) {
  return wrapping(a) * wrapping(b);
}
static auto combine(IndexMaxOp, auto a, auto b) { return maximum(a, b); }
static auto combine(IndexMinOp, auto a, auto b) { return minimum(a, b); }

template <typename Op, typename T>
static void evaluate(Op op, const Picks &picks, Working<T> working) {
  std::vector<T> results = working.read(op.getInput());
  for (auto [offset, value] : llvm::zip_equal(
           picks.offsets, working.read(op.getValues(), picks.sizes)))
    results[offset] = combine(op, results[offset], value);
  working.write(op, results);
}

static void evaluate(IndexPutOp op, const Picks &picks, Frame &frame) {
  Tensor &result = frame[op];
  result = convert(frame[op.getInput()], result.elementType);
  Tensor values = convert(frame[op.getValues()], result.elementType);
  Tensor repeated{values.elementType, picks.sizes, {}};
  repeated.bytes.resize(picks.offsets.size() *
                        getByteWidth(values.elementType));
  gather(values, broadcastOffsets(values.sizes, picks.sizes), repeated);
  scatter(repeated, picks.offsets, result);
}

template <typename T>
static void evaluate(IndexPutBackwardOp op, const Picks &picks,
                     Working<T> working) {
  // From the last to the first, so that a winner leaves nothing to the others.
  std::vector<T> dy = working.read(op.getGradient());
  std::vector<T> terms(picks.offsets.size());
  for (size_t position : llvm::reverse(llvm::seq(terms.size())))
    terms[position] = std::exchange(dy[picks.offsets[position]], 0);
  working.write(op.getInputGradient(), dy);
  if (!op.getValues())
    return;

  Lines copies = Lines::ofCopies(working.sizes(op.getValues()), picks.sizes);
  working.write(op.getValuesGradient(), copies.reduce(terms, sum<T>));
}

template <typename Op, typename View>
static LogicalResult evaluatePicks(Op op, Frame &frame, View &view) {
  FailureOr<Picks> picks = pick(op, frame);
  if (succeeded(picks))
    evaluate(op, *picks, view);
  return picks;
}

void addIndexOps(Semantics &semantics) {
  auto compute = [](auto op, auto working) {
    return evaluatePicks(op, working.frame, working);
  };
  semantics.add<IndexOp, IndexPutOp>(
      [](auto op, Frame &frame) { return evaluatePicks(op, frame, frame); });
  semantics.addNumeric<IndexAddOp, IndexMaxOp, IndexMinOp, IndexMulOp>(compute);
  semantics.addFloating<IndexBackwardOp, IndexPutBackwardOp>(compute);
}

} // namespace halfulp::reference
