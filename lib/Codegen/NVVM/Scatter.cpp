// A scatter, as a gather that needs no atomics.
//
// The positions are sorted by their destination. A thread then owns one vector
// of the result, and combines its row's updates by ascending position.

#include "Emitters.h"
#include "Sort.h"
#include "Traffic.h"
#include "Tree.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 256;

static Launched emitSorted(const Site &site, ordered::ScatterOp op,
                           const Sorted &sorted, const Traffic &traffic) {
  Device device(site, "scatter", kThreads);
  KernelBuilder &builder = device.builder;
  int64_t width = traffic.width;
  auto load = [&](Value hostBuffer, Integer index) {
    return Integer(builder, builder.load(builder.getI64Type(),
                                         device.pass(hostBuffer), index));
  };
  device.spreadItems(
      [&](KernelScope &scope) -> Integers {
        Integers sizes = scope.getSizes(op);
        return {sizes[0], sizes[1] / width};
      },
      [&](ArrayRef<Integer> item) {
        Integer row = item[0], begin = load(sorted.starts, row);
        Coordinate columns = Coordinate::consecutive(item[1] * width, width);
        Value start = op.getStart()
                          ? Elements(device.scope, width)
                                .read(op.getStart(), {row, columns})
                          : builder.constant(ordered::getIdentity(
                                                 op.getCombiner(),
                                                 op.getType().getElementType()),
                                             width);
        Value combined = combineChain(
            device, op.getCombiner(), start,
            load(sorted.starts, row + 1) - begin, traffic.isLight ? 4 : 1,
            [&](Integer index) {
              return Elements(device.scope, width)
                  .read(op.getUpdates(),
                        {load(sorted.positions, begin + index), columns});
            });
        Elements(device.scope, width).finish(op, combined, {row, columns});
      });
  device.keepLoopsRolled();
  return device.launch();
}

Launched emit(const Site &site, ordered::ScatterOp op) {
  // With one column, the rows are what kernels see as the columns.
  bool hasColumns = codegen::getColumnDimension(op) == 1;
  auto visit = [&](KernelScope &, Elements &elements, Integer row,
                   Integer column) {
    if (op.getStart())
      elements.read(op.getStart(), row, column);
    elements.finish(op, elements.read(op.getUpdates(), row, column), row,
                    column);
  };
  Integer rows = site.host.scope.getSizes(op).front();
  return withSorted(site, op.getIndices(), rows, [&](const Sorted &sorted) {
    auto emitVariant = [&](const Site &variant, const Traffic &traffic) {
      return emitSorted(variant, op, sorted, traffic);
    };
    if (hasColumns)
      return Traffic::choose(site, {op.getResult()}, visit, emitVariant);
    Traffic traffic = Traffic::survey(site, {op.getResult()}, visit);
    traffic.width = 1;
    return emitVariant(site, traffic);
  });
}

} // namespace halfulp::nvvm
