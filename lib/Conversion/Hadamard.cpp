#include "Hadamard.h"

#include "halfulp/Numerics/Quantize.h"

using namespace mlir;

namespace halfulp::conversion {

/// A generic has one result, so each term picks its own of the sixteen.
Value applyHadamard(TensorBuilder &builder, Value terms) {
  Shape shape = builder.shapeOf(terms);
  return builder.generate(shape, builder.getF32Type(), [&](Point &at) {
    SmallVector<Scalar> place = at.coordinates();
    Scalar own = place.back() % kHadamardTerms, first = place.back() - own;
    Values run;
    for (int64_t term : llvm::seq(kHadamardTerms)) {
      place.back() = first + term;
      run.push_back(builder.extract(terms, place).getValue());
    }
    numerics::QuantizeSteps(builder, builder.getLoc()).transform(run);
    Scalar picked(builder, run.front());
    for (int64_t term : llvm::seq<int64_t>(1, kHadamardTerms))
      picked = select(own == term, Scalar(builder, run[term]), picked);
    return picked;
  });
}

} // namespace halfulp::conversion
