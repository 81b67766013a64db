#include "PrefetchQueue.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace halfulp::cpu {

using Values = KernelBuilder::Values;

/// More would push each other out of a second-level cache.
static constexpr int64_t kMostLines = 4096;
/// A row is taken to be consecutive in memory for this many elements. They fill
/// as many lines as each has bytes.
static constexpr int64_t kRun = kCacheLine;
static constexpr size_t kMostTensors = 8;

Integer PrefetchQueue::reserve(KernelBuilder &builder, Scratch &scratch,
                               int64_t terms) {
  return scratch.reserve(builder.getI64Type(),
                         kMostLines + kMostTensors * (sizeof(double) + 1) +
                             terms / kTermsPerLine);
}

PrefetchQueue::PrefetchQueue(KernelScope &scope, int64_t width, Value memory,
                             Integer totalTerms)
    : scope(scope), builder(scope.getBuilder()), width(width), memory(memory),
      taken(builder.allocate(builder.getI64Type(), 1)),
      limit(min(totalTerms / kTermsPerLine, kMostLines)) {
  builder.store(builder.get(0), taken, 0);
}

static void storeAddress(KernelBuilder &builder, Value address, Value memory,
                         Integer place) {
  builder.store(
      LLVM::PtrToIntOp::create(builder, builder.getI64Type(), address), memory,
      place);
}

Integer PrefetchQueue::push(Integer end, const Elements::Access &access) const {
  Type element = getElementTypeOrSelf(access.tensor);
  Value run = builder.advance(scope.getBuffer(access.tensor), element,
                              access.offset.getBase());
  // Where rows do not start with a line, a run reaches into one more.
  auto type = cast<RankedTensorType>(access.tensor.getType());
  int64_t lines = getByteWidth(element), length = type.getShape().back();
  lines += ShapedType::isDynamic(length) || length * lines % kCacheLine;
  for (int64_t line : llvm::seq(lines))
    storeAddress(builder,
                 builder.advance(run, builder.getI8Type(), line * kCacheLine),
                 memory, end + line);
  return end + lines;
}

void PrefetchQueue::add(const Block &block, Range rows, Touch touch) {
  if (width == 1)
    return;
  auto addRun = [&](Integer row, Integer column, Integer end) {
    Elements elements = Elements::rehearse(scope, width);
    touch(elements, block.locate(row, column, width));
    size_t tensors = 0;
    // What is the same for all rows, as a bias is, stays in the cache anyway.
    for (const Elements::Access &access : elements.getAccesses())
      if (access.offset.isConsecutive() &&
          cast<TensorType>(access.tensor.getType()).getRank() > 1 &&
          tensors++ < kMostTensors)
        end = push(end, access);
    return min(end, limit);
  };
  auto addRow = [&](Integer row, ValueRange before) {
    Value hasRoom = builder.less({builder, before[0]}, limit);
    Integer columns(builder,
                    builder.select(hasRoom, builder.get(block.columns.size),
                                   builder.get(0)));
    return builder.loop(
        0, columns, kRun, before, [&](Integer column, ValueRange end) {
          return Values{builder.get(addRun(row, column, {builder, end[0]}))};
        });
  };
  count = {builder, builder.loop(rows.first, rows.end(), 1, builder.get(count),
                                 addRow)[0]};
}

void PrefetchQueue::addFactor(Block block, Integer part, Integer parts) {
  if (!block.hasContiguousRows())
    block = block.transpose();
  Integer share = divideUp(block.rows.size, parts);
  add(block, {part * share, min(share, block.rows.size - part * share)},
      [&](Elements &elements, const Position &position) {
        elements.read(block.tensor, position);
      });
}

void PrefetchQueue::addResult(const Block &block) {
  if (scope.getSizes(block.tensor).back().isSameAs(1))
    return;
  Value lanes = builder.constant(getElementTypeOrSelf(block.tensor), 0, width);
  add(block, {0, block.rows.size},
      [&](Elements &elements, const Position &position) {
        elements.finish(block.tensor, lanes, position);
      });
}

void PrefetchQueue::close(Integer terms) {
  // Whoever finds the queue empty asks for a line that is there already.
  builder.loop(count, count + terms / kTermsPerLine, 1, [&](Integer place) {
    storeAddress(builder, memory, memory, place);
  });
}

Value PrefetchQueue::take(Integer terms) const {
  Integer first(builder, builder.load(builder.getI64Type(), taken, 0));
  builder.store(builder.get(min(first + terms / kTermsPerLine, count)), taken,
                0);
  return builder.advance(memory, builder.getI64Type(), first);
}

} // namespace halfulp::cpu
