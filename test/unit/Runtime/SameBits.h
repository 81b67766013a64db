// Compares results bit for bit.

#ifndef HALFULP_TEST_UNIT_RUNTIME_SAMEBITS_H
#define HALFULP_TEST_UNIT_RUNTIME_SAMEBITS_H

#include "halfulp/Runtime/Tensor.h"
#include "gtest/gtest.h"

#include <cstring>

namespace halfulp {

/// FP8's NaNs are left out, since `train.quantize` fixes their bits.
inline bool isNan(HalfulpElementType type, uint64_t bits) {
  switch (type) {
  case HalfulpF16:
    return (bits & 0x7FFF) > 0x7C00;
  case HalfulpBF16:
    return (bits & 0x7FFF) > 0x7F80;
  case HalfulpF32:
    return (bits & 0x7FFFFFFF) > 0x7F800000;
  case HalfulpF64:
    return bits << 1 > uint64_t{0x7FF} << 53;
  default:
    return false;
  }
}

/// Whether `other` holds the elements of `tensor`. All NaNs count as one (N1).
inline testing::AssertionResult haveSameBits(const runtime::Tensor &tensor,
                                             const void *other) {
  HalfulpElementType type = tensor.getElementType();
  size_t width = runtime::getElementBytes(type);
  for (size_t start = 0; start < tensor.getBytes().size(); start += width) {
    uint64_t first = 0, second = 0;
    std::memcpy(&first, &tensor.getBytes()[start], width);
    std::memcpy(&second, static_cast<const char *>(other) + start, width);
    if (first != second && !(isNan(type, first) && isNan(type, second)))
      return testing::AssertionFailure()
             << "element " << start / width << " has the bits " << first
             << " and " << second;
  }
  return testing::AssertionSuccess();
}

} // namespace halfulp

#endif // HALFULP_TEST_UNIT_RUNTIME_SAMEBITS_H
