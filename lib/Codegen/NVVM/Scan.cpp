// Each thread scans one line of the tensor.

#include "Emitters.h"
#include "halfulp/Support/Target.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;

static void scanLine(Device &device, ordered::ScanOp op, Position position) {
  KernelBuilder &builder = device.builder;
  auto add = [&](Value lhs, Value rhs) {
    return ordered::combine(builder, op.getLoc(), ordered::Combiner::Add, lhs,
                            rhs);
  };
  Integer count = device.scope.getSizes(op)[op.getDimension()];
  Value zero = builder.constant(op.getType().getElementType(), 0);
  Values last = {zero};
  device.loop(0, count, kScanBlock, &last, [&](Integer begin) {
    Value carry = last[0];
    Values partial = {zero};
    Integer end = min(begin + kScanBlock, count);
    device.loop(begin, end, 1, {&partial, &last}, [&](Integer step) {
      position[op.getDimension()] = op.getReverse() ? count - 1 - step : step;
      Elements elements(device.scope, 1);
      partial[0] = add(partial[0], elements.read(op.getInput(), position));
      last[0] = add(carry, partial[0]);
      elements.finish(op, last[0], position);
    });
  });
}

Launched emit(const Site &site, ordered::ScanOp op) {
  Device device(site, "scan", kThreads);
  device.spreadItems(
      [&](KernelScope &scope) {
        Integers lines = scope.getSizes(op);
        lines[op.getDimension()] = 1;
        return lines;
      },
      /*threadsPerItem=*/1,
      [&](ArrayRef<Integer> line) { scanLine(device, op, Position(line)); });
  return device.launch();
}

} // namespace halfulp::nvvm
