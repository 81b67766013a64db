#include "Runs.h"

#include "../Lookup.h"
#include "Lines.h"

using namespace mlir;

namespace halfulp::conversion {

static Value addUp(TensorBuilder &builder, Value numbers) {
  return scan(builder, ordered::Combiner::Add, numbers, /*dimension=*/0);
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
