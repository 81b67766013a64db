// A row kernel that also reduces across its rows, as a norm's backward pass
// does, so that its operands are read once.
//
// Row `i` is a term of lane `i mod 128`. A block owns one lane of one block of
// terms: it runs that lane's rows, a few at a time, and carries the lane's
// sums.

#include "Fold.h"
#include "Rows.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

/// Copies the operands that are one row long, such as a norm's weight, to
/// shared memory. Otherwise they would hold registers, or be loaded for each
/// row.
static void cacheOneRowOperands(Device &device, int64_t columns,
                                int64_t width) {
  KernelScope &scope = device.scope;
  const Kernel &kernel = scope.getKernel();
  for (Value operand : kernel.getFunction().getArguments().drop_back(
           kernel.getOutputs().size())) {
    if (!isa<TensorType>(operand.getType()))
      continue;
    Type element = getElementTypeOrSelf(operand);
    int64_t bytes = getByteWidth(element);
    if (!scope.getRows(operand).isSameAs(1) ||
        !scope.getColumns(operand).isSameAs(columns) ||
        device.getSharedBytes() + columns * bytes >
            RowTile::getSpareBytes(device))
      continue;
    Value memory = device.allocateShared(element, columns);
    int64_t lanes = std::min(width, kVectorBytes / bytes);
    device.builder.loop(device.thread * lanes, columns, device.threads * lanes,
                        [&](Integer column) {
                          device.builder.store(
                              device.builder.load(element,
                                                  scope.getBuffer(operand),
                                                  column, lanes),
                              memory, column);
                        });
    scope.setBuffer(operand, memory);
  }
  device.synchronize();
}

static Launched emitLanes(const Site &site, Stages stages,
                          const Traffic &traffic, ValueRange hostSums) {
  Value space = stages.front().space;
  Integer hostRows = site.host.scope.getRows(space);
  int64_t columns = *site.host.scope.getColumns(space).getConstant();
  int64_t laneRows = llvm::divideCeilSigned(
      std::min(hostRows.getConstant().value_or(kReductionBlock),
               kReductionBlock),
      kReductionLanes);
  RowLayout layout = RowLayout::forLane(columns, laneRows, traffic);

  Device device(site, "rows", layout.getMaxThreads());
  KernelBuilder &builder = device.builder;
  Reductions reductions = device.scope.getKernel().getColumnReductions();
  Integer lane = device.spreadBlocks({countLanes(hostRows)})[0];
  cacheOneRowOperands(device, columns, traffic.width);
  RowTile tile(device, layout, stages);

  // The narrowest vectors that let one of each thread cover the columns.
  int64_t width = 1;
  while (width < std::min<int64_t>(traffic.width, 4) &&
         device.threads * width < columns)
    width *= 2;
  Deal deal{device.threads,
            llvm::divideCeilSigned(columns, device.threads * width), width};
  SmallVector<Piece> pieces = deal.getPieces(device, device.thread, 0, columns);
  SmallVector<Values> sums;
  for (ordered::ReduceOp op : reductions)
    sums.emplace_back(deal.pieces, getIdentity(device, op, width));

  Integer begin = lane / kReductionLanes * kReductionBlock;
  Integer end = min(begin + kReductionBlock, device.scope.getRows(space));
  device.loop(
      begin + lane % kReductionLanes, end, layout.rows * kReductionLanes,
      llvm::to_vector(llvm::make_pointer_range(sums)), [&](Integer first) {
        tile.moveTo(first + tile.slot * kReductionLanes,
                    layout.rows.isSameAs(1) ? std::nullopt
                                            : std::optional(end));
        tile.run(stages);
        tile.shareTerms(
            reductions, [&](size_t number, ArrayRef<SharedTerms> rows) {
              for (const SharedTerms &row : rows)
                for (auto [piece, sum] : llvm::zip_equal(pieces, sums[number]))
                  sum = combine(device, reductions[number], sum,
                                row.load(piece.column, width));
            });
      });

  for (auto [number, piece] : llvm::enumerate(pieces))
    builder.when(piece.isInside, [&] {
      for (auto [own, buffer] : llvm::zip_equal(sums, hostSums))
        builder.store(own[number], device.pass(buffer),
                      lane * columns + piece.column);
    });
  device.keepLoopsRolled();
  return tile.launch();
}

Launched emitRowsAndColumns(const Site &site, Stages stages,
                            const Traffic &traffic) {
  KernelScope &host = site.host.scope;
  const Kernel &kernel = host.getKernel();
  Value space = stages.front().space;
  Fold fold{kernel.getColumnReductions(), host.getColumns(space),
            std::min<int64_t>(traffic.width, 4)};
  return fold.emitFromLanes(
      site, host.getRows(space),
      [&](ValueRange sums) { return emitLanes(site, stages, traffic, sums); },
      [&](Device &device, Integer column, ValueRange sums) {
        Elements elements(device.scope, fold.width);
        for (auto [op, sum] : llvm::zip_equal(fold.reductions, sums))
          elements.bind(op->getResult(0), sum);
        for (const Kernel::Output &output : kernel.getOutputs())
          if (output.space == codegen::kPerColumn)
            elements.write(output, 0, column);
      });
}

} // namespace halfulp::nvvm
