#include "halfulp/Dialect/Train/Pool.h"

#include "Orders.h"
#include "Points.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {
namespace {

struct Window {
  /// The position of each tap in its plane, or `kOutside`.
  Offsets taps;
  /// What an average divides by.
  int64_t divisor;
};

/// The pooled dimensions, of which a tensor has any number of planes.
struct Pool {
  int64_t planes, positions;
  std::vector<Window> windows;
};

} // namespace

/// `getWindow` takes the pooled sizes of `x`, those of `y`, and a point of
/// them.
static Pool listWindows(Sizes x, Sizes y, size_t rank,
                        function_ref<Window(Sizes, Sizes, Point)> getWindow) {
  Pool pool{
      countElements(x.drop_back(rank)), countElements(x.take_back(rank)), {}};
  for (const Point &o : listPoints(y.take_back(rank)))
    pool.windows.push_back(getWindow(x.take_back(rank), y.take_back(rank), o));
  return pool;
}

template <typename Op>
static Pool listFixedWindows(Op op, Sizes x, Sizes y) {
  auto getWindow = [&](Sizes inputs, Sizes, const Point &o) {
    Window window{{}, 0};
    for (const Point &k : listPoints(op.getWindow())) {
      Point i;
      bool isInPadded = true;
      for (size_t axis : llvm::seq(k.size())) {
        int64_t step = k[axis], padding = op.getPadding()[axis];
        if constexpr (requires { op.getDilations(); })
          step *= op.getDilations()[axis];
        i.push_back(o[axis] * op.getStrides()[axis] + step - padding);
        isInPadded &= i.back() < inputs[axis] + padding;
      }
      window.taps.push_back(findOffset(i, inputs));
      if constexpr (requires { op.getCountPadding(); })
        window.divisor +=
            op.getCountPadding() ? isInPadded : window.taps.back() != kOutside;
    }
    if constexpr (requires { op.getDivisor(); })
      window.divisor = op.getDivisor().value_or(window.divisor);
    return window;
  };
  return listWindows(x, y, op.getWindow().size(), getWindow);
}

static Window getAdaptiveWindow(Sizes inputs, Sizes outputs, const Point &o) {
  Point first, lengths;
  for (auto [at, from, to] : llvm::zip_equal(o, inputs, outputs)) {
    first.push_back(at * from / to);
    lengths.push_back(llvm::divideCeilSigned((at + 1) * from, to) -
                      first.back());
  }
  Window window{{}, countElements(lengths)};
  for (Point i : listPoints(lengths)) {
    for (auto [coordinate, start] : llvm::zip_equal(i, first))
      coordinate += start;
    window.taps.push_back(findOffset(i, inputs));
  }
  return window;
}

/// `y` is the forward op's result, or its gradient.
template <typename Op, typename T>
static Pool describe(Op op, Working<T> working, Value y) {
  Sizes from = working.sizes(op.getInput()), to = working.sizes(y);
  if constexpr (requires { op.getWindow(); })
    return listFixedWindows(op, from, to);
  else if constexpr (requires { op.getRank(); })
    return listWindows(from, to, op.getRank(), getAdaptiveWindow);
  else
    return listWindows(from, to, op.getSizes().size(), getAdaptiveWindow);
}

template <typename Op, typename T>
static void evaluateMax(Op op, Working<T> working) {
  Pool pool = describe(op, working, op.getResult());
  std::vector<T> x = working.read(op.getInput()), y;
  std::vector<int64_t> indices;
  for (int64_t plane : llvm::seq(pool.planes)) {
    for (const Window &window : pool.windows) {
      T &best = y.emplace_back(-kInfinity<T>);
      int64_t &index = indices.emplace_back(-1);
      for (int64_t tap : window.taps) {
        if (tap == kOutside)
          continue;
        T element = x[plane * pool.positions + tap];
        if (index < 0 || element > best || std::isnan(element)) {
          best = element;
          index = tap;
        }
      }
    }
  }
  working.write(op.getResult(), y);
  Tensor &tensor = working.frame[op.getIndices()];
  tensor.bytes = encode(indices, tensor.elementType);
}

template <typename Op, typename T>
static void evaluateAverage(Op op, Working<T> working) {
  Pool pool = describe(op, working, op);
  std::vector<T> x = working.read(op.getInput()), y;
  for (int64_t plane : llvm::seq(pool.planes)) {
    for (const Window &window : pool.windows) {
      std::vector<T> terms;
      for (int64_t tap : window.taps)
        terms.push_back(tap == kOutside ? 0 : x[plane * pool.positions + tap]);
      y.push_back(sum(terms) / static_cast<T>(window.divisor));
    }
  }
  working.write(op, y);
}

template <typename Op, typename T>
static void evaluateBackward(Op op, Working<T> working) {
  constexpr bool kIsMax = requires { op.getIndices(); };
  Pool pool = describe(op, working, op.getGradient());
  std::vector<T> dy = working.read(op.getGradient()), dx = working.read(op);
  std::vector<int64_t> indices;
  if constexpr (kIsMax)
    indices = decode<int64_t>(working.frame[op.getIndices()]);
  for (auto [offset, gradient] : llvm::enumerate(dy)) {
    const Window &window = pool.windows[offset % pool.windows.size()];
    int64_t plane = offset / pool.windows.size();
    for (int64_t tap : window.taps)
      if (tap != kOutside && (!kIsMax || tap == indices[offset]))
        dx[plane * pool.positions + tap] +=
            kIsMax ? gradient : gradient / static_cast<T>(window.divisor);
  }
  working.write(op, dx);
}

void addPoolOps(Semantics &semantics) {
  semantics.addFloating<MaxPoolOp, AdaptiveMaxPoolOp>(
      [](auto op, auto working) { evaluateMax(op, working); });
  semantics.addFloating<AveragePoolOp, AdaptiveAveragePoolOp>(
      [](auto op, auto working) { evaluateAverage(op, working); });
  semantics.addFloating<MaxPoolBackwardOp, AdaptiveMaxPoolBackwardOp,
                        AveragePoolBackwardOp, AdaptiveAveragePoolBackwardOp>(
      [](auto op, auto working) { evaluateBackward(op, working); });
}

} // namespace halfulp::reference
