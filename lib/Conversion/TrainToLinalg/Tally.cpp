#include "Tally.h"

#include "../Lookup.h"
#include "halfulp/Dialect/Train/Probe.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;
using train::Measurement;

static constexpr int64_t kFractionBits = 52, kBias = 1023;

static Scalar isFinite(Scalar x) { return abs(x) < kInfinity; }

static Scalar bitcast(Scalar x, Type type) {
  return {x.getBuilder(),
          arith::BitcastOp::create(x.getBuilder(), type, x.getValue())};
}

/// The exponent field of an f64 that is not negative.
static Scalar getBiasedExponent(Scalar x) {
  Scalar bits = bitcast(x, x.getBuilder().getI64Type());
  return bits.apply<arith::ShRUIOp>(bits.like(kFractionBits));
}

namespace {
/// One element of a tally, in f64. Padding is an exact zero.
class Element {
public:
  Element(const Tally &tally, Point &at)
      : tally(tally), q(at(tally.values)), x(at(tally.exact)), y(q),
        smallestNormal(
            APFloat::getSmallestNormalized(tally.format).convertToDouble()),
        epsilon(std::ldexp(2.0, -static_cast<int>(APFloat::semanticsPrecision(
                                    tally.format)))) {
    if (tally.isMask)
      x = select(y == -kInfinity, y, x);
    if (!tally.scales)
      return;
    Scalar u = at(tally.scales);
    isTerm = at.exact(tally.isTerm);
    y = select(*isTerm, q * u, 0);
    unit = select((u != 0) & isFinite(u), u, 1);
  }

  Scalar getSquaredError() const { return square(y - x); }
  Scalar getSquaredNorm() const { return square(x); }
  Scalar getLargest() const { return select(isFinite(x), abs(x), 0); }

  Scalar getUlps() const {
    Scalar exponent = getBiasedExponent(scale(x));
    Scalar power =
        bitcast(exponent.apply<arith::ShLIOp>(exponent.like(kFractionBits)),
                x.getType());
    return ifCompared(scale(y - x) /
                      (maximum(power, smallestNormal) * epsilon));
  }

  Scalar overflows() const {
    Scalar isLost = isFinite(y) ^ 1;
    if (unit) {
      double largest = APFloat::getLargest(tally.format).convertToDouble();
      double limit = largest + std::ldexp(epsilon, std::ilogb(largest) - 1);
      isLost = isLost | ((y != 0) & (scale(x) > limit));
    }
    return isFinite(x) & isLost;
  }

  Scalar flushes() const { return (y == 0) & (x != 0) & isFinite(x); }
  Scalar isSubnormal() const { return (q != 0) & (abs(q) < smallestNormal); }

  /// The count in the result that this adds to, or -1.
  Scalar getPlace() const {
    Scalar exponent = minimum(maximum(getBiasedExponent(scale(x)) - kBias,
                                      Measurement::kLeastExponent),
                              Measurement::kGreatestExponent);
    Scalar bin =
        exponent + (Measurement::kHistogram - Measurement::kLeastExponent);
    Scalar place = select(isFinite(x), select(x == 0, Measurement::kZeros, bin),
                          Measurement::kNonFinite);
    return isTerm ? select(*isTerm, place, -1) : place;
  }

private:
  Scalar ifCompared(Scalar term) const {
    return select(isFinite(x) & isFinite(y), term, 0);
  }
  Scalar square(Scalar term) const { return ifCompared(term * term); }
  /// A magnitude in the units of the format.
  Scalar scale(Scalar number) const {
    return abs(unit ? number / *unit : number);
  }

  const Tally &tally;
  Scalar q, x, y;
  std::optional<Scalar> unit, isTerm;
  double smallestNormal, epsilon;
};

struct Total {
  int64_t place;
  Combiner combiner;
  Scalar (Element::*getTerm)() const;
};
} // namespace

static constexpr Total kTotals[] = {
    {Measurement::kSquaredError, Combiner::Add, &Element::getSquaredError},
    {Measurement::kSquaredNorm, Combiner::Add, &Element::getSquaredNorm},
    {Measurement::kUlps, Combiner::Max, &Element::getUlps},
    {Measurement::kLargest, Combiner::Max, &Element::getLargest},
    {Measurement::kOverflowed, Combiner::Add, &Element::overflows},
    {Measurement::kFlushed, Combiner::Add, &Element::flushes},
    {Measurement::kSubnormal, Combiner::Add, &Element::isSubnormal}};

Value Tally::build(TensorBuilder &builder) const {
  Type f64 = builder.getF64Type();
  if (isEmpty(builder.shapeOf(values)))
    return builder.zeros({Measurement::kSize}, f64);

  // As vectors the tensors are read from memory, by kernels that do not depend
  // on what made them. So most measurements share theirs.
  Tally flat = *this;
  for (Value *tensor : {&flat.values, &flat.exact, &flat.scales, &flat.isTerm})
    if (*tensor)
      *tensor = builder.flatten(*tensor, 0, builder.shapeOf(*tensor).size());
  Extent count = builder.shapeOf(flat.values)[0];

  Values totals = llvm::map_to_vector(kTotals, [&](const Total &total) {
    Value terms = builder.generate(count, f64, [&](Point &at) {
      return (Element(flat, at).*total.getTerm)().to(f64);
    });
    return builder.reduce(total.combiner, terms, 0);
  });
  Value start = builder.generate({Measurement::kSize, 1}, f64, [&](Point &at) {
    Scalar number = at.constant(0);
    for (auto [total, tensor] : llvm::zip_equal(kTotals, totals))
      number = select(at.coordinate(0) == total.place, at(tensor), number);
    // The maximum of no terms is -inf.
    return maximum(number, 0);
  });
  Value places = builder.generate(
      count, f64, [&](Point &at) { return Element(flat, at).getPlace(); });
  Value ones = builder.fill({count, 1}, builder.getF64FloatAttr(1));
  return builder.reshape(
      scatter(builder, Combiner::Add, places, ones, Measurement::kSize, start),
      {Measurement::kSize});
}

} // namespace halfulp::conversion
