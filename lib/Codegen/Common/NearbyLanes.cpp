#include "NearbyLanes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::codegen {

/// Loading more than this many elements for each lane is no faster.
static constexpr int64_t kMostPerLane = 4;

namespace {

/// Lane `i` is `base + distances[i]`, if the scalar `holds` is null or true.
/// Distances fit in 32 bits, so arithmetic on two cannot overflow.
struct Pattern {
  Integer base;
  SmallVector<int64_t> distances;
  Value holds;

  int64_t getLeast() const { return *llvm::min_element(distances); }
  int64_t getGreatest() const { return *llvm::max_element(distances); }
  bool isUniform() const { return llvm::all_equal(distances); }
  std::optional<int64_t> getConstant() const {
    return base.isSameAs(0) && isUniform() ? std::optional(distances.front())
                                           : std::nullopt;
  }
};

/// Follows a vector of i64 back through its arithmetic.
class Matcher {
public:
  explicit Matcher(KernelBuilder &builder) : builder(builder) {}

  std::optional<Pattern> match(Value lanes);
  /// A scalar that is true only if all lanes of `condition` are. Null stays so.
  Value testAll(Value condition);

private:
  std::optional<Pattern> matchStep(Value lanes);
  Value testEnds(arith::CmpIOp comparison);
  std::optional<Pattern> combine(Operation *op, Pattern lhs,
                                 const Pattern &rhs);
  Pattern divide(Pattern dividend, int64_t divisor);

  KernelBuilder &builder;
  DenseMap<Value, std::optional<Pattern>> patterns;
  DenseMap<Value, Value> tests;
};

} // namespace

std::optional<Pattern> Matcher::match(Value lanes) {
  if (auto known = patterns.find(lanes); known != patterns.end())
    return known->second;
  std::optional<Pattern> pattern = matchStep(lanes);
  if (pattern && !llvm::all_of(pattern->distances, llvm::isInt<32>))
    pattern.reset();
  return patterns[lanes] = pattern;
}

Value Matcher::testAll(Value condition) {
  if (!condition)
    return {};
  if (Value known = tests.lookup(condition))
    return known;
  Value test;
  if (auto splat = condition.getDefiningOp<vector::BroadcastOp>()) {
    test = testAll(splat.getSource());
  } else if (auto both = condition.getDefiningOp<arith::AndIOp>()) {
    test = testAll(both.getLhs());
    test = builder.both(test, testAll(both.getRhs()));
  } else if (auto any = condition.getDefiningOp<vector::ReductionOp>();
             any && any.getKind() == vector::CombiningKind::OR) {
    test = testAll(any.getVector());
  } else if (getWidth(condition) == 1) {
    test = condition;
  } else if (auto comparison = condition.getDefiningOp<arith::CmpIOp>()) {
    test = testEnds(comparison);
  }
  if (!test)
    test = builder.negate(builder.any(builder.negate(condition)));
  return tests[condition] = test;
}

/// A bound that holds for the least and the greatest lane holds between them.
/// Null if `comparison` is not of that kind.
Value Matcher::testEnds(arith::CmpIOp comparison) {
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = comparison.getPredicate();
  if (!llvm::is_contained({slt, sge, ult}, predicate) ||
      !getElementTypeOrSelf(comparison.getLhs()).isInteger(64))
    return {};
  std::optional<Pattern> lanes = match(comparison.getLhs());
  std::optional<Pattern> bound = match(comparison.getRhs());
  if (!lanes || !bound || !bound->isUniform())
    return {};
  Integer least = lanes->base + lanes->getLeast();
  Integer greatest = lanes->base + lanes->getGreatest();
  Integer limit = bound->base + bound->getLeast();
  Value test = predicate == sge ? builder.negate(builder.less(least, limit))
                                : builder.less(greatest, limit);
  if (predicate == ult)
    test = builder.both(test, builder.less(-1, least));
  test = builder.both(test, builder.negate(builder.less(greatest, least)));
  return builder.both(test, builder.both(lanes->holds, bound->holds));
}

std::optional<Pattern> Matcher::matchStep(Value lanes) {
  int64_t width = getWidth(lanes);
  if (DenseIntElementsAttr constant; matchPattern(lanes, m_Constant(&constant)))
    return Pattern{0, llvm::to_vector(constant.getValues<int64_t>()), {}};
  if (auto splat = lanes.getDefiningOp<vector::BroadcastOp>())
    lanes = splat.getSource();
  if (APInt constant; matchPattern(lanes, m_ConstantInt(&constant)))
    return Pattern{0, SmallVector<int64_t>(width, constant.getSExtValue()), {}};
  if (getWidth(lanes) == 1)
    return Pattern{{builder, lanes}, SmallVector<int64_t>(width), {}};

  // A coordinate is made safe by selecting another where it is out of range.
  if (auto select = lanes.getDefiningOp<arith::SelectOp>()) {
    std::optional<Pattern> pattern = match(select.getTrueValue());
    if (pattern)
      pattern->holds =
          builder.both(pattern->holds, testAll(select.getCondition()));
    return pattern;
  }
  Operation *op = lanes.getDefiningOp();
  if (!isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp,
                       arith::DivSIOp>(op))
    return std::nullopt;
  std::optional<Pattern> lhs = match(op->getOperand(0));
  std::optional<Pattern> rhs = lhs ? match(op->getOperand(1)) : std::nullopt;
  if (!lhs || !rhs)
    return std::nullopt;
  lhs->holds = builder.both(lhs->holds, rhs->holds);
  return combine(op, *lhs, *rhs);
}

std::optional<Pattern> Matcher::combine(Operation *op, Pattern lhs,
                                        const Pattern &rhs) {
  if (isa<arith::AddIOp, arith::SubIOp>(op)) {
    int64_t sign = isa<arith::AddIOp>(op) ? 1 : -1;
    lhs.base = lhs.base + rhs.base * sign;
    for (auto [left, right] : llvm::zip_equal(lhs.distances, rhs.distances))
      left += right * sign;
    return lhs;
  }
  std::optional<int64_t> constant = rhs.getConstant();
  if (!constant) {
    if (!isa<arith::MulIOp>(op) || !lhs.isUniform() || !rhs.isUniform())
      return std::nullopt;
    lhs.base = (lhs.base + lhs.distances[0]) * (rhs.base + rhs.distances[0]);
    llvm::fill(lhs.distances, 0);
    return lhs;
  }
  if (isa<arith::DivSIOp>(op))
    return *constant > 0 ? std::optional(divide(lhs, *constant)) : std::nullopt;
  lhs.base = lhs.base * *constant;
  for (int64_t &distance : lhs.distances)
    distance *= *constant;
  return lhs;
}

/// Holds where the base is a multiple of `divisor`, and nothing is negative.
Pattern Matcher::divide(Pattern dividend, int64_t divisor) {
  int64_t least = std::min<int64_t>(dividend.getLeast(), 0);
  Value fits = builder.both(builder.equal(dividend.base % divisor, 0),
                            builder.less(-least - 1, dividend.base));
  for (int64_t &distance : dividend.distances)
    distance = llvm::divideFloorSigned(distance, divisor);
  return {dividend.base / divisor, dividend.distances,
          builder.both(dividend.holds, fits)};
}

/// Two loads cover the lanes' span from its two ends. They read nothing outside
/// it, so all that they read is in the same buffer.
static Value loadSpan(KernelBuilder &builder, Type element, Value pointer,
                      const Pattern &pattern, int64_t least, int64_t span) {
  auto length = static_cast<int64_t>(llvm::bit_floor<uint64_t>(span));
  auto loadFrom = [&](int64_t start) {
    return builder.toBits(
        builder.load(element, pointer, pattern.base + (least + start), length));
  };
  Value first = loadFrom(0);
  Value last = length == span ? first : loadFrom(span - length);
  SmallVector<int64_t> picks;
  for (int64_t distance : pattern.distances) {
    int64_t place = distance - least;
    picks.push_back(place < length ? place : place + 2 * length - span);
  }
  return vector::ShuffleOp::create(builder, first, last, picks);
}

Value gatherNearby(KernelBuilder &builder, Type element, Value pointer,
                   Value offsets, Value mask) {
  auto gather = [&] { return builder.gather(element, pointer, offsets, mask); };
  Matcher matcher(builder);
  std::optional<Pattern> pattern =
      builder.hasScalarLanes() ? std::nullopt : matcher.match(offsets);
  if (!pattern)
    return gather();
  int64_t width = getWidth(offsets);
  int64_t least = pattern->getLeast();
  int64_t span = pattern->getGreatest() - least + 1;
  if (span == 1 || span > kMostPerLane * width)
    return gather();

  auto load = [&] {
    return loadSpan(builder, element, pointer, *pattern, least, span);
  };
  Value holds = builder.both(pattern->holds, matcher.testAll(mask));
  if (!holds)
    return builder.fromBits(load(), element);
  Value bits =
      builder.choose(holds, load, [&] { return builder.toBits(gather()); });
  return builder.fromBits(bits, element);
}

} // namespace halfulp::codegen
