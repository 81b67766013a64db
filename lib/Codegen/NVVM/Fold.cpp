#include "Fold.h"

#include "SharedTerms.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreadBits = 8, kThreads = 1 << kThreadBits;
static constexpr int64_t kThreadLanes = 4;

Integer countLanes(Integer terms) {
  return terms / kReductionBlock * kReductionLanes +
         min(terms % kReductionBlock, kReductionLanes);
}

Integer Fold::getResults(Device &device) const {
  Integer count = device.pass(results);
  if (count.getConstant())
    return count;
  return {device.builder, device.builder.get(count), width};
}

/// The tree's last `levels`, which are between threads. The block's upper half
/// meets the lower, and so on.
static void combineThreads(Device &device, Reductions reductions, int64_t width,
                           Integer levels, Values &sums) {
  if (levels.isSameAs(0))
    return;
  KernelBuilder &builder = device.builder;
  auto lines = llvm::map_to_vector(reductions, [&](ordered::ReduceOp op) {
    Value memory = device.allocateShared(getTermType(op), kThreads * width);
    return SharedTerms(device, memory, getTermType(op), width);
  });
  device.loop(0, levels, 1, &sums, [&](Integer level) {
    Integer half = Integer(kThreads / 2) >> level;
    builder.when(builder.within(builder.get(device.thread - half), half), [&] {
      for (auto [line, sum] : llvm::zip_equal(lines, sums))
        line.store(sum, device.thread * width);
    });
    device.synchronize();
    Value isLower = builder.less(device.thread, half);
    for (auto [op, line, sum] : llvm::zip_equal(reductions, lines, sums))
      sum = builder.orZero(isLower, sum.getType(), [&] {
        return combine(device, op, sum,
                       line.load((device.thread + half) * width, width));
      });
  });
}

Launched Fold::emitGroups(const Site &site, StringRef kind, Integer hostTerms,
                          std::optional<int64_t> group, GetTerms getTerms,
                          Finish finish) const {
  Device device(site, kind, kThreads);
  KernelBuilder &builder = device.builder;
  // Lanes that no term reaches get no threads.
  Integer usedLanes = max(min(hostTerms, kReductionLanes), 1);
  int64_t ownLanes = llvm::PowerOf2Ceil(
      std::min(usedLanes.getConstant().value_or(kThreadLanes), kThreadLanes));
  Integer hostLevels = countBits((usedLanes - 1) / ownLanes);
  Integers block = device.spreadBlocks(
      {group ? divideUp(hostTerms, *group) : 1,
       divideUp(results / width, Integer(kThreads) >> hostLevels)});

  Integer levels = device.pass(hostLevels), count = getResults(device);
  Integer vectorBits = kThreadBits - levels, laneThreads = Integer(1) << levels;
  Integer lane = device.thread >> vectorBits;
  Integer vector =
      (block[1] << vectorBits) + (device.thread - (lane << vectorBits));
  // Threads past the end repeat the last results, to reach the barriers.
  Integer first = min(vector, count / width - 1) * width;
  Integer begin = group ? block[0] * *group : 0, end = device.pass(hostTerms);
  if (group)
    end = min(begin + *group, end);

  SmallVector<Values> lanes;
  for (ordered::ReduceOp op : reductions)
    lanes.emplace_back(ownLanes, getIdentity(device, op, width));
  Integer step = laneThreads * ownLanes;
  bool isWhole = step.getConstant() && end.isMultipleOf(*step.getConstant());
  auto state = llvm::to_vector(llvm::make_pointer_range(lanes));
  device.loop(begin, end, step, state, [&](Integer start) {
    for (int64_t own : llvm::seq(ownLanes)) {
      Integer term = start + lane + laneThreads * own;
      Value exists = isWhole ? Value() : builder.less(term, end);
      Values terms =
          getTerms(device, isWhole ? term : min(term, end - 1), first);
      for (auto [op, sums, next] : llvm::zip_equal(reductions, lanes, terms))
        sums[own] = combine(device, op, sums[own],
                            orIdentity(device, op, exists, next));
    }
  });

  Values sums;
  for (auto [op, own] : llvm::zip_equal(llvm::to_vector(reductions), lanes))
    sums.push_back(combineLanes(device, op.getCombiner(), own));
  combineThreads(device, reductions, width, levels, sums);
  Value exists = builder.less(vector * width, count);
  builder.when(builder.both(builder.equal(lane, 0), exists),
               [&] { finish(device, block[0] * count + first, sums); });
  return device.launch();
}

Launched Fold::emit(const Site &site, StringRef kind, Integer terms,
                    GetTerms getTerms, Finish finish) const {
  return emitGroups(site, kind, terms, std::nullopt, getTerms, finish);
}

/// Reads rows of `fold`'s results from the host's `buffers`.
static auto readRows(const Fold &fold, ValueRange buffers) {
  return [&fold, buffers](Device &device, Integer term, Integer first) {
    Integer offset = term * fold.getResults(device) + first;
    Values terms;
    for (auto [op, buffer] : llvm::zip_equal(fold.reductions, buffers))
      terms.push_back(device.builder.load(getTermType(op), device.pass(buffer),
                                          offset, fold.width));
    return terms;
  };
}

Launched Fold::emitFromRows(const Site &site, Integer terms, ValueRange buffers,
                            Finish finish) const {
  return emit(site, "fold", terms, readRows(*this, buffers), finish);
}

Launched Fold::emitFromLanes(const Site &site, Integer terms,
                             function_ref<Launched(ValueRange)> emitLanes,
                             Finish finish) const {
  Integer lanes = countLanes(terms), blocks = divideUp(terms, kReductionBlock);
  Integers bytes;
  for (Integer rows : {lanes, blocks})
    for (ordered::ReduceOp op : reductions)
      bytes.push_back(rows * results * getByteWidth(getTermType(op)));

  return site.withScratch(bytes, [&](ValueRange buffers) {
    ValueRange laneSums = buffers.take_front(reductions.size());
    ValueRange blockSums = buffers.drop_front(reductions.size());
    auto storeBlock = [&](Device &device, Integer first, ValueRange sums) {
      for (auto [sum, buffer] : llvm::zip_equal(sums, blockSums))
        device.builder.store(sum, device.pass(buffer), first);
    };
    auto foldOneBlock = [&] {
      return emitFromRows(site, lanes, laneSums, finish);
    };
    auto foldBlocks = [&] {
      return site.inSequence(
          {[&] {
             return emitGroups(site, "fold", lanes, kReductionLanes,
                               readRows(*this, laneSums), storeBlock);
           },
           [&] { return emitFromRows(site, blocks, blockSums, finish); }});
    };
    Value isOneBlock = site.host.scope.getBuilder().less(blocks, 2);
    return site.inSequence(
        {[&] { return emitLanes(laneSums); },
         [&] { return site.choose(isOneBlock, foldOneBlock, foldBlocks); }});
  });
}

} // namespace halfulp::nvvm
