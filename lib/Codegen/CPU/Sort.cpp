// A stable sort of each row, in a thread's scratch memory. In a short row each
// key counts the keys that go before it. A longer one takes a radix sort from
// the lowest byte up, over as many bytes as its range of keys has.

#include "Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

/// Up to here, comparing all pairs costs less than a few passes over 256 bins.
static constexpr int64_t kShortRow = 48;
static constexpr int64_t kDigitBits = 8, kBins = 1 << kDigitBits;
/// About how many times more a key costs than an element of other kernels.
static constexpr int64_t kCostOfKey = 8;

namespace {
class Sort {
public:
  Sort(KernelScope &scope, Integer /*threads*/, const Machine &machine,
       ordered::SortOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        word(builder.getI64Type()), length(scope.getSizes(op)[1]),
        width(length.isSameAs(1) ? 1 : machine.getWidth(word)),
        half(roundUp(length, width)) {
    Integer rows = scope.getSizes(op)[0];
    tiling = Tiling(rows, 1,
                    divideUp(kElementsPerItem / kCostOfKey, max(length, 1)), 1);
    items = tiling.getCount();
    keysOffset = scratch.reserve(word, half * 2);
    positionsOffset = scratch.reserve(word, half * 2);
    binsOffset = scratch.reserve(word, kBins);
  }

  void emit(const Task &task) {
    keys = task.getScratch(keysOffset);
    positions = task.getScratch(positionsOffset);
    bins = task.getScratch(binsOffset);
    Range rows = tiling.getTile(task.item).first;
    builder.loop(rows.first, rows.end(), 1, [&](Integer row) {
      readKeys(row);
      Integer sorted = sort();
      builder.vectorLoop(length, width, [&](Integer column, Value mask) {
        Elements(scope, width, mask)
            .finish(op, builder.load(word, positions, sorted + column, width),
                    {row, Coordinate::consecutive(column, width)});
      });
    });
  }

  Integer items;
  Scratch scratch;

private:
  using Values = KernelBuilder::Values;

  Integer load(Value buffer, Integer offset) {
    return {builder, builder.load(word, buffer, offset)};
  }
  void store(Integer value, Value buffer, Integer offset) {
    builder.store(builder.get(value), buffer, offset);
  }

  void readKeys(Integer row) {
    builder.vectorLoop(length, width, [&](Integer column, Value mask) {
      Value lanes = Elements(scope, width, mask)
                        .read(op.getKeys(),
                              {row, Coordinate::consecutive(column, width)});
      if (getElementTypeOrSelf(lanes) != word)
        lanes = arith::ExtSIOp::create(
            builder, codegen::getLanesType(word, width), lanes);
      builder.store(lanes, keys, column);
      builder.store(builder.sequence(column, width), positions, column);
    });
  }

  /// Returns the offset in `positions` at which the result stands.
  Integer sort() {
    if (std::optional<int64_t> known = length.getConstant())
      return *known <= kShortRow ? sortByRanks() : sortByDigits();
    return {builder, builder.choose(
                         builder.less(kShortRow, length),
                         [&] { return builder.get(sortByDigits()); },
                         [&] { return builder.get(sortByRanks()); })};
  }

  Integer sortByRanks() {
    auto isLess = [&](Value lhs, Value rhs) -> Value {
      return arith::CmpIOp::create(builder, arith::CmpIPredicate::slt,
                                   builder.splat(lhs, width),
                                   builder.splat(rhs, width));
    };
    builder.loop(0, half, width, [&](Integer first) {
      Value own = builder.load(word, keys, first, width);
      Value places = builder.sequence(first, width);
      auto count = [&](Integer place, ValueRange ranks) -> Values {
        Value other = builder.load(word, keys, place);
        Value isBelow = isLess(other, own);
        Value isAtMost = builder.negate(isLess(own, other));
        Value goesBefore = builder.either(
            isBelow,
            builder.both(isAtMost, isLess(builder.get(place), places)));
        Value one = arith::ExtUIOp::create(builder, own.getType(), goesBefore);
        return {arith::AddIOp::create(builder, ranks[0], one)};
      };
      Value zero = builder.constant(word, 0, width);
      builder.store(builder.loop(0, length, 1, zero, count)[0], keys,
                    half + first);
    });
    builder.loop(0, length, 1, [&](Integer place) {
      store(place, positions, load(keys, half + place));
    });
    return 0;
  }

  Integer sortByDigits() {
    Value first = builder.load(word, keys, 0);
    Values bounds =
        builder.loop(1, length, 1, {first, first},
                     [&](Integer place, ValueRange before) -> Values {
                       Value key = builder.load(word, keys, place);
                       return {arith::MinSIOp::create(builder, before[0], key),
                               arith::MaxSIOp::create(builder, before[1], key)};
                     });
    // A key's distance from the least is unsigned, and so may wrap.
    auto getDistance = [&](Value key) {
      return Integer(builder, arith::SubIOp::create(builder, key, bounds[0]));
    };
    Integer passes = divideUp(countBits(getDistance(bounds[1])), kDigitBits);
    builder.loop(0, passes, 1, [&](Integer pass) {
      Integer from = pass % 2 * half;
      distribute(from, half - from, [&](Value key) {
        return (getDistance(key) >> (pass * kDigitBits)) & (kBins - 1);
      });
    });
    return passes % 2 * half;
  }

  /// Moves keys and positions to the other half, in the order of one digit.
  void distribute(Integer from, Integer to,
                  function_ref<Integer(Value)> getDigit) {
    auto claimPlace = [&](Value key) {
      Integer digit = getDigit(key), place = load(bins, digit);
      store(place + 1, bins, digit);
      return place;
    };
    builder.loop(0, kBins, width, [&](Integer bin) {
      builder.store(builder.constant(word, 0, width), bins, bin);
    });
    builder.loop(from, from + length, 1, [&](Integer source) {
      claimPlace(builder.load(word, keys, source));
    });
    builder.loop(0, kBins, 1, builder.get(to),
                 [&](Integer bin, ValueRange start) -> Values {
                   Integer count = load(bins, bin);
                   builder.store(start[0], bins, bin);
                   return {builder.get(Integer(builder, start[0]) + count)};
                 });
    builder.loop(from, from + length, 1, [&](Integer source) {
      Value key = builder.load(word, keys, source);
      Integer place = claimPlace(key);
      builder.store(key, keys, place);
      store(load(positions, source), positions, place);
    });
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::SortOp op;
  Type word;
  Integer length;
  int64_t width;
  /// `keys` and `positions` each have two halves of this many words.
  Integer half;
  Tiling tiling;
  Integer keysOffset, positionsOffset, binsOffset;
  Value keys, positions, bins;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::SortOp op) {
  return launch<Sort>(launcher, machine, op);
}

} // namespace halfulp::cpu
