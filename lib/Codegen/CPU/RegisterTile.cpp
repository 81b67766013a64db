#include "RegisterTile.h"

#include "PrefetchQueue.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

using Values = KernelBuilder::Values;

/// The length of a whole segment, over which a tile's sums are fetched.
static constexpr int64_t kUsualTerms = 256;

RegisterTile::RegisterTile(const Machine &machine, Type element,
                           int64_t vectors)
    : rows(machine.registers >= 32 ? 8 : 4), vectors(vectors),
      width(machine.getWidth(element)) {}

RegisterTile::Left RegisterTile::Left::skip(KernelBuilder &builder,
                                            Integer terms) const {
  return {transposed ? matrix.skip(builder, terms)
                     : matrix.from(builder, 0, terms),
          transposed};
}

Values RegisterTile::multiply(KernelBuilder &builder, const Left &left,
                              const Matrix &right, Integer row, Integer column,
                              Integer depth, Values sums,
                              Fetches fetches) const {
  if (sums.empty())
    sums.assign(rows * vectors, builder.constant(right.element, 0, width));
  Matrix lefts = left.transposed ? left.matrix.from(builder, 0, row)
                                 : left.matrix.from(builder, row, 0);
  Matrix rights = right.from(builder, 0, column);
  auto addTerm = [&](Integer term, ValueRange before) {
    Matrix leftTerm = left.transposed ? lefts.from(builder, term, 0)
                                      : lefts.from(builder, 0, term);
    Matrix rightTerm = rights.from(builder, term, 0);
    Values factors, after;
    for (int64_t vector : llvm::seq(vectors))
      factors.push_back(rightTerm.load(builder, 0, vector * width, width));
    for (int64_t index : llvm::seq(rows)) {
      Value element = left.transposed ? leftTerm.load(builder, 0, index, 1)
                                      : leftTerm.load(builder, index, 0, 1);
      element = builder.splat(element, width);
      for (Value factor : factors)
        after.push_back(math::FmaOp::create(builder, element, factor,
                                            before[after.size()]));
    }
    return after;
  };
  if (!fetches.lines)
    return builder.loop(0, depth, 1, sums, addTerm);

  constexpr int64_t kStep = PrefetchQueue::kTermsPerLine;
  int64_t sumsPerStep =
      llvm::divideCeil(rows * getColumns() * kStep, kUsualTerms);
  Integer steps = depth / kStep;
  sums = builder.loop(0, steps, 1, sums, [&](Integer step, ValueRange before) {
    Value line = LLVM::IntToPtrOp::create(
        builder, builder.getPointerType(),
        builder.load(builder.getI64Type(), fetches.lines, step));
    prefetchToSecondLevel(builder, line);
    prefetchToSecondLevel(builder, builder.advance(fetches.sums, right.element,
                                                   step * sumsPerStep));
    Values after = before;
    for (int64_t term : llvm::seq(kStep))
      after = addTerm(step * kStep + term, after);
    return after;
  });
  return depth.isMultipleOf(kStep)
             ? sums
             : builder.loop(steps * kStep, depth, 1, sums, addTerm);
}

Values RegisterTile::load(KernelBuilder &builder, const Matrix &tile) const {
  Values sums;
  for (int64_t index : llvm::seq(rows * vectors))
    sums.push_back(
        tile.load(builder, index / vectors, index % vectors * width, width));
  return sums;
}

void RegisterTile::store(KernelBuilder &builder, ValueRange sums,
                         const Matrix &tile) const {
  for (int64_t index : llvm::seq(rows * vectors))
    tile.store(builder, sums[index], index / vectors, index % vectors * width);
}

void RegisterTile::cover(KernelBuilder &builder, Integer rowCount,
                         Integer columnCount,
                         function_ref<void(Integer, Integer)> body) const {
  builder.loop(0, rowCount, rows, [&](Integer row) {
    builder.loop(0, columnCount, getColumns(),
                 [&](Integer column) { body(row, column); });
  });
}

} // namespace halfulp::cpu
