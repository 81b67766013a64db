// Norms, softmax, losses: reductions along the columns, and what reads them.
//
// A row of up to 8192 columns stays in registers through all stages. A longer
// one takes a block that passes over it for each stage, or is split.

#include "Rows.h"

#include "Emitters.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

/// From this many rows on, a block for each fills a GPU.
static constexpr int64_t kManyRows = 128;

Launched
chooseTraffic(const Site &site, Stages stages,
              function_ref<Launched(const Site &, const Traffic &)> emit) {
  auto visit = [&](KernelScope &scope, Elements &elements, Integer row,
                   Integer column) {
    const Kernel &kernel = scope.getKernel();
    for (auto op : kernel.getFunction().getOps<ordered::ReduceOp>())
      elements.bind(op, scope.getBuilder().constant(getTermType(op), 0));
    for (const Kernel::Stage &stage : stages) {
      for (ordered::ReduceOp op : stage.reductions)
        elements.read(op.getInput(), row, column);
      for (const Kernel::Output &output : stage.outputs)
        elements.write(output, row, column);
    }
    for (ordered::ReduceOp op : kernel.getColumnReductions())
      elements.read(op.getInput(), row, column);
  };
  return Traffic::choose(
      site, llvm::map_to_vector(stages, std::mem_fn(&Kernel::Stage::space)),
      visit, emit);
}

static Launched emitHeld(const Site &site, Stages stages,
                         const RowLayout &layout) {
  Device device(site, "rows", layout.getMaxThreads());
  Value space = stages.front().space;
  Integers block = device.spreadBlocks(
      {divideUp(site.host.scope.getRows(space), layout.rows)});
  RowTile tile(device, layout, stages);
  Integer rows = device.scope.getRows(space),
          perBlock = device.pass(layout.rows);
  bool isWhole =
      perBlock.getConstant() && rows.isMultipleOf(*perBlock.getConstant());
  tile.moveTo(block[0] * perBlock + tile.slot,
              isWhole ? std::nullopt : std::optional(rows));
  tile.run(stages);
  return tile.launch();
}

/// Copies `row` of `argument` to shared memory, and has the scope read it
/// there.
static void cacheRow(Device &device, const Deal &deal, Value argument,
                     Integer row) {
  KernelBuilder &builder = device.builder;
  Type element = getElementTypeOrSelf(argument);
  Integer columns = device.scope.getColumns(argument);
  Value memory = device.allocateShared(element, *columns.getConstant());
  builder.loop(0, columns, deal.getSpan(), [&](Integer begin) {
    SmallVector<Piece> pieces =
        deal.getPieces(device, device.thread, begin, columns);
    Elements elements(device.scope, deal.width);
    Values lanes = llvm::map_to_vector(pieces, [&](const Piece &piece) {
      return elements.read(argument, row, piece.column);
    });
    for (auto [piece, vector] : llvm::zip_equal(pieces, lanes))
      builder.when(piece.isInside,
                   [&] { builder.store(vector, memory, piece.column); });
  });
  device.synchronize();
  device.scope.setBuffer(argument,
                         builder.advance(memory, element, 0 - row * columns));
}

/// Each lane of a warp keeps the sum of one block of terms. Later stages find
/// the row in shared memory if it fits, and else in the second-level cache.
static Launched emitLong(const Site &site, Stages stages,
                         const Traffic &traffic) {
  RowLayout layout = RowLayout::forBlock(traffic);
  Device device(site, "rows", layout.getMaxThreads());
  KernelBuilder &builder = device.builder;
  Integer row =
      device.spreadBlocks({site.host.scope.getRows(stages.front().space)})[0];
  SmallVector<std::pair<Value, Value>> buffers;
  for (Value argument : device.scope.getKernel().getRereadArguments()) {
    Integer bytes = device.scope.getColumns(argument) *
                    getByteWidth(getElementTypeOrSelf(argument));
    int64_t spare = RowTile::getSpareBytes(device) - device.getSharedBytes();
    if (bytes.getConstant().value_or(INT64_MAX) > spare)
      continue;
    buffers.emplace_back(argument, device.scope.getBuffer(argument));
    cacheRow(device, layout.deal, argument, row);
  }

  RowTile tile(device, layout, stages);
  for (const Kernel::Stage &stage : stages) {
    Values sums =
        llvm::map_to_vector(stage.reductions, [&](ordered::ReduceOp op) {
          return getIdentity(device, op);
        });
    device.loop(0, device.scope.getColumns(stage.space), kReductionBlock, &sums,
                [&](Integer begin) {
                  tile.moveTo(row, std::nullopt, begin);
                  Values blockSums = tile.sweep(stage);
                  Value isOwn =
                      builder.equal(device.lane * kReductionBlock, begin);
                  for (auto [sum, next] : llvm::zip_equal(sums, blockSums))
                    sum = builder.select(isOwn, next, sum);
                });
    for (auto [op, sum] :
         llvm::zip_equal(llvm::to_vector(stage.reductions), sums))
      sum = combineLanes(device, op.getCombiner(), {sum}, kWarpSize);
    tile.moveTo(row, std::nullopt);
    tile.remember(stage.reductions, sums);
  }
  // What is computed for a row may read any other.
  for (auto [argument, buffer] : buffers)
    device.scope.setBuffer(argument, buffer);
  tile.finish();
  device.keepLoopsRolled();
  return tile.launch();
}

Launched emitRows(const Site &site, Stages stages) {
  KernelScope &host = site.host.scope;
  KernelBuilder &builder = host.getBuilder();
  if (!host.getKernel().getColumnReductions().empty())
    return chooseTraffic(site, stages,
                         [&](const Site &variant, const Traffic &traffic) {
                           return emitRowsAndColumns(variant, stages, traffic);
                         });

  Integer longest = host.getColumns(stages.front().space), shortest = longest;
  for (const Kernel::Stage &stage : stages.drop_front()) {
    longest = max(longest, host.getColumns(stage.space));
    shortest = min(shortest, host.getColumns(stage.space));
  }
  auto split = [&] { return emitSplitRows(site, stages); };
  auto held = [&] {
    return chooseTraffic(
        site, stages, [&](const Site &variant, const Traffic &traffic) {
          return emitHeld(variant, stages,
                          RowLayout::forRows(longest, traffic));
        });
  };
  auto heldOrShort = [&] {
    if (longest.getConstant())
      return held();
    return site.choose(builder.less(kReductionLanes, longest), held, [&] {
      return emitHeld(site, stages, RowLayout::forShortRows());
    });
  };
  auto longOrSplit = [&] {
    if (stages.size() == 1 || shortest.isSameAs(0) ||
        longest.getConstant().value_or(INT64_MAX) > kWarpSize * kReductionBlock)
      return split();
    Integer rows = host.getRows(stages.front().space);
    return site.choose(builder.less(rows, kManyRows), split, [&] {
      return chooseTraffic(site, stages,
                           [&](const Site &variant, const Traffic &traffic) {
                             return emitLong(variant, stages, traffic);
                           });
    });
  };
  // An empty row has no element for its threads to repeat. Split, it has no
  // threads.
  Integer limit = min(shortest, 1) * (kReductionBlock + 1);
  return site.choose(builder.less(longest, limit), heldOrShort, longOrSplit);
}

} // namespace halfulp::nvvm
