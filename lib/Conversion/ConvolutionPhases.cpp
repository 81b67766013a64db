// The input's gradient, with no term for a tap that the stride skips.
//
// Take one dimension. Window `o` has tap `k` at `t = i + before` if
// `t = o * stride + k * dilation`. Nothing reaches a `t` that is no multiple of
// the two's greatest common divisor, so divide by that: `t = o * s + k * d`,
// with `s` and `d` coprime. Then `t` fixes `k mod s`, its *phase* `p`, and with
// `row = (t + (s - p) * d) / s`, which is never negative:
//
//   dx[t] = sum over j of dy[row - (j + 1) * d] * w[p + j * s]
//
// For each phase that is a convolution of `dy` with stride 1. Phases with
// equally many taps read the same windows, so they are columns of one product,
// and there are at most two such *families* of phases.

#include "ConvolutionLayout.h"
#include "Size.h"

#include <numeric>

using namespace mlir;

namespace halfulp::conversion {
namespace {

/// Adjacent phases with equally many taps, and the rows that they need.
struct Family {
  Size firstPhase, phases, taps, firstRow, rows;
};

/// A position of the input, in the terms of its dimension's phases.
struct Place {
  Scalar isReached, phase, row;
};

/// The phases of one dimension.
class Phases {
public:
  Phases(const Convolution &convolution, size_t dimension);

  /// The windows of the padded `dy` that `family` reads.
  Sweep getSweep(const Family &family) const {
    return {getFirstRead(family) + before, family.rows, family.taps, 1, d};
  }
  /// The kernel's tap that meets tap `tap` of such a window.
  Scalar getKernelTap(const Family &family, Scalar phase, Scalar tap) const {
    return (family.firstPhase + (family.taps - 1) * s).scalar() + phase -
           tap * s;
  }
  Place locate(Scalar position) const;
  /// Whether each position is a row of the only phase.
  bool isTrivial() const { return axis.stride == 1; }

  /// A position belongs to the first of these that has its phase.
  SmallVector<Family, 2> families;
  /// The zeros around `dy`.
  Extent before = 0, after = 0;

private:
  void addFamily(Size firstPhase, Size endPhase, Size taps);
  Size getFirstRead(const Family &family) const {
    return family.firstRow - family.taps * d;
  }

  ConvolutionAxis axis;
  Size positions;
  int64_t common, s, d;
};

/// A family for each dimension.
using Choice = SmallVector<const Family *, 3>;

} // namespace

Phases::Phases(const Convolution &convolution, size_t dimension)
    : axis(convolution.axes[dimension]),
      positions(convolution.builder, convolution.input[2 + dimension]),
      common(std::gcd(axis.stride, axis.dilation)), s(axis.stride / common),
      d(axis.dilation / common) {
  auto size = [&](Extent extent) { return Size(convolution.builder, extent); };
  Size kernel = size(convolution.weight[2 + dimension]);
  Size taps = kernel.divideUp(s);
  Size longPhases = s == 1 ? size(1) : kernel - (taps - 1) * s;
  addFamily(size(0), longPhases, taps);
  // Where it is not known whether a phase is short, the last is taken for one.
  if (!longPhases.is(s) && !taps.is(1))
    addFamily(longPhases.atMost(s - 1), size(s), taps - 1);

  for (const Family &family : families) {
    Size first = getFirstRead(family), span = (family.taps - 1) * d;
    // Without a stride, this does not hang on the image's size.
    Size excess = isTrivial() ? span - axis.after
                              : first + span + family.rows -
                                    convolution.output[2 + dimension];
    before = (size(0) - first).atLeast(before);
    after = excess.atLeast(after);
  }
}

void Phases::addFamily(Size firstPhase, Size endPhase, Size taps) {
  int64_t least = llvm::divideCeilSigned(axis.before, common);
  Size greatest = (positions + (axis.before - 1)) / common;
  Size firstRow = (endPhase * -d + (least + (s + 1) * d)).divideUp(s);
  Size lastRow = (firstPhase * -d + s * d + greatest) / s;
  Size rows = isTrivial() ? positions : (lastRow - firstRow + 1).atLeast(1);
  families.push_back({firstPhase, endPhase - firstPhase, taps, firstRow, rows});
}

/// The `x` below `modulus` for which `x * number` is 1 modulo it, by Euclid.
static int64_t invert(int64_t number, int64_t modulus) {
  int64_t previous = 0, inverse = 1;
  for (int64_t a = modulus, b = number % modulus; b > 1;
       a = std::exchange(b, a % b))
    previous = std::exchange(inverse, previous - a / b * inverse);
  return llvm::mod(inverse, modulus);
}

Place Phases::locate(Scalar position) const {
  Scalar shifted = position + axis.before, t = shifted / common;
  Scalar phase = t % s * invert(d, s) % s;
  return {shifted % common == 0, phase, (t + (s - phase) * d) / s};
}

static SmallVector<Choice> listChoices(ArrayRef<Phases> dimensions) {
  SmallVector<Choice> choices = {{}};
  for (const Phases &phases : dimensions)
    for (const Choice &choice : std::exchange(choices, {}))
      for (const Family &family : phases.families)
        choices.push_back(concatenate<Choice>({choice, {&family}}));
  return choices;
}

static Shape collect(const Choice &choice, Size Family::*member) {
  return llvm::map_to_vector<4>(
      choice, [&](const Family *family) -> Extent { return family->*member; });
}

/// The taps of `choice`, as the matrix `[(j... f), (p... c)]`.
static Value arrangeWeight(const Convolution &convolution,
                           const ConvolutionLayout &layout,
                           ArrayRef<Phases> dimensions, const Choice &choice,
                           Value w) {
  TensorBuilder &builder = convolution.builder;
  int64_t rank = dimensions.size();
  Extent filters = layout.getFilters();
  auto toMatrix = [&](Value taps) {
    return layout.toMatrix(layout.padChannels(taps, rank), rank + 1);
  };
  if (areAll(getSpatialSizes(convolution.weight), 1))
    return toMatrix(layout.split(
        w, 0, filters,
        concatenate<Dimensions>({getDimensions(2, rank + 2), {0, 1}})));

  int64_t filter = layout.keepsFiltersFirst() ? 0 : rank;
  Shape shape = concatenate<Shape>({collect(choice, &Family::taps),
                                    collect(choice, &Family::phases),
                                    {layout.getChannels()}});
  shape.insert(shape.begin() + filter, filters);
  auto element = [&](Point &at) {
    auto [group, own] = layout.getCoordinates(at);
    SmallVector<Scalar> source = {group * builder.size(filters) + own[filter],
                                  own.back()};
    own.erase(own.begin() + filter);
    for (auto [axis, phases, family] : llvm::enumerate(dimensions, choice))
      source.push_back(
          phases.getKernelTap(*family, own[rank + axis], own[axis]));
    return builder.extract(w, source);
  };
  Value taps = builder.generate(layout.withGroup(shape, convolution.groups),
                                getElementTypeOrSelf(w), element);
  if (layout.keepsFiltersFirst())
    taps = builder.transpose(
        taps, concatenate<Dimensions>({{0},
                                       getDimensions(2, rank + 2),
                                       {1},
                                       getDimensions(rank + 2, 2 * rank + 3)}));
  return toMatrix(taps);
}

/// `[batch, i..., c]`, from a product `[batch, row..., p..., c]` for each
/// choice.
static Value interleave(const Convolution &convolution,
                        const ConvolutionLayout &layout,
                        ArrayRef<Phases> dimensions, ArrayRef<Choice> choices,
                        ValueRange products) {
  Shape shape = dropDimensions(convolution.input, 1);
  shape.push_back(layout.getChannels());
  TensorBuilder &builder = convolution.builder;
  auto element = [&](Point &at) {
    auto [group, own] = layout.getCoordinates(at);
    SmallVector<Place> places;
    for (auto [axis, phases] : llvm::enumerate(dimensions))
      places.push_back(phases.locate(own[1 + axis]));

    Scalar dx = at.constant(0);
    for (size_t index : llvm::reverse(llvm::seq(choices.size()))) {
      Scalar isChosen = makeConstant(builder, builder.getBoolAttr(true));
      SmallVector<Scalar> rows, columns;
      for (auto [place, family] : llvm::zip_equal(places, choices[index])) {
        Scalar column = place.phase - family->firstPhase.scalar();
        Scalar isIn = place.isReached & (column >= 0) &
                      (column < family->phases.scalar());
        rows.push_back(select(isIn, place.row - family->firstRow.scalar(), 0));
        columns.push_back(family->phases.is(1) ? column.like(0)
                                               : select(isIn, column, 0));
        isChosen = isChosen & isIn;
      }
      auto source = concatenate({{own.front()}, rows, columns, {own.back()}});
      dx = select(
          isChosen,
          builder.extract(products[index], layout.withGroup(source, group)),
          dx);
    }
    return dx;
  };
  return builder.generate(layout.withGroup(shape, convolution.groups),
                          convolution.working, element);
}

Value Convolution::spread(Value dy, Value w, ContractionRole role) const {
  if (isEmpty(weight) || isEmpty(input))
    return builder.zeros(input, working);
  ConvolutionLayout layout(*this, dy, w);
  SmallVector<Phases, 3> dimensions;
  Shape before, after;
  for (size_t dimension : llvm::seq(axes.size())) {
    const Phases &phases = dimensions.emplace_back(*this, dimension);
    before.push_back(phases.before);
    after.push_back(phases.after);
  }
  dy = layout.padImage(layout.toChannelsLast(dy, layout.getFilters()), before,
                       after);

  bool isStrided = !llvm::all_of(dimensions, std::mem_fn(&Phases::isTrivial));
  SmallVector<Choice> choices = listChoices(dimensions);
  Values products;
  for (const Choice &choice : choices) {
    SmallVector<Sweep> sweeps;
    for (auto [phases, family] : llvm::zip_equal(dimensions, choice))
      sweeps.push_back(phases.getSweep(*family));
    Value windows = layout.unfold(dy, sweeps);
    Value taps = arrangeWeight(*this, layout, dimensions, choice, w);
    Shape columns = isStrided ? collect(choice, &Family::phases) : Shape();
    columns.push_back(layout.getChannels());
    products.push_back(layout.multiply(
        windows, taps, role,
        concatenate<Shape>({{input[0]}, collect(choice, &Family::rows)}),
        columns));
  }
  Value dx = isStrided
                 ? interleave(*this, layout, dimensions, choices, products)
                 : products.front();
  return builder.withShape(layout.toChannelsFirst(dx), input);
}

} // namespace halfulp::conversion
