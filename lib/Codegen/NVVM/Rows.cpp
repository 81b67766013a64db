// Norms, softmax, losses: reductions along the columns, and what reads them.
//
// A warp sums one block of terms, each thread holding four of the lanes. A row
// of one block takes a warp. A longer one takes a block of threads, whose warps
// meet in shared memory.

#include "Emitters.h"
#include "Tree.h"
#include "halfulp/Support/Target.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kWarps = 8;
static constexpr int64_t kThreadLanes = kReductionLanes / kWarpSize;

namespace {

/// Emits the stages of one row.
class Row {
public:
  Row(Device &device, Integer row)
      : device(device), builder(device.builder), row(row) {}

  /// Runs `stage` on this warp alone.
  void sweepAlone(const Kernel::Stage &stage) {
    remember(stage, sweep(stage, 0, device.scope.getColumns(stage.space)));
  }

  /// Runs `stage` on the block's `warps`. Each takes whole lanes of block sums.
  void sweepTogether(const Kernel::Stage &stage, Integer warps) {
    Integer columns = device.scope.getColumns(stage.space);
    Integer usedLanes =
        min(divideUp(columns, kReductionBlock), kReductionLanes);
    Values shared;
    for (ordered::ReduceOp op : stage.reductions)
      shared.push_back(device.allocateShared(op.getType().getElementType(),
                                             kReductionLanes));

    builder.loop(device.warp, usedLanes, warps, [&](Integer lane) {
      Values totals = getIdentities(stage, 1);
      device.loop(lane * kReductionBlock, columns,
                  kReductionLanes * kReductionBlock, &totals,
                  [&](Integer begin) {
                    Integer end = min(begin + kReductionBlock, columns);
                    accumulate(stage, totals, sweep(stage, begin, end));
                  });
      builder.when(builder.equal(device.lane, 0), [&] {
        for (auto [total, memory] : llvm::zip_equal(totals, shared))
          builder.store(total, memory, lane);
      });
    });
    if (shared.empty())
      return;

    device.synchronize();
    Values results;
    for (auto [op, memory] : llvm::zip_equal(stage.reductions, shared))
      results.push_back(combineBlocks(op, memory, usedLanes));
    remember(stage, results);
  }

  /// Has the row's first thread write the outputs with an element a row.
  void finish(Integer thread) {
    builder.when(builder.equal(thread, 0),
                 [&] { getElements(1).finishRow(row); });
  }

private:
  /// Writes the outputs in `[begin, end)`, and gives each reduction's lane sum.
  Values sweep(const Kernel::Stage &stage, Integer begin, Integer end) {
    int64_t width = chooseWidth(end, kThreadLanes);
    SmallVector<Values> lanes(stage.reductions.size());
    for (int64_t first = 0; first < kReductionLanes;
         first += kWarpSize * width) {
      Values sums = getIdentities(stage, width);
      if (first < end.getConstant().value_or(kReductionLanes))
        device.loop(begin + first + device.lane * width, end, kReductionLanes,
                    &sums, [&](Integer column) {
                      accumulate(stage, sums, visit(stage, column, width));
                    });
      for (auto [scalars, sum] : llvm::zip_equal(lanes, sums))
        scalars.append(device.unpack(sum));
    }
    Values results;
    for (auto [index, scalars] : llvm::enumerate(lanes)) {
      ordered::ReduceOp op = stage.reductions[index];
      results.push_back(
          combineLanes(device, op.getCombiner(), scalars, kWarpSize, width));
    }
    return results;
  }

  /// Writes the outputs at `column`, and gives each reduction's terms there.
  Values visit(const Kernel::Stage &stage, Integer column, int64_t width) {
    Elements elements = getElements(width);
    Values terms;
    for (ordered::ReduceOp op : stage.reductions)
      terms.push_back(elements.read(op.getInput(), row, column));
    for (const Kernel::Output &output : stage.outputs)
      elements.write(output, row, column);
    return terms;
  }

  Value combineBlocks(ordered::ReduceOp op, Value memory, Integer usedLanes) {
    Values lanes;
    for (int64_t first = 0; first < kReductionLanes; first += kWarpSize) {
      Integer lane = device.lane + first;
      Value isUsed = builder.less(lane, usedLanes);
      Value sum =
          builder.load(op.getType().getElementType(), memory, lane, 1, isUsed);
      lanes.push_back(builder.select(isUsed, sum, getIdentity(device, op)));
    }
    return combineLanes(device, op.getCombiner(), lanes, kWarpSize);
  }

  Values getIdentities(const Kernel::Stage &stage, int64_t width) {
    return llvm::map_to_vector(stage.reductions, [&](ordered::ReduceOp op) {
      return getIdentity(device, op, width);
    });
  }

  void accumulate(const Kernel::Stage &stage, Values &sums, ValueRange terms) {
    for (auto [op, sum, term] : llvm::zip_equal(stage.reductions, sums, terms))
      sum = combine(device, op, sum, term);
  }

  void remember(const Kernel::Stage &stage, ValueRange results) {
    for (auto [op, result] : llvm::zip_equal(stage.reductions, results))
      reduced.emplace_back(op, result);
  }

  Elements getElements(int64_t width) {
    Elements elements(device.scope, width);
    for (auto [op, result] : reduced)
      elements.bind(op.getResult(), result);
    return elements;
  }

  Device &device;
  KernelBuilder &builder;
  Integer row;
  SmallVector<std::pair<ordered::ReduceOp, Value>> reduced;
};

} // namespace

Launched emitRows(const Site &site, ArrayRef<Kernel::Stage> stages) {
  Device device(site, "rows", kWarps * kWarpSize);
  auto getGrid = [&](KernelScope &scope) -> Integers {
    return {scope.getRows(stages.front().space)};
  };
  auto getLongest = [&](KernelScope &scope) {
    Integer longest = 1;
    for (const Kernel::Stage &stage : stages)
      longest = max(longest, scope.getColumns(stage.space));
    return longest;
  };
  auto getWarps = [&](KernelScope &scope) {
    return min(divideUp(getLongest(scope), kReductionBlock), kWarps);
  };

  if (isOneBlock(getLongest(device.scope))) {
    device.spreadItems(getGrid, kWarpSize, [&](ArrayRef<Integer> item) {
      Row row(device, item.front());
      for (const Kernel::Stage &stage : stages)
        row.sweepAlone(stage);
      row.finish(device.lane);
    });
    return device.launch();
  }
  Row row(device, device.spreadBlocks(getGrid).front());
  Integer warps = getWarps(device.scope);
  for (const Kernel::Stage &stage : stages)
    row.sweepTogether(stage, warps);
  row.finish(device.thread);
  return device.launch(getWarps(site.host.scope) * kWarpSize);
}

} // namespace halfulp::nvvm
