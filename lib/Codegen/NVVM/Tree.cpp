#include "Tree.h"

#include "halfulp/Support/Target.h"

using namespace mlir;

namespace halfulp::nvvm {

Value combineLanes(Device &device, ordered::Combiner combiner, Values lanes,
                   int64_t threads, int64_t width) {
  auto step = [&](Value lhs, Value rhs) {
    return ordered::combine(device.builder, device.builder.getLoc(), combiner,
                            lhs, rhs);
  };
  auto halveTo = [&](size_t count) {
    while (lanes.size() > count) {
      size_t half = lanes.size() / 2;
      for (size_t lane : llvm::seq(half))
        lanes[lane] = step(lanes[lane], lanes[lane + half]);
      lanes.truncate(half);
    }
  };
  // The tree takes the bits of a lane's number from the highest down: those of
  // the deal, of the thread, and within the width. A step commutes, so both
  // threads of an exchange get the same bits.
  halveTo(width);
  for (int64_t distance = threads / 2; distance > 0; distance /= 2)
    for (Value &lane : lanes)
      lane = step(lane, device.exchange(lane, distance));
  halveTo(1);
  return lanes.front();
}

Value getIdentity(Device &device, ordered::ReduceOp op, int64_t width) {
  return device.builder.constant(
      ordered::getIdentity(op.getCombiner(), op.getType().getElementType()),
      width);
}

Value combine(Device &device, ordered::ReduceOp op, Value lhs, Value rhs) {
  return ordered::combine(device.builder, op.getLoc(), op.getCombiner(), lhs,
                          rhs);
}

bool isOneBlock(Integer count) {
  return count.getConstant() && *count.getConstant() <= kReductionBlock;
}

} // namespace halfulp::nvvm
