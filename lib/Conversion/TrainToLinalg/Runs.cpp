#include "Runs.h"

#include "Lookup.h"

using namespace mlir;

namespace halfulp::conversion {

static Value addUp(TensorBuilder &builder, Value numbers) {
  Shape shape = builder.shapeOf(numbers);
  Value init = builder.empty(shape, builder.getI64Type());
  return builder.withShape(
      ordered::ScanOp::create(builder, init.getType(), ordered::Combiner::Add,
                              numbers, init,
                              /*dimension=*/0, /*reverse=*/false),
      shape);
}

Runs::Runs(TensorBuilder &builder, Value lengths)
    : builder(builder), lengths(lengths), ends(addUp(builder, lengths)) {}

Value Runs::findOwners(Extent positions) const {
  Value ones = builder.fill({builder.shapeOf(ends).front(), 1},
                            builder.getI64IntegerAttr(1));
  Value endings =
      scatter(builder, ordered::Combiner::Add, ends, ones, positions);
  return addUp(builder, builder.reshape(endings, positions));
}

Scalar Runs::getLength(Scalar run) const {
  return builder.extract(lengths, run.to(builder.getIndexType()));
}

Scalar Runs::getStart(Scalar run) const {
  Scalar end = builder.extract(ends, run.to(builder.getIndexType()));
  return end - getLength(run);
}

} // namespace halfulp::conversion
