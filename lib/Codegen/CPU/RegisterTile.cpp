#include "RegisterTile.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

using Values = KernelBuilder::Values;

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
                              Integer depth, Values sums) const {
  if (sums.empty())
    sums.assign(rows * vectors, builder.constant(right.element, 0, width));
  Matrix lefts = left.transposed ? left.matrix.from(builder, 0, row)
                                 : left.matrix.from(builder, row, 0);
  Matrix rights = right.from(builder, 0, column);
  return builder.loop(0, depth, 1, sums, [&](Integer term, ValueRange before) {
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
  });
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

void RegisterTile::prefetch(KernelBuilder &builder, const Matrix &tile) const {
  int64_t line = kCacheLine / getByteWidth(tile.element);
  for (int64_t row : llvm::seq(rows))
    for (int64_t column = 0; column < getColumns(); column += line)
      LLVM::Prefetch::create(builder, tile.from(builder, row, column).data,
                             /*rw=*/0, /*hint=*/3, /*cache=*/1);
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
