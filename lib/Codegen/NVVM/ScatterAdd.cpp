// A scatter-add, as a gather that needs no atomics.
//
// A warp owns a stretch of one row of the result. It compares 32 indices at a
// time with that row, and adds the updates that match in ascending order.

#include "Emitters.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;
static constexpr int64_t kMaxWidth = 8;

/// A bit for each of the indices from `first` on that names `row`.
static Value findMatches(Device &device, ordered::ScatterAddOp op,
                         Integer first, Integer row) {
  KernelBuilder &builder = device.builder;
  Integer source = first + device.lane;
  Integer count = device.scope.getSizes(op.getIndices()).front();
  return device.ballot(
      builder.orZero(builder.less(source, count), builder.getI1Type(), [&] {
        Value index = Elements(device.scope, 1).read(op.getIndices(), {source});
        return builder.equal({builder, index}, row);
      }));
}

static Value sumUpdates(Device &device, ordered::ScatterAddOp op, Integer row,
                        Integer column, int64_t width) {
  KernelBuilder &builder = device.builder;
  Integer count = device.scope.getSizes(op.getIndices()).front();
  Values sum = {builder.constant(op.getType().getElementType(), 0, width)};
  device.loop(0, count, kWarpSize, &sum, [&](Integer first) {
    Values matches = {findMatches(device, op, first, row)};
    Integer found =
        device.toInteger(LLVM::CtPopOp::create(builder, matches[0]));
    device.loop(0, found, 1, {&sum, &matches}, [&](Integer) {
      Value lowest = LLVM::CountTrailingZerosOp::create(
          builder, builder.getI32Type(), matches[0], /*is_zero_poison=*/true);
      Position position = {first + device.toInteger(lowest),
                           Coordinate::consecutive(column, width)};
      Value term =
          Elements(device.scope, width).read(op.getUpdates(), position);
      sum[0] = arith::AddFOp::create(builder, sum[0], term);
      Value below = arith::SubIOp::create(
          builder, matches[0], builder.constant(builder.getI32Type(), 1));
      matches[0] = arith::AndIOp::create(builder, matches[0], below);
    });
  });
  return sum[0];
}

Launched emit(const Site &site, ordered::ScatterAddOp op) {
  Device device(site, "scatter_add", kThreads);
  Integer columns = device.scope.getSizes(op).back();
  int64_t width = chooseWidth(columns, kMaxWidth);
  device.spreadItems(
      [&](KernelScope &scope) -> Integers {
        Integers sizes = scope.getSizes(op);
        return {sizes[0], divideUp(sizes[1], kWarpSize * width)};
      },
      kWarpSize,
      [&](ArrayRef<Integer> item) {
        Integer column = (item[1] * kWarpSize + device.lane) * width;
        // Threads past the end repeat the last columns, to take part in votes.
        Value sum = sumUpdates(device, op, item[0],
                               min(column, columns - width), width);
        device.builder.when(device.builder.less(column, columns), [&] {
          Position position = {item[0], Coordinate::consecutive(column, width)};
          Elements(device.scope, width).finish(op, sum, position);
        });
      });
  return device.launch();
}

} // namespace halfulp::nvvm
