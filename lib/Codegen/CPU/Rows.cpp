// Row kernels: elementwise code, and the reductions along rows of norms,
// softmax and losses. Each stage passes over a row while it is in cache.

#include "Kernels.h"
#include "LaneSum.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

/// The processor itself stops fetching ahead at the end of each page.
static constexpr int64_t kBytesAhead = 2048;

/// Whether `terms` are exponentials that are read again, as a softmax's are.
/// Fusion shares a costly value only where it is read at the same place.
static bool isWorthKeeping(KernelScope &scope, Value terms) {
  // A longer row would not stay in the cache.
  constexpr int64_t kLongest = 1 << 16;
  auto op = terms.getDefiningOp<linalg::GenericOp>();
  return op && !op.getBody()->getOps<math::ExpOp>().empty() &&
         llvm::any_of(terms.getUsers(), llvm::IsaPred<linalg::GenericOp>) &&
         scope.getColumns(terms).getConstant().value_or(INT64_MAX) <= kLongest;
}

namespace {
class RowKernel {
public:
  RowKernel(KernelScope &scope, Integer /*threads*/, const Machine &machine)
      : scope(scope), builder(scope.getBuilder()), width(machine.getWidth()),
        stages(scope.getKernel().getStages()) {
    Value space = stages.front().space;
    Integer rows = scope.getRows(space), columns = scope.getColumns(space);
    // A row that is not reduced may be cut anywhere.
    wholeRows = stages.size() > 1 || !stages.front().reductions.empty() ||
                columns.getConstant().value_or(INT64_MAX) <= kElementsPerItem;
    tiling = Tiling(rows, columns, divideUp(kElementsPerItem, columns),
                    wholeRows ? columns : kElementsPerItem);
    items = tiling.getCount();
    for (const Kernel::Stage &stage : stages)
      if (!Kernel::getJoinedRuns(stage).empty())
        while (gathered.size() < stage.reductions.size())
          gathered.push_back(
              scratch.reserve(builder.getF64Type(), kReductionBlock + width));
    for (const Kernel::Stage &stage : stages)
      for (ordered::ReduceOp reduction : stage.reductions)
        if (Value terms = reduction.getInput();
            &stage != &stages.back() && isWorthKeeping(scope, terms) &&
            Kernel::getJoinedRuns(stage).empty())
          kept.push_back({terms, &stage,
                          scratch.reserve(getElementTypeOrSelf(terms),
                                          scope.getColumns(terms) + width)});
  }

  void emit(const Task &task) {
    for (Integer offset : gathered)
      termBuffers.push_back(task.getScratch(offset));
    for (Kept &each : kept)
      each.memory = task.getScratch(each.offset);
    auto [rows, columns] = tiling.getTile(task.item);
    builder.loop(rows.first, rows.end(), 1, [&](Integer row) {
      for (const Kernel::Stage &stage : stages)
        emitStage(stage, row,
                  wholeRows ? Range{0, scope.getColumns(stage.space)}
                            : columns);
      getElements(1, {}).finishRow(row);
    });
  }

  Integer items;
  Scratch scratch;

private:
  Elements getElements(int64_t lanes, Value mask) {
    Elements elements(scope, lanes, mask);
    for (auto [result, value] : reduced)
      elements.bind(result, value);
    return elements;
  }

  std::vector<LaneSum> startSums(const Kernel::Stage &stage, Integer terms) {
    std::vector<LaneSum> sums;
    for (ordered::ReduceOp reduction : stage.reductions)
      sums.emplace_back(builder, reduction, terms, width);
    return sums;
  }

  /// Where a row is made of runs that lie apart in memory, as a channel's
  /// images do, a vector in the order's lanes could span two of them. This
  /// computes the terms of `columns` run by run instead, into `termBuffers`.
  /// Returns false if there is no need.
  bool gatherTerms(const Kernel::Stage &stage, Integer row, Range columns) {
    SmallVector<Value> joined = Kernel::getJoinedRuns(stage);
    if (joined.empty())
      return false;
    auto getRuns = [](Value tensor) {
      return tensor.getDefiningOp()->getOperand(0);
    };
    const Kernel &kernel = scope.getKernel();
    Value first = getRuns(joined[0]);
    llvm::erase_if(joined, [&](Value tensor) {
      return kernel.countMerged(getRuns(tensor)) != kernel.countMerged(first) ||
             !isSameShape(kernel.shapeOf(getRuns(tensor)),
                          kernel.shapeOf(first));
    });
    Integer length = scope.getColumns(first);
    bool isOneRun = kernel.shapeOf(first).size() - kernel.countMerged(first) ==
                    codegen::getColumnDimension(joined[0]);
    if (isOneRun || length.isMultipleOf(width))
      return false;

    Integer firstRun = row * (scope.getColumns(stage.space) / length);
    builder.loop(
        columns.first / length, divideUp(columns.end(), length), 1,
        [&](Integer run) {
          Integer start = run * length, begin = max(start, columns.first);
          Integer count = min(start + length, columns.end()) - begin;
          builder.vectorLoop(count, width, [&](Integer offset, Value mask) {
            Elements elements = getElements(width, mask);
            Integer column = begin + offset;
            for (Value tensor : joined)
              elements.bind(tensor,
                            elements.read(getRuns(tensor), firstRun + run,
                                          column - start));
            // The next run overwrites the lanes outside the mask.
            for (auto [reduction, buffer] :
                 llvm::zip(stage.reductions, termBuffers))
              builder.store(
                  elements.read(reduction->getOperand(0), row, column), buffer,
                  column - columns.first);
          });
        });
    return true;
  }

  /// Only a row's first pass would wait for memory, so the last pass, which
  /// computes most, fetches what all need of the next row.
  void prefetchRow(Integer row, Integer column) {
    Elements elements = Elements::rehearse(scope, width);
    for (const Kernel::Stage &stage : stages) {
      for (ordered::ReduceOp reduction : stage.reductions) {
        elements.read(reduction.getInput(), row, column);
        elements.bind(reduction, builder.constant(
                                     reduction.getType().getElementType(), 0));
      }
      for (const Kernel::Output &output : stage.outputs)
        elements.write(output, row, column);
    }
    prefetch(scope, elements.getAccesses());
  }

  /// One pass over `columns`, which are at most a block if they are reduced.
  std::vector<LaneSum> emitPass(const Kernel::Stage &stage, Integer row,
                                Range columns) {
    bool isGathered = gatherTerms(stage, row, columns);
    std::vector<LaneSum> sums = startSums(stage, columns.size);
    builder.vectorLoop(columns.size, width, [&](Integer offset, Value mask) {
      Elements elements = getElements(width, mask);
      Integer column = columns.first + offset;
      for (const Kept &each : kept) {
        if (each.stage == &stage)
          builder.store(elements.read(each.tensor, row, column), each.memory,
                        column);
        else if (each.stage < &stage)
          elements.bind(each.tensor,
                        builder.load(getElementTypeOrSelf(each.tensor),
                                     each.memory, column, width));
      }
      for (auto [number, sum] : llvm::enumerate(sums)) {
        Value terms = stage.reductions[number]->getOperand(0);
        sum.add(isGathered ? builder.load(getElementTypeOrSelf(terms),
                                          termBuffers[number], offset, width)
                           : elements.read(terms, row, column),
                offset, mask);
      }
      for (const Kernel::Output &output : stage.outputs)
        elements.write(output, row, column);
      if (mask)
        return;
      if (stages.size() == 1)
        prefetch(scope, elements.getAccesses(), kBytesAhead);
      else if (&stage == &stages.back())
        prefetchRow(row + 1, column);
    });
    return sums;
  }

  std::vector<LaneSum> emitBlocks(const Kernel::Stage &stage, Integer row,
                                  Integer columns) {
    Integer blocks = divideUp(columns, kReductionBlock);
    std::vector<LaneSum> totals = startSums(stage, blocks);
    builder.loop(0, blocks, 1, [&](Integer block) {
      std::vector<LaneSum> sums = emitPass(
          stage, row,
          Range::clip(block * kReductionBlock, kReductionBlock, columns));
      for (auto [total, sum] : llvm::zip_equal(totals, sums))
        total.add(sum.finish(), block, {});
    });
    return totals;
  }

  void emitStage(const Kernel::Stage &stage, Integer row, Range columns) {
    bool onePass =
        stage.reductions.empty() ||
        columns.size.getConstant().value_or(INT64_MAX) <= kReductionBlock;
    std::vector<LaneSum> sums = onePass ? emitPass(stage, row, columns)
                                        : emitBlocks(stage, row, columns.size);
    for (auto [sum, reduction] : llvm::zip_equal(sums, stage.reductions))
      reduced.emplace_back(reduction->getResult(0), sum.finish());
    // Later stages load what this one stored, instead of computing it again.
    for (const Kernel::Output &output : stage.outputs)
      scope.setBuffer(output.value, scope.getBuffer(output.destination));
  }

  KernelScope &scope;
  KernelBuilder &builder;
  int64_t width;
  SmallVector<Kernel::Stage> stages;
  bool wholeRows;
  Tiling tiling;
  /// Room for a block of each reduction's terms: its place in scratch, and its
  /// address.
  SmallVector<Integer> gathered;
  SmallVector<Value> termBuffers;
  /// Terms that later stages load, where they would compute them again.
  struct Kept {
    Value tensor;
    const Kernel::Stage *stage;
    Integer offset;
    Value memory = {};
  };
  SmallVector<Kept, 1> kept;
  /// Each reduction so far, and its value for the current row.
  SmallVector<std::pair<Value, Value>> reduced;
};
} // namespace

Value emitRows(Launcher &launcher, const Machine &machine) {
  return launch<RowKernel>(launcher, machine);
}

} // namespace halfulp::cpu
