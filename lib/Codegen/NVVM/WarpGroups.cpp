#include "WarpGroups.h"

using namespace mlir;

namespace halfulp::nvvm {

/// The size of this lane's group from `first` on, or 0 from `end` on. It is
/// clamped as if it came first, so no sum of such sizes overflows.
Integer WarpGroups::readOwn(Integer first, Integer end) const {
  Integer index = first + device.lane;
  return clamp(read(index, builder.less(index, end)), 0);
}

Integer WarpGroups::fetch(Integer value, Integer lane) const {
  return {builder, device.fetch(builder.get(value), lane)};
}

Integer WarpGroups::sumUpToLane(Integer term) const {
  for (int64_t distance = 1; distance < kWarpSize; distance *= 2) {
    Value before =
        builder.get(fetch(term, (device.lane - distance) % kWarpSize));
    term = term +
           Integer(builder, builder.select(builder.less(device.lane, distance),
                                           builder.get(0), before));
  }
  return term;
}

codegen::Group WarpGroups::get(Integer index) const {
  Values sums(2, builder.get(0));
  device.loop(0, index, kWarpSize, &sums, [&](Integer first) {
    Integer size = readOwn(first, index);
    sums = {
        builder.get(Integer(builder, sums[0]) + size),
        builder.get(Integer(builder, sums[1]) + roundUp(size, paddedMultiple))};
  });
  auto addUp = [&](Value own) {
    Integer sum(builder, own);
    for (int64_t distance = 1; distance < kWarpSize; distance *= 2)
      sum = sum + Integer(builder, device.exchange(builder.get(sum), distance));
    return sum;
  };
  return complete({builder.get(index), builder.get(min(addUp(sums[0]), total)),
                   builder.get(addUp(sums[1]))});
}

codegen::GroupTile WarpGroups::findTile(Integer number,
                                        Integer tileRows) const {
  // The groups that end before the tile, their tiles, and those of all so far.
  Values passed = {builder.get(0)}, skipped = passed, seen = passed;
  device.loop(
      0, count, kWarpSize, {&passed, &skipped, &seen}, [&](Integer first) {
        Integer end = Integer(builder, seen[0]) +
                      sumUpToLane(divideUp(readOwn(first, count), tileRows));
        Integer more = countBits(device.toInteger(
            device.ballot(builder.both(builder.less(first + device.lane, count),
                                       builder.less(end, number + 1)))));
        passed[0] = builder.get(Integer(builder, passed[0]) + more);
        skipped[0] =
            builder.select(builder.equal(more, 0), skipped[0],
                           builder.get(fetch(end, (more - 1) % kWarpSize)));
        seen[0] = builder.get(fetch(end, kWarpSize - 1));
      });
  codegen::Group group = get({builder, passed[0]});
  Integer own = number - Integer(builder, skipped[0]);
  Integer before = min(own * tileRows, group.size);
  return {group, own, group.first + before, min(group.size - before, tileRows)};
}

} // namespace halfulp::nvvm
