// Arithmetic on sizes, written as formulas.

#ifndef HALFULP_LIB_CONVERSION_SIZE_H
#define HALFULP_LIB_CONVERSION_SIZE_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

/// An extent, or a difference of extents. Unlike a `Scalar` it folds, so that
/// what follows from static sizes is static.
class Size {
public:
  Size(TensorBuilder &builder, Extent extent)
      : builder(&builder), extent(extent) {}
  operator Extent() const { return extent; }

  bool is(int64_t constant) const { return extent.isSameAs(constant); }
  /// This size as an `index`.
  Scalar scalar() const { return builder->size(extent); }

  /// Another size, of the same builder.
  Size with(Extent result) const { return {*builder, result}; }
  Size with(Scalar result) const { return with(Extent(result.getValue())); }

  Size operator+(Extent other) const;
  Size operator-(Extent other) const;
  Size operator*(Extent other) const;
  // These two are for a size that is not negative.
  Size operator/(Extent divisor) const;
  Size divideUp(Extent divisor) const;

  Size atLeast(Extent least) const;
  Size atMost(Extent most) const;

private:
  TensorBuilder *builder;
  Extent extent;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_SIZE_H
