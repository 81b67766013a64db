// Formulas that mix a tensor's elements with what is reduced from them.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_SLICES_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_SLICES_H

#include "../TensorBuilder.h"

namespace halfulp::conversion {

/// A shape, cut into slices that run through some of its dimensions. A
/// *statistic* is a tensor with an element for each slice.
///
/// A formula should make its cheap terms again from the operands, so that no
/// full-sized intermediate has two users and has to be stored.
class Slices {
public:
  Slices(TensorBuilder &builder, mlir::Type working,
         llvm::ArrayRef<Extent> shape, llvm::ArrayRef<int64_t> dimensions)
      : builder(builder), working(working), shape(shape), reduced(dimensions) {
    Shape through;
    for (auto [dimension, extent] : llvm::enumerate(shape)) {
      if (llvm::is_contained(reduced, static_cast<int64_t>(dimension)))
        through.push_back(extent);
      else
        kept.push_back(static_cast<int64_t>(dimension));
    }
    length = builder.product(through);
  }

  const Dimensions &getKeptDimensions() const { return kept; }
  Shape getStatisticShape() const { return dropDimensions(shape, reduced); }
  /// How many elements a slice has.
  Scalar count(Point &at) const { return at.count(length); }
  /// In a formula for elements, the `statistic` of the point's slice.
  Scalar read(Point &at, mlir::Value statistic) const {
    return at.exact(statistic, kept).to(working);
  }

  mlir::Value forEachElement(Formula formula) const {
    return builder.generate(shape, working, formula);
  }
  mlir::Value forEachSlice(Formula formula) const {
    return builder.generate(getStatisticShape(), working, formula);
  }

  // These give a statistic from a formula for elements.
  mlir::Value reduce(ordered::Combiner combiner, Formula term) const {
    return builder.reduce(combiner, forEachElement(term), reduced);
  }
  mlir::Value sum(Formula term) const {
    return reduce(ordered::Combiner::Add, term);
  }
  mlir::Value average(Formula term) const { return divideByCount(sum(term)); }

  mlir::Value divideByCount(mlir::Value total) const {
    return forEachSlice([&](Point &at) { return at(total) / count(at); });
  }

private:
  TensorBuilder &builder;
  mlir::Type working;
  Shape shape;
  Dimensions reduced, kept;
  Extent length;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_SLICES_H
