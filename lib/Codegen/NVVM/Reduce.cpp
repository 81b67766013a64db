// A reduction across rows, such as the gradient of a bias.
//
// A block takes 32 consecutive results, one for each thread of a warp, so reads
// are coalesced. The lanes of each sum are dealt to the warps.

#include "Emitters.h"
#include "Tree.h"
#include "halfulp/Support/Target.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kWarps = 8;

namespace {

/// The lanes of a lane sum for each of the block's results, in shared memory.
/// Until `combine`, a lane is touched only by the warp that it is dealt to.
class SharedLanes {
public:
  SharedLanes(Device &device, ordered::ReduceOp op)
      : device(device), op(op),
        memory(device.allocateShared(op.getType().getElementType(),
                                     kReductionLanes * kWarpSize)) {}

  Value get(Integer lane) {
    return device.builder.load(op.getType().getElementType(), memory,
                               lane * kWarpSize + device.lane);
  }
  void set(Integer lane, Value sum) {
    device.builder.store(sum, memory, lane * kWarpSize + device.lane);
  }
  /// Sets each lane of this warp.
  void fill(function_ref<Value(Integer)> getSum) {
    device.builder.loop(device.warp, kReductionLanes, kWarps,
                        [&](Integer lane) { set(lane, getSum(lane)); });
  }

  /// Gives every warp the tree's result, and leaves the lanes free for reuse.
  Value combine() {
    Values own, all;
    for (int64_t first = 0; first < kReductionLanes; first += kWarps)
      own.push_back(get(device.warp + first));
    set(device.warp, combineLanes(device, op.getCombiner(), own));
    device.synchronize();
    for (int64_t lane : llvm::seq(kWarps))
      all.push_back(get(lane));
    device.synchronize();
    return combineLanes(device, op.getCombiner(), all);
  }

private:
  Device &device;
  ordered::ReduceOp op;
  Value memory;
};

} // namespace

/// The reduction of the terms of the result at `position`.
static Value reduce(Device &device, ordered::ReduceOp op,
                    const Position &position) {
  KernelBuilder &builder = device.builder;
  SharedLanes lanes(device, op);
  auto sumBlock = [&](Integer begin, Integer end) {
    lanes.fill([&](Integer lane) {
      Values sum = {getIdentity(device, op)};
      device.loop(begin + lane, end, kReductionLanes, &sum, [&](Integer index) {
        Position source = position;
        source.insert(source.begin() + op.getDimension(), index);
        Value term = Elements(device.scope, 1).read(op.getInput(), source);
        sum[0] = combine(device, op, sum[0], term);
      });
      return sum[0];
    });
    return lanes.combine();
  };

  Integer count = device.scope.getSizes(op.getInput())[op.getDimension()];
  if (isOneBlock(count))
    return sumBlock(0, count);
  SharedLanes blocks(device, op);
  blocks.fill([&](Integer) { return getIdentity(device, op); });
  builder.loop(0, count, kReductionBlock, [&](Integer begin) {
    Value sum = sumBlock(begin, min(begin + kReductionBlock, count));
    Integer lane = begin / kReductionBlock % kReductionLanes;
    builder.when(builder.equal(lane % kWarps, device.warp), [&] {
      blocks.set(lane, combine(device, op, blocks.get(lane), sum));
    });
  });
  return blocks.combine();
}

Launched emit(const Site &site, ordered::ReduceOp op) {
  Device device(site, "reduce", kWarps * kWarpSize);
  KernelBuilder &builder = device.builder;
  Integers block = device.spreadBlocks([&](KernelScope &scope) -> Integers {
    return {divideUp(product(scope.getSizes(op)), kWarpSize)};
  });
  Integers sizes = device.scope.getSizes(op);
  Integer results = product(sizes);
  Integer index = block.front() * kWarpSize + device.lane;

  // Threads past the end repeat the last result, to reach the barriers.
  Position position = delinearize(builder, min(index, results - 1), sizes);
  Value result = reduce(device, op, position);
  Value isFirstWarp = builder.equal(device.warp, 0);
  builder.when(builder.both(isFirstWarp, builder.less(index, results)),
               [&] { Elements(device.scope, 1).finish(op, result, position); });
  return device.launch();
}

} // namespace halfulp::nvvm
