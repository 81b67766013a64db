// Sums of products that share no factor, as a depthwise convolution has.
// Vectors run along the result's columns, so each lane is a chain of its own.

#include "Kernels.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::cpu {

/// Chains that advance together hide each other's latency, and share the
/// arithmetic that finds a term.
static constexpr int64_t kChains = 4;

namespace {
class Dot {
public:
  Dot(KernelScope &scope, Integer /*threads*/, const Machine &machine,
      ordered::DotOp op)
      : scope(scope), builder(scope.getBuilder()), op(op),
        type(getElementTypeOrSelf(op.getInit())),
        width(scope.findColumns(op) ? machine.getWidth(type) : 1),
        terms(scope.getSizes(op.getLhs()).front()) {
    Integer columns = scope.getColumns(op);
    Integer results = divideUp(kElementsPerItem, terms);
    tiling = Tiling(scope.getRows(op), columns, divideUp(results, columns),
                    roundUp(max(results, 1), kChains * width));
    items = tiling.getCount();
  }

  void emit(const Task &task) {
    auto [rows, columns] = tiling.getTile(task.item);
    Integer together = columns.size - columns.size % (kChains * width);
    builder.loop(rows.first, rows.end(), 1, [&](Integer row) {
      builder.loop(0, together, kChains * width, [&](Integer column) {
        emitVectors(row, columns.first + column, kChains, {});
      });
      builder.vectorLoop(
          columns.size - together, width, [&](Integer column, Value mask) {
            emitVectors(row, columns.first + together + column, 1, mask);
          });
    });
  }

  Integer items;
  Scratch scratch;

private:
  using Values = KernelBuilder::Values;

  /// Computes and finishes `count` vectors of `row`, from `column` on.
  void emitVectors(Integer row, Integer column, int64_t count, Value mask) {
    SmallVector<Position> positions;
    for (int64_t vector : llvm::seq(count))
      positions.push_back(
          Elements(scope, width).locate(op, row, column + vector * width));
    Values zeros(count, builder.constant(type, 0, width));
    Values sums = builder.loop(
        0, terms, op.getSegment(), zeros,
        [&](Integer first, ValueRange totals) {
          Values chains =
              builder.loop(first, min(first + op.getSegment(), terms), 1, zeros,
                           [&](Integer term, ValueRange before) {
                             return addProducts(before, term, positions, mask);
                           });
          for (auto [chain, total] : llvm::zip_equal(chains, totals))
            chain = arith::AddFOp::create(builder, total, chain);
          return chains;
        });
    for (int64_t vector : llvm::seq(count))
      Elements(scope, width, mask)
          .finish(op, sums[vector], row, column + vector * width);
  }

  Values addProducts(ValueRange chains, Integer term,
                     ArrayRef<Position> positions, Value mask) {
    Elements elements(scope, width, mask);
    Values after;
    for (auto [chain, inResult] : llvm::zip_equal(chains, positions)) {
      Position position = {term};
      position.append(inResult);
      Value lhs = builder.convert(elements.read(op.getLhs(), position), type);
      Value rhs = builder.convert(elements.read(op.getRhs(), position), type);
      after.push_back(math::FmaOp::create(builder, lhs, rhs, chain));
    }
    return after;
  }

  KernelScope &scope;
  KernelBuilder &builder;
  ordered::DotOp op;
  Type type;
  int64_t width;
  Integer terms;
  Tiling tiling;
};
} // namespace

Value emit(Launcher &launcher, const Machine &machine, ordered::DotOp op) {
  return launch<Dot>(launcher, machine, op);
}

} // namespace halfulp::cpu
