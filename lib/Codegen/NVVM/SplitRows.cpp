// Rows that are too long or too few for a block each, such as a total.
//
// A stage is a launch with a block for each 8192 columns, which leaves their
// sums in scratch, and then a fold of those.

#include "Fold.h"
#include "Rows.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {
namespace {

class SplitRows {
public:
  SplitRows(const Site &site, Stages stages)
      : site(site), stages(stages),
        rows(site.host.scope.getRows(stages.front().space)) {}

  Launched emit() {
    Integers bytes;
    for (const Kernel::Stage &stage : stages)
      for (ordered::ReduceOp op : stage.reductions) {
        reductions.push_back(op);
        Integer perBlock = rows * getByteWidth(getTermType(op));
        bytes.append({countBlocks(stage) * perBlock, perBlock});
      }
    return site.withScratch(bytes, [&](ValueRange buffers) {
      for (size_t number : llvm::seq(reductions.size())) {
        blockSums.push_back(buffers[2 * number]);
        totals.push_back(buffers[2 * number + 1]);
      }
      return emitFrom(stages, 0);
    });
  }

private:
  Integer countBlocks(const Kernel::Stage &stage) const {
    return divideUp(site.host.scope.getColumns(stage.space), kReductionBlock);
  }

  /// The stages before `rest` have had `done` of the reductions.
  Launched emitFrom(Stages rest, size_t done) {
    const Kernel::Stage &stage = rest.front();
    auto sweep = [&] {
      return chooseTraffic(site, stage,
                           [&](const Site &variant, const Traffic &traffic) {
                             return emitSweep(variant, stage, done, traffic);
                           });
    };
    auto fold = [&] { return emitFold(stage, done); };
    auto next = [&] {
      return emitFrom(rest.drop_front(), done + stage.reductions.size());
    };
    SmallVector<Site::Emit> steps = {sweep};
    if (!stage.reductions.empty())
      steps.push_back(fold);
    if (rest.size() > 1)
      steps.push_back(next);
    return site.inSequence(steps);
  }

  Values loadTotals(Device &device, size_t done, Integer row) const {
    return llvm::map_to_vector(llvm::seq(done), [&](size_t number) {
      return device.builder.load(getTermType(reductions[number]),
                                 device.pass(totals[number]), row);
    });
  }

  Launched emitSweep(const Site &variant, const Kernel::Stage &stage,
                     size_t done, const Traffic &traffic) const {
    RowLayout layout = RowLayout::forBlock(traffic);
    Device device(variant, "rows_part", layout.getMaxThreads());
    Integers block = device.spreadBlocks({rows, countBlocks(stage)});
    Integer row = block[0];
    RowTile tile(device, layout, stage);
    tile.moveTo(row, std::nullopt, block[1] * kReductionBlock);
    tile.remember(Reductions(reductions).take_front(done),
                  loadTotals(device, done, row));
    Values sums = tile.sweep(stage);
    tile.once([&] {
      for (auto [number, sum] : llvm::enumerate(sums))
        device.builder.store(sum, device.pass(blockSums[done + number]),
                             block[1] * device.pass(rows) + row);
    });
    return tile.launch();
  }

  /// The last fold also writes the outputs with an element a row.
  Launched emitFold(const Kernel::Stage &stage, size_t done) const {
    size_t count = stage.reductions.size();
    auto finish = [&](Device &device, Integer row, ValueRange sums) {
      for (auto [number, sum] : llvm::enumerate(sums))
        device.builder.store(sum, device.pass(totals[done + number]), row);
      if (done + count < reductions.size())
        return;
      Values all = loadTotals(device, done, row);
      llvm::append_range(all, sums);
      Elements elements(device.scope, 1);
      for (auto [op, total] : llvm::zip_equal(reductions, all))
        elements.bind(op->getResult(0), total);
      elements.finishRow(row);
    };
    return Fold{stage.reductions, rows, 1}.emitFromRows(
        site, countBlocks(stage), ValueRange(blockSums).slice(done, count),
        finish);
  }

  const Site &site;
  Stages stages;
  Integer rows;
  SmallVector<ordered::ReduceOp> reductions;
  /// For each reduction, its buffers on the host.
  Values blockSums, totals;
};

} // namespace

Launched emitSplitRows(const Site &site, Stages stages) {
  return SplitRows(site, stages).emit();
}

} // namespace halfulp::nvvm
