// Each result lists its terms one by one, as the ops' descriptions do. Results
// that multiply the same weights are the rows of one matrix.

#include "halfulp/Dialect/Train/Conv.h"

#include "Orders.h"
#include "Points.h"
#include "Semantics.h"
#include "halfulp/Support/Order.h"

#include <map>
#include <numeric>

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {
namespace {

/// A tensor as `[outer, channels, positions]`: a batch of images, or a weight.
template <typename T>
struct Planes {
  Planes(Working<T> working, Value value, size_t rank)
      : type(getElementTypeOrSelf(value)), numbers(working.read(value)),
        sizes(working.sizes(value).take_back(rank)),
        outer(countElements(working.sizes(value).drop_back(rank + 1))),
        channels(working.sizes(value).drop_back(rank).back()),
        positions(countElements(sizes)) {}

  T &operator()(int64_t index, int64_t channel, int64_t position) {
    return numbers[(index * channels + channel) * positions + position];
  }
  T orZero(int64_t index, int64_t channel, int64_t position) {
    return position == kOutside ? 0 : (*this)(index, channel, position);
  }

  Type type;
  std::vector<T> numbers;
  Sizes sizes;
  int64_t outer, channels, positions;
};

/// A position of a result, and the position of the image that each tap reads.
struct Window {
  int64_t position;
  Offsets sources;
};

/// The three products of `op`. Where it is transposed, `x` is its result.
template <typename Op, typename T>
class Products {
public:
  Products(Op op, Working<T> working)
      : op(op), w(working, op.getWeight(), op.getStrides().size()),
        taps(listPoints(w.sizes)), groups(op.getGroups()),
        filters(w.outer / groups), isDepthwise(groups > 1 && w.channels == 1) {}

  void correlate(Planes<T> &x, Planes<T> &y, ContractionRole role) {
    Offsets all(w.positions);
    std::iota(all.begin(), all.end(), 0);
    slide(x, y, all, listWindows(x, y), role,
          [&](int64_t group, int64_t c, int64_t f, int64_t tap) {
            return w(group * filters + f, c, tap);
          });
  }

  void spread(Planes<T> &y, Planes<T> &x, ContractionRole role) {
    std::map<Offsets, std::vector<Window>> byTaps;
    for (auto [position, i] : llvm::enumerate(listPoints(x.sizes))) {
      Offsets reaching, sources;
      for (int64_t tap : llvm::reverse(llvm::seq(w.positions))) {
        if (std::optional<Point> o = findWindow(i, taps[tap])) {
          reaching.push_back(tap);
          sources.push_back(findOffset(*o, y.sizes));
        }
      }
      byTaps[reaching].push_back({static_cast<int64_t>(position), sources});
    }
    for (const auto &[reaching, windows] : byTaps)
      slide(y, x, reaching, windows, role,
            [&](int64_t group, int64_t f, int64_t c, int64_t tap) {
              return w(group * filters + f, c, tap);
            });
  }

  std::vector<T> findWeightGradient(Planes<T> &x, Planes<T> &y) {
    std::vector<Window> windows = listWindows(x, y);
    int64_t terms = x.outer * y.positions, columns = w.channels * w.positions;
    std::vector<T> dw;
    for (int64_t group : llvm::seq(groups)) {
      std::vector<T> a, b;
      for (int64_t n : llvm::seq(x.outer)) {
        for (const Window &window : windows) {
          for (int64_t f : llvm::seq(filters))
            a.push_back(y(n, group * filters + f, window.position));
          for (int64_t c : llvm::seq(w.channels))
            for (int64_t source : window.sources)
              b.push_back(x.orZero(n, group * w.channels + c, source));
        }
      }
      llvm::append_range(
          dw, contract(op, ContractionRole::WeightGradient,
                       getMatrix(y.type, a, terms, filters).transposed(),
                       getMatrix(x.type, b, terms, columns)));
    }
    return dw;
  }

private:
  std::vector<Window> listWindows(const Planes<T> &x, const Planes<T> &y) {
    std::vector<Window> windows;
    for (auto [position, o] : llvm::enumerate(listPoints(y.sizes))) {
      Offsets sources;
      for (const Point &k : taps) {
        Point i;
        for (size_t axis : llvm::seq(k.size()))
          i.push_back(o[axis] * op.getStrides()[axis] +
                      k[axis] * op.getDilations()[axis] -
                      op.getPadding()[axis]);
        sources.push_back(findOffset(i, x.sizes));
      }
      windows.push_back({static_cast<int64_t>(position), sources});
    }
    return windows;
  }

  /// Where the window would be whose tap `k` is at `i`.
  std::optional<Point> findWindow(const Point &i, const Point &k) {
    Point o;
    for (size_t axis : llvm::seq(k.size())) {
      int64_t start =
          i[axis] + op.getPadding()[axis] - k[axis] * op.getDilations()[axis];
      if (start % op.getStrides()[axis] != 0)
        return std::nullopt;
      o.push_back(start / op.getStrides()[axis]);
    }
    return o;
  }

  /// Sets `to` at `windows`. `weight` takes a group, a channel of `from` and
  /// one of `to` in that group, and one of `used`.
  void slide(Planes<T> &from, Planes<T> &to, const Offsets &used,
             const std::vector<Window> &windows, ContractionRole role,
             function_ref<T(int64_t, int64_t, int64_t, int64_t)> weight) {
    int64_t channels = from.channels / groups, columns = to.channels / groups;
    int64_t padded = llvm::alignTo(channels, getBlock(from.type));
    int64_t rows = windows.size(), terms = used.size() * padded;
    for (int64_t group : llvm::seq(groups)) {
      std::vector<T> b;
      for (int64_t tap : used)
        for (int64_t c : llvm::seq(padded))
          for (int64_t column : llvm::seq(columns))
            b.push_back(c < channels ? weight(group, c, column, tap) : 0);

      for (int64_t n : llvm::seq(from.outer)) {
        std::vector<T> a;
        for (const Window &window : windows)
          for (int64_t source : window.sources)
            for (int64_t c : llvm::seq(padded))
              a.push_back(from.orZero(n, group * channels + c,
                                      c < channels ? source : kOutside));
        std::vector<T> product =
            contract(op, role, getMatrix(from.type, a, rows, terms),
                     getMatrix(w.type, b, terms, columns));
        for (auto [row, window] : llvm::enumerate(windows))
          for (int64_t column : llvm::seq(columns))
            to(n, group * columns + column, window.position) =
                product[row * columns + column];
      }
    }
  }

  int64_t getBlock(Type image) {
    unsigned bits =
        std::min(image.getIntOrFloatBitWidth(), w.type.getIntOrFloatBitWidth());
    return isDepthwise
               ? 1
               : getChannelBlock(TargetAttr::lookup(op).getChip(), bits / 8);
  }

  /// No matrix unit takes wide factors, so those meet in FMAs.
  Matrix<T> getMatrix(Type type, const std::vector<T> &numbers, int64_t rows,
                      int64_t columns) {
    return {isDepthwise ? getWorkingType(type) : type, numbers, rows, columns};
  }

  Op op;
  Planes<T> w;
  std::vector<Point> taps;
  int64_t groups, filters;
  bool isDepthwise;
};

} // namespace

template <typename T>
static void evaluate(ConvOp op, Working<T> working) {
  size_t rank = op.getStrides().size();
  Products products(op, working);
  Planes x(working, op.getInput(), rank), y(working, op, rank);
  if (op.getTransposed())
    products.spread(x, y, ContractionRole::Forward);
  else
    products.correlate(x, y, ContractionRole::Forward);

  if (op.getBias()) {
    std::vector<T> bias = working.read(op.getBias());
    for (auto [offset, element] : llvm::enumerate(y.numbers))
      element += bias[offset / y.positions % y.channels];
  }
  working.write(op, y.numbers);
}

template <typename T>
static void evaluate(ConvBackwardOp op, Working<T> working) {
  size_t rank = op.getStrides().size();
  Products products(op, working);
  Planes dy(working, op.getGradient(), rank);
  if (Value result = op.getInputGradient(); isUsed(result)) {
    Planes dx(working, result, rank);
    if (op.getTransposed())
      products.correlate(dy, dx, ContractionRole::InputGradient);
    else
      products.spread(dy, dx, ContractionRole::InputGradient);
    working.write(result, dx.numbers);
  }
  if (Value result = op.getWeightGradient(); isUsed(result)) {
    Planes x(working, op.getInput(), rank);
    working.write(result, op.getTransposed()
                              ? products.findWeightGradient(dy, x)
                              : products.findWeightGradient(x, dy));
  }
  if (Value result = op.getBiasGradient(); isUsed(result)) {
    Lines channels({dy.outer, dy.channels, dy.positions}, {0, 2});
    working.write(result, channels.reduce(dy.numbers, sum<T>));
  }
}

void addConvOps(Semantics &semantics) {
  semantics.addFloating<ConvOp, ConvBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
