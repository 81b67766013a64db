#include "Lookahead.h"

using namespace mlir;

namespace halfulp::cpu {

Lookahead::Lookahead(KernelBuilder &builder, const Matrix &block,
                     Integer columns)
    : builder(builder), block(block), columns(columns),
      next(builder.allocate(builder.getI64Type(), 2)) {
  builder.store(builder.get(0), next, 0);
  builder.store(builder.get(0), next, 1);
}

void Lookahead::advance(int64_t count) const {
  Type word = builder.getI64Type();
  Integer row(builder, builder.load(word, next, 0));
  Integer column(builder, builder.load(word, next, 1));
  Matrix run = block.from(builder, row, column);
  int64_t perLine = kCacheLine / getByteWidth(block.element);
  for (int64_t first = 0; first < count; first += perLine)
    prefetchToSecondLevel(builder,
                          builder.advance(run.data, run.element, first));
  Value stays = builder.less(column + count, columns);
  builder.store(builder.select(stays, builder.get(row), builder.get(row + 1)),
                next, 0);
  builder.store(
      builder.select(stays, builder.get(column + count), builder.get(0)), next,
      1);
}

} // namespace halfulp::cpu
