// What the shape rules of convolutions and pools share.

#ifndef HALFULP_LIB_DIALECT_TRAIN_WINDOWS_H
#define HALFULP_LIB_DIALECT_TRAIN_WINDOWS_H

#include "halfulp/Interfaces/ShapeRule.h"

namespace halfulp::train {

/// Requires an entry of `least` or more for each of `rank` spatial dimensions.
/// They fit in 32 bits, so that the product of two cannot overflow.
inline llvm::LogicalResult checkAxes(ShapeContext &shapes,
                                     llvm::ArrayRef<int64_t> entries,
                                     size_t rank, int64_t least,
                                     llvm::StringRef name) {
  if (entries.size() != rank)
    return shapes.reject("needs " + name + " for " + llvm::Twine(rank) +
                         " spatial dimensions, but has " +
                         llvm::Twine(entries.size()));
  for (int64_t entry : entries)
    if (entry < least || !llvm::isInt<32>(entry))
      return shapes.reject("needs " + name + " from " + llvm::Twine(least) +
                           " to 2^31 - 1, but has " + llvm::Twine(entry));
  return llvm::success();
}

/// How many positions a window covers, from its first tap to its last.
inline Extent getSpan(ShapeContext &shapes, Extent taps, int64_t dilation) {
  return shapes.add(shapes.multiply(taps, dilation), 1 - dilation);
}

/// How many windows fit in `size` positions and `padding` more.
inline Extent countWindows(ShapeContext &shapes, Extent size, int64_t padding,
                           Extent span, int64_t stride) {
  shapes.requireAtMost(span, shapes.add(size, padding),
                       "a window that fits in the padded input");
  // The constants meet first, so that a size that is kept stays one value.
  Extent gain = shapes.add(shapes.multiply(span, -1), padding + stride);
  return shapes.divide(shapes.add(size, gain), stride);
}

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_WINDOWS_H
