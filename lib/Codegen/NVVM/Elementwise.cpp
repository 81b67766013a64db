// Each thread computes one short vector of every output.

#include "Emitters.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 256;
static constexpr int64_t kMaxWidth = 4;

Launched emitElementwise(const Site &site, const Kernel::Stage &stage) {
  Device device(site, "elementwise", kThreads);
  int64_t width = chooseWidth(device.scope.getColumns(stage.space), kMaxWidth);
  device.spreadItems(
      [&](KernelScope &scope) -> Integers {
        return {scope.getRows(stage.space),
                scope.getColumns(stage.space) / width};
      },
      /*threadsPerItem=*/1,
      [&](ArrayRef<Integer> item) {
        Elements elements(device.scope, width);
        Integer column = item[1] * width;
        for (const Kernel::Output &output : stage.outputs)
          elements.write(output, item[0], column);
      });
  return device.launch();
}

} // namespace halfulp::nvvm
