// The positions of a shape, for ops that slide a window.

#ifndef HALFULP_LIB_REFERENCE_POINTS_H
#define HALFULP_LIB_REFERENCE_POINTS_H

#include "Layout.h"

namespace halfulp::reference {

using Point = llvm::SmallVector<int64_t, 3>;

/// Every point of `sizes`, in row-major order.
inline std::vector<Point> listPoints(Sizes sizes) {
  std::vector<Point> points(countElements(sizes), Point(sizes.size()));
  for (auto [offset, point] : llvm::enumerate(points)) {
    int64_t rest = offset;
    for (size_t axis : llvm::reverse(llvm::seq(sizes.size()))) {
      point[axis] = rest % sizes[axis];
      rest /= sizes[axis];
    }
  }
  return points;
}

/// The offset of a point that is not in its tensor.
inline constexpr int64_t kOutside = -1;

/// The row-major offset of `point` in `sizes`, or `kOutside`.
inline int64_t findOffset(const Point &point, Sizes sizes) {
  int64_t offset = 0;
  for (auto [coordinate, size] : llvm::zip_equal(point, sizes)) {
    if (coordinate < 0 || coordinate >= size)
      return kOutside;
    offset = offset * size + coordinate;
  }
  return offset;
}

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_POINTS_H
