#include "halfulp/Dialect/Train/Sort.h"

#include "Semantics.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

using Positions = std::vector<int64_t>;

template <typename T>
static Positions find(ArgsortOp op, const std::vector<T> &x) {
  Positions order(x.size());
  std::iota(order.begin(), order.end(), 0);
  auto goesBefore = [&](T first, T second) {
    if (op.getDescending())
      std::swap(first, second);
    return first < second || (std::isnan(second) && !std::isnan(first));
  };
  // Ties go by position, since libstdc++ 12's `stable_sort` makes Clang warn.
  llvm::sort(order, [&](int64_t i, int64_t j) {
    return i < j ? !goesBefore(x[j], x[i]) : goesBefore(x[i], x[j]);
  });
  return order;
}

template <typename T>
static Positions findRunning(const std::vector<T> &x, auto replaces) {
  Positions positions;
  size_t best = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    if (std::isnan(x[i]) || replaces(x[i], x[best]))
      best = i;
    positions.push_back(static_cast<int64_t>(best));
  }
  return positions;
}

template <typename T>
static Positions find(CumArgmaxOp, const std::vector<T> &x) {
  return findRunning(x, std::greater_equal());
}

template <typename T>
static Positions find(CumArgminOp, const std::vector<T> &x) {
  return findRunning(x, std::less_equal());
}

template <typename Op, typename T>
static Positions locate(Op op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput());
  Positions positions(x.size());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line)
    lines.put(positions, line, find(op, lines.take(x, line)));
  return positions;
}

template <typename T>
static Positions locate(SearchSortedOp op, Working<T> working) {
  std::vector<T> values = working.read(op.getValues());
  std::vector<T> sorted = working.read(op.getSorted());
  Sizes sizes = working.sizes(op.getSorted());
  Positions positions;
  for (auto [i, value] : llvm::enumerate(values)) {
    size_t row = sizes.size() > 1 ? i / working.sizes(op).back() : 0;
    int64_t low = 0, high = sizes.back();
    while (low < high) {
      int64_t middle = (low + high) / 2;
      T element = sorted[row * sizes.back() + middle];
      if (op.getRight() ? element > value : element >= value)
        high = middle;
      else
        low = middle + 1;
    }
    positions.push_back(low);
  }
  return positions;
}

void addSortOps(Semantics &semantics) {
  semantics.add<ArgsortOp, CumArgmaxOp, CumArgminOp, SearchSortedOp>(
      [](auto op, Frame &frame) {
        Type i64 = op.getType().getElementType();
        Type floating = getCommonFloatType(op);
        auto evaluate = [&](auto, auto working) {
          frame[op].bytes = encode(locate(op, working), i64);
        };
        return Semantics::workIn(floating ? getWorkingType(floating) : i64,
                                 evaluate, op, frame);
      });
}

} // namespace halfulp::reference
