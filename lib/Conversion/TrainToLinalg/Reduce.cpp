#include "halfulp/Dialect/Train/Reduce.h"

#include "Lines.h"
#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;

/// The op's input in the type that combines it. An `i1` is counted, and the
/// conversion of the result tests that count.
template <typename Op>
static Value getTerms(TensorBuilder &builder, Op op) {
  Type working = getWorkingType(op);
  Value terms = builder.convert(op.getInput(), working);
  return working.isInteger(1) ? builder.convert(terms, builder.getI64Type())
                              : terms;
}

template <typename Op, Combiner Kind>
static Value lowerReduction(TensorBuilder &builder, Op op) {
  return builder.reduce(Kind, getTerms(builder, op), op.getDimensions());
}

static Value lowerMean(TensorBuilder &builder, train::MeanOp op) {
  Shape input = builder.shapeOf(op.getInput());
  Extent n = builder.product(llvm::map_to_vector(
      op.getDimensions(), [&](int64_t dimension) { return input[dimension]; }));
  Value total = lowerReduction<train::MeanOp, Combiner::Add>(builder, op);
  return builder.generate(builder.shapeOf(op), getWorkingType(op),
                          [&](Point &at) { return at(total) / at.count(n); });
}

static Value lowerCumsum(TensorBuilder &builder, train::CumsumOp op) {
  return scan(builder, Combiner::Add, getTerms(builder, op), op.getDimension(),
              op.getReverse());
}

static Value lowerCumprod(TensorBuilder &builder, train::CumprodOp op) {
  return scan(builder, Combiner::Mul, getTerms(builder, op), op.getDimension());
}

void addReduceLowerings(Lowerings &lowerings) {
  using namespace train;
  lowerings.add<SumOp>(lowerReduction<SumOp, Combiner::Add>);
  lowerings.add<ProdOp>(lowerReduction<ProdOp, Combiner::Mul>);
  lowerings.add<MaxOp>(lowerReduction<MaxOp, Combiner::Max>);
  lowerings.add<MinOp>(lowerReduction<MinOp, Combiner::Min>);
  lowerings.add<MeanOp>(lowerMean);
  lowerings.add<CumsumOp>(lowerCumsum);
  lowerings.add<CumprodOp>(lowerCumprod);
}

} // namespace halfulp::conversion
