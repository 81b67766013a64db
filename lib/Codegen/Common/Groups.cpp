#include "halfulp/Codegen/Common/Groups.h"

#include "Faults.h"
#include "halfulp/Codegen/Common/Elements.h"

using namespace mlir;

namespace halfulp::codegen {

using Values = KernelBuilder::Values;

/// `value`, which is known to be a multiple of `multiple`.
static Integer wrap(KernelBuilder &builder, Value value, Integer multiple = 1) {
  return {builder, value, multiple.getAlignment()};
}

Groups::Groups(KernelScope &scope, ordered::GroupedContractOp op)
    : scope(scope), builder(scope.getBuilder()), op(op),
      sizes(op.getGroupSizes()), count(scope.getSizes(sizes)[0]),
      multiple(op.getMultiple()), paddedMultiple(multiple) {
  bool cutsTerms = op.getGrouping() == ordered::Grouping::Terms;
  total = scope.getSizes(op.getLhs())[cutsTerms] / multiple * multiple;
}

Groups::Groups(KernelScope &scope, ordered::QuantizeOp op)
    : scope(scope), builder(scope.getBuilder()), op(op),
      sizes(op.getGroupSizes()), count(scope.getSizes(sizes)[0]),
      total(scope.getSizes(op.getInput())[0]),
      paddedMultiple(op.getColumns().value_or(Quantizer()).getTermMultiple()) {}

/// The size that is given for a group, or 0 unless it `exists`.
Integer Groups::read(Integer index, Value exists) const {
  return wrap(builder, builder.orZero(exists, builder.getI64Type(), [&] {
    return Elements(scope, 1).read(sizes, Position{index});
  }));
}

/// Clamping comes first, so that no size can overflow.
Integer Groups::clamp(Integer size, Integer first) const {
  return roundUp(min(max(size, 0), total - first), multiple);
}

/// The group whose index, `first` and `paddedFirst` lead `start`.
Group Groups::complete(ValueRange start) const {
  Integer index = wrap(builder, start[0]);
  Integer first = wrap(builder, start[1], multiple);
  return {index, first, clamp(read(index, builder.less(index, count)), first),
          wrap(builder, start[2], paddedMultiple)};
}

Group Groups::get(Integer index) const {
  Values start =
      builder.loop(0, index, 1, Values(2, builder.get(0)),
                   [&](Integer earlier, ValueRange before) -> Values {
                     Integer first = wrap(builder, before[0]);
                     Integer size = clamp(read(earlier), first);
                     return {builder.get(first + size),
                             builder.get(wrap(builder, before[1]) +
                                         roundUp(size, paddedMultiple))};
                   });
  Group group = complete({builder.get(index), start[0], start[1]});
  group.index = index;
  return group;
}

Integer Groups::boundTiles(Integer tileRows) const {
  return total / tileRows + count;
}

GroupTile Groups::findTile(Integer number, Integer tileRows) const {
  // Carries the start of a group, and how many tiles after it the wanted one
  // is. It stops passing groups at the one that has so many.
  Values start(3, builder.get(0));
  start.push_back(builder.get(number));
  start = builder.loop(0, count, 1, start, [&](Integer index, ValueRange at) {
    Integer first = wrap(builder, at[1]), left = wrap(builder, at[3]);
    Integer size = clamp(read(index), first);
    Integer tiles = divideUp(size, tileRows);
    Value reached = builder.equal(wrap(builder, at[0]), index);
    Value passes =
        builder.both(reached, builder.negate(builder.less(left, tiles)));
    Integer next[] = {index + 1, first + size,
                      wrap(builder, at[2]) + roundUp(size, paddedMultiple),
                      left - tiles};
    Values after;
    for (auto [moved, kept] : llvm::zip_equal(next, at))
      after.push_back(builder.select(passes, builder.get(moved), kept));
    return after;
  });
  Group group = complete(start);
  Integer own = wrap(builder, start[3]);
  Integer skipped = min(own * tileRows, group.size);
  return {group, own, group.first + skipped,
          min(group.size - skipped, tileRows)};
}

void Groups::check() const {
  Values end = builder.loop(
      0, count, 1,
      {builder.get(0), builder.constant(builder.getBoolAttr(true))},
      [&](Integer index, ValueRange before) -> Values {
        Integer first = wrap(builder, before[0]), size = read(index);
        Value fits = builder.within(builder.get(size), total - first + 1);
        return {builder.get(first + clamp(size, first)),
                builder.both(before[1], fits)};
      });
  // Padded groups leave room that depends on their sizes.
  Value addsUp =
      multiple == 1 ? builder.equal(wrap(builder, end[0]), total) : Value();
  builder.when(builder.negate(builder.both(end[1], addsUp)),
               [&] { emitFault(scope, op); });
}

} // namespace halfulp::codegen
