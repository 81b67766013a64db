#include "RowTile.h"

#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

/// With no more shared memory than this, two blocks fit an A100's
/// multiprocessor, and one can load while the other computes.
static constexpr int64_t kSharedBytes = int64_t{80} * 1024;
/// Room for a sum of any type.
static constexpr int64_t kSumBytes = 8;

RowTile::RowTile(Device &device, const RowLayout &hostLayout, Stages stages)
    : device(device), builder(device.builder),
      hostThreads(hostLayout.getThreads()), layout([&] {
        RowLayout own = hostLayout;
        own.deal.threads = device.pass(hostLayout.deal.threads);
        return own;
      }()),
      slot(layout.rows.isSameAs(1) ? 0 : device.thread / layout.deal.threads),
      thread(device.thread - slot * layout.deal.threads) {
  auto makeRoom = [&](Reductions reductions) {
    planes = std::max<int64_t>(planes, std::ssize(reductions));
    for (ordered::ReduceOp op : reductions)
      termBytes = std::max<int64_t>(termBytes, getByteWidth(getTermType(op)));
  };
  makeRoom(device.scope.getKernel().getColumnReductions());
  if (!layout.keepsLanes())
    for (const Kernel::Stage &stage : stages)
      makeRoom(stage.reductions);
  if (!planes)
    return;

  Integer terms = hostLayout.rows * hostLayout.getLineLength();
  int64_t mostTerms = terms.getConstant().value_or(kReductionBlock);
  planes = std::clamp<int64_t>((kSharedBytes - device.getSharedBytes()) /
                                   (mostTerms * termBytes),
                               1, planes);
  if (!layout.keepsLanes())
    sums = device.allocateShared(
        builder.getI8Type(), device.threads / kWarpSize * planes * kSumBytes);
  lines = device.allocateLastShared(terms * (planes * termBytes));
}

int64_t RowTile::getSpareBytes(const Device &device) {
  int64_t widest = sizeof(float);
  for (auto op :
       device.scope.getKernel().getFunction().getOps<ordered::ReduceOp>())
    widest = std::max<int64_t>(widest, getByteWidth(getTermType(op)));
  return kSharedBytes - kReductionBlock * widest;
}

void RowTile::moveTo(Integer newRow, std::optional<Integer> end,
                     Integer newBegin) {
  row = end ? min(newRow, *end - 1) : newRow;
  rowExists = end ? builder.less(newRow, *end) : Value();
  begin = newBegin;
  dealt.reset();
  elements.clear();
}

void RowTile::deal(Integer first, Integer columns) {
  if (dealt && dealt->first.isSameAs(first) && dealt->second.isSameAs(columns))
    return;
  dealt = {first, columns};
  pieces = layout.deal.getPieces(device, thread, first, columns);
  elements = std::vector(pieces.size(), getElements(layout.deal.width));
}

Elements RowTile::getElements(int64_t width) const {
  Elements fresh(device.scope, width);
  for (auto [tensor, value] : results)
    fresh.bind(tensor, value);
  return fresh;
}

Values RowTile::readTerms(ordered::ReduceOp op) {
  Values terms;
  for (auto [piece, own] : llvm::zip_equal(pieces, elements))
    terms.push_back(orIdentity(device, op, piece.isInside,
                               own.read(op.getInput(), row, piece.column)));
  return terms;
}

void RowTile::write(ArrayRef<Kernel::Output> outputs) {
  if (outputs.empty())
    return;
  // All loads go before the first store's branch.
  for (auto [piece, own] : llvm::zip_equal(pieces, elements))
    for (const Kernel::Output &output : outputs)
      own.read(output.value, row, piece.column);
  for (auto [piece, own] : llvm::zip_equal(pieces, elements))
    builder.when(builder.both(rowExists, piece.isInside), [&] {
      for (const Kernel::Output &output : outputs)
        own.write(output, row, piece.column);
    });
}

Values RowTile::sweep(const Kernel::Stage &stage) {
  Integer columns = device.scope.getColumns(stage.space);
  Values totals;
  if (layout.keepsLanes()) {
    deal(begin, columns);
    for (ordered::ReduceOp op : stage.reductions)
      totals.push_back(sumInRegisters(op, readTerms(op)));
    write(stage.outputs);
    return totals;
  }

  Integer span = layout.deal.getSpan(), length = span;
  if (layout.parts > 1)
    length = min(divideUp(columns - begin, span), layout.parts) * span;
  // There is more than one round only if the lines lack room.
  do {
    Reductions round = Reductions(stage.reductions)
                           .drop_front(totals.size())
                           .take_front(planes);
    auto visit = [&](Integer offset) {
      deal(begin + offset, columns);
      for (auto [plane, op] : llvm::enumerate(round))
        storeTerms(getLine(slot, plane, op).from(offset), readTerms(op));
      if (totals.empty())
        write(stage.outputs);
    };
    if (layout.parts > 1)
      builder.loop(0, length, span, visit);
    else
      visit(0);
    if (!round.empty())
      totals.append(sumInSharedMemory(round, length));
  } while (totals.size() < stage.reductions.size());
  return totals;
}

Value RowTile::sumInRegisters(ordered::ReduceOp op, ValueRange terms) {
  int64_t threads = *layout.deal.threads.getConstant();
  int64_t width = layout.deal.width;
  size_t vectors = std::min<size_t>(llvm::PowerOf2Ceil(terms.size()),
                                    kReductionLanes / (threads * width));
  Values lanes;
  for (size_t first : llvm::seq(vectors)) {
    Value sum = getIdentity(device, op, width);
    for (size_t piece = first; piece < terms.size(); piece += vectors)
      sum = combine(device, op, sum, terms[piece]);
    lanes.append(device.unpack(sum));
  }
  return combineLanes(device, op.getCombiner(), lanes, threads, width);
}

SharedTerms RowTile::getLine(Integer rowSlot, int64_t plane,
                             ordered::ReduceOp op) {
  Integer bytes = layout.getLineLength() * termBytes;
  Value memory = builder.advance(lines, builder.getI8Type(),
                                 (rowSlot * planes + plane) * bytes);
  return {device, memory, getTermType(op), layout.deal.width};
}

void RowTile::storeTerms(const SharedTerms &line, ValueRange terms) {
  for (auto [piece, term] : llvm::zip_equal(pieces, terms))
    line.store(term, piece.offset);
}

/// Has a warp sum the row's lines. Each thread takes four lanes.
Values RowTile::sumLines(Reductions reductions, Integer length) {
  constexpr int64_t kThreadLanes = kReductionLanes / kWarpSize;
  Values totals;
  for (auto [plane, op] : llvm::enumerate(llvm::to_vector(reductions))) {
    SharedTerms line = getLine(slot, plane, op);
    int64_t width = std::min<int64_t>(
        kThreadLanes, kVectorBytes / getByteWidth(getTermType(op)));
    // Whole batches need no loop for the rest.
    int64_t batch = llvm::MinAlign(length.getAlignment() / kReductionLanes, 8);
    Values lanes;
    for (int64_t first = 0; first < kThreadLanes; first += width)
      lanes.append(device.unpack(combineChain(
          device, op.getCombiner(), getIdentity(device, op, width),
          length / (kReductionLanes * batch) * batch, batch, [&](Integer turn) {
            return line.from(turn * kReductionLanes)
                .load(device.lane * width + first * kWarpSize, width);
          })));
    totals.push_back(
        combineLanes(device, op.getCombiner(), lanes, kWarpSize, width));
  }
  return totals;
}

Values RowTile::sumInSharedMemory(Reductions reductions, Integer length) {
  Values totals;
  if (layout.deal.threads.isSameAs(kWarpSize)) {
    device.synchronizeWarp();
    totals = sumLines(reductions, length);
    device.synchronizeWarp();
    return totals;
  }

  auto getSum = [&](size_t plane) {
    return builder.advance(sums, builder.getI8Type(),
                           (slot * planes + plane) * kSumBytes);
  };
  device.synchronize();
  builder.when(builder.less(thread, kWarpSize), [&] {
    Values own = sumLines(reductions, length);
    builder.when(builder.equal(thread, 0), [&] {
      for (auto [plane, total] : llvm::enumerate(own))
        builder.store(total, getSum(plane), 0);
    });
  });
  device.synchronize();
  for (auto [plane, op] : llvm::enumerate(reductions))
    totals.push_back(builder.load(getTermType(op), getSum(plane), 0));
  return totals;
}

void RowTile::shareTerms(
    Reductions reductions,
    function_ref<void(size_t, ArrayRef<SharedTerms>)> visit) {
  for (size_t first = 0; first < reductions.size(); first += planes) {
    Reductions round = reductions.drop_front(first).take_front(planes);
    for (auto [plane, op] : llvm::enumerate(round)) {
      Values terms = readTerms(op);
      for (Value &term : terms)
        term = orIdentity(device, op, rowExists, term);
      storeTerms(getLine(slot, plane, op), terms);
    }
    device.synchronize();
    for (auto [plane, op] : llvm::enumerate(round)) {
      SmallVector<SharedTerms> rows;
      for (int64_t rowSlot : llvm::seq(*layout.rows.getConstant()))
        rows.push_back(getLine(rowSlot, plane, op));
      visit(first + plane, rows);
    }
    device.synchronize();
  }
}

void RowTile::remember(Reductions reductions, ValueRange values) {
  for (auto [op, value] : llvm::zip_equal(reductions, values)) {
    results.emplace_back(op->getResult(0), value);
    for (Elements &own : elements)
      own.bind(op->getResult(0), value);
  }
}

void RowTile::run(Stages stages) {
  for (const Kernel::Stage &stage : stages)
    remember(stage.reductions, sweep(stage));
  finish();
}

void RowTile::once(function_ref<void()> body) {
  builder.when(builder.both(rowExists, builder.equal(thread, 0)), body);
}

void RowTile::finish() {
  once([&] { getElements(1).finishRow(row); });
}

} // namespace halfulp::nvvm
