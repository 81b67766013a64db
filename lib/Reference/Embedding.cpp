#include "halfulp/Dialect/Train/Embedding.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

/// A row of the table for each position among the indices.
using Rows = std::vector<int64_t>;
/// Positions among the indices, in ascending order.
using Bag = std::vector<int64_t>;

template <typename Op>
static FailureOr<Rows> readRows(Op op, Frame &frame) {
  Rows rows = decode<int64_t>(frame[op.getIndices()]);
  for (int64_t row : rows)
    if (failed(checkIndex(op, row, 0, frame[op.getWeight()].sizes[0])))
      return failure();
  return rows;
}

/// The positions from `first` up to `end` that do not hold the padding index.
template <typename Op>
static Bag makeBag(Op op, const Rows &rows, int64_t first, int64_t end) {
  Bag bag;
  for (int64_t position : llvm::seq(first, end))
    if (std::optional<int64_t>(op.getPaddingIndex()) != rows[position])
      bag.push_back(position);
  return bag;
}

template <typename Op>
static FailureOr<std::vector<Bag>> readBags(Op op, const Rows &rows,
                                            Frame &frame) {
  std::vector<int64_t> bounds;
  if (op.getOffsets()) {
    bounds = decode<int64_t>(frame[op.getOffsets()]);
    if (!bounds.empty() && (bounds.front() != 0 || !llvm::is_sorted(bounds) ||
                            bounds.back() > std::ssize(rows)))
      return op.emitOpError("needs offsets that start at 0, never descend, "
                            "and stay within its indices (N13)");
  } else {
    Sizes sizes = frame[op.getIndices()].sizes;
    for (int64_t bag : llvm::seq(sizes[0]))
      bounds.push_back(bag * sizes[1]);
  }
  if (!op.getIncludeLastOffset())
    bounds.push_back(std::ssize(rows));

  std::vector<Bag> bags;
  for (auto [first, end] : llvm::zip(bounds, llvm::drop_begin(bounds)))
    bags.push_back(makeBag(op, rows, first, end));
  return bags;
}

namespace {
/// A table, or its gradient while terms are added to it.
template <typename T>
struct Table {
  Table(Sizes sizes, std::vector<T> numbers)
      : width(sizes[1]), numbers(std::move(numbers)), counts(sizes[0]) {}
  explicit Table(Sizes sizes)
      : Table(sizes, std::vector<T>(countElements(sizes))) {}

  std::vector<T> getRow(int64_t row) const {
    return ArrayRef(numbers).slice(row * width, width).vec();
  }
  void add(int64_t row, const std::vector<T> &terms) {
    for (auto [column, term] : llvm::enumerate(terms))
      numbers[row * width + column] += term;
    ++counts[row];
  }
  /// The sums, each divided by its number of terms if `isMean`.
  std::vector<T> finish(bool isMean) {
    for (auto [offset, number] : llvm::enumerate(numbers))
      if (int64_t count = counts[offset / width]; isMean && count)
        number /= static_cast<T>(count);
    return numbers;
  }

  int64_t width;
  std::vector<T> numbers;
  std::vector<int64_t> counts;
};
} // namespace

template <typename T>
static Table<T> readTable(Working<T> working, Value matrix) {
  return {working.sizes(matrix), working.read(matrix)};
}

/// `terms`, times the scale at `position` if there are any.
template <typename T>
static std::vector<T> scale(std::vector<T> terms, const std::vector<T> &scales,
                            int64_t position) {
  if (!scales.empty())
    for (T &term : terms)
      term *= scales[position];
  return terms;
}

template <typename Op, typename T>
static std::vector<T> readScales(Op op, Working<T> working) {
  return op.getScales() ? working.read(op.getScales()) : std::vector<T>();
}

/// The terms of `bag` in one column.
template <typename T>
static std::vector<T> getColumn(const Table<T> &weight, const Rows &rows,
                                const Bag &bag, int64_t column) {
  std::vector<T> terms;
  for (int64_t position : bag)
    terms.push_back(weight.numbers[rows[position] * weight.width + column]);
  return terms;
}

static LogicalResult evaluate(EmbeddingOp op, Frame &frame) {
  FailureOr<Rows> rows = readRows(op, frame);
  if (failed(rows))
    return failure();
  int64_t width = frame[op.getWeight()].sizes[1];
  Offsets offsets;
  for (int64_t row : *rows)
    llvm::append_range(offsets, llvm::seq(row * width, (row + 1) * width));
  gather(frame[op.getWeight()], offsets, frame[op]);
  return success();
}

template <typename T>
static LogicalResult evaluate(EmbeddingBackwardOp op, Working<T> working) {
  FailureOr<Rows> rows = readRows(op, working.frame);
  if (failed(rows))
    return failure();
  Table<T> sums(working.sizes(op));
  Table<T> dy({std::ssize(*rows), sums.width}, working.read(op.getGradient()));
  for (int64_t position : makeBag(op, *rows, 0, std::ssize(*rows)))
    sums.add((*rows)[position], dy.getRow(position));
  working.write(op, sums.finish(op.getScaleByFrequency()));
  return success();
}

template <typename T>
static void evaluate(EmbeddingBagOp op, const Rows &rows, ArrayRef<Bag> bags,
                     Working<T> working) {
  Table<T> weight = readTable(working, op.getWeight()), y(working.sizes(op));
  std::vector<T> scales = readScales(op, working);
  for (auto [number, bag] : llvm::enumerate(bags)) {
    if (op.getMode() != BagMode::Max)
      for (int64_t position : bag)
        y.add(number, scale(weight.getRow(rows[position]), scales, position));
    else if (!bag.empty())
      for (int64_t column : llvm::seq(y.width))
        y.numbers[number * y.width + column] =
            greatest(getColumn(weight, rows, bag, column));
  }
  working.write(op, y.finish(op.getMode() == BagMode::Mean));
}

/// What the gradient `dy` of a bag gives to each of its positions.
template <typename T>
static Table<T> share(BagMode mode, const Table<T> &weight, const Rows &rows,
                      const Bag &bag, const std::vector<T> &dy) {
  int64_t count = std::ssize(bag);
  Table<T> shares({count, weight.width});
  for (auto [column, g] : llvm::enumerate(dy)) {
    std::vector<T> terms = getColumn(weight, rows, bag, column);
    T maximum = greatest(terms);
    auto first = llvm::find_if(
        terms, [&](T term) { return term == maximum || std::isnan(term); });
    for (int64_t member : llvm::seq(count))
      if (mode != BagMode::Max || member == first - terms.begin())
        shares.numbers[member * shares.width + column] =
            mode == BagMode::Mean ? g / static_cast<T>(count) : g;
  }
  return shares;
}

template <typename T>
static void evaluate(EmbeddingBagBackwardOp op, const Rows &rows,
                     ArrayRef<Bag> bags, Working<T> working) {
  Table<T> weight = readTable(working, op.getWeight());
  Table<T> gradient = readTable(working, op.getGradient());
  Table<T> dweight(working.sizes(op.getWeight()));
  std::vector<T> scales = readScales(op, working), dscales(rows.size());
  for (auto [number, bag] : llvm::enumerate(bags)) {
    std::vector<T> dy = gradient.getRow(number);
    Table<T> shares = share(op.getMode(), weight, rows, bag, dy);
    for (auto [member, position] : llvm::enumerate(bag)) {
      int64_t row = rows[position];
      dweight.add(row, scale(shares.getRow(member), scales, position));
      dscales[position] = sumOfProducts(dy, weight.getRow(row));
    }
  }
  working.write(op.getWeightGradient(),
                dweight.finish(op.getScaleByFrequency()));
  if (op.getScales())
    working.write(op.getScalesGradient(), dscales);
}

void addEmbeddingOps(Semantics &semantics) {
  semantics.add<EmbeddingOp>(
      [](auto op, Frame &frame) { return evaluate(op, frame); });
  semantics.addFloating<EmbeddingBackwardOp>(
      [](auto op, auto working) { return evaluate(op, working); });
  semantics.addFloating<EmbeddingBagOp, EmbeddingBagBackwardOp>(
      [](auto op, auto working) -> LogicalResult {
        FailureOr<Rows> rows = readRows(op, working.frame);
        if (failed(rows))
          return failure();
        FailureOr<std::vector<Bag>> bags = readBags(op, *rows, working.frame);
        if (succeeded(bags))
          evaluate(op, *rows, *bags, working);
        return bags;
      });
}

} // namespace halfulp::reference
