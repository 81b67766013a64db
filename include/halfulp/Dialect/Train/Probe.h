// Ops that watch a program's values, and change none.

#ifndef HALFULP_DIALECT_TRAIN_PROBE_H
#define HALFULP_DIALECT_TRAIN_PROBE_H

#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::train {

/// The grades of `train.check_finite`.
struct Grade {
  static constexpr int32_t kFinite = 0, kInfinite = 1, kNan = 2;
};

/// Where each number is in the result of `train.measure`.
struct Measurement {
  static constexpr int64_t kSquaredError = 0, kSquaredNorm = 1, kUlps = 2,
                           kLargest = 3, kOverflowed = 4, kFlushed = 5,
                           kSubnormal = 6, kZeros = 7, kNonFinite = 8,
                           kHistogram = 9;
  /// One beyond each end of f32's range.
  static constexpr int64_t kLeastExponent = -150, kGreatestExponent = 128;
  static constexpr int64_t kSize =
      kHistogram + kGreatestExponent - kLeastExponent + 1;
};

} // namespace halfulp::train

#define GET_OP_CLASSES
#include "halfulp/Dialect/Train/Probe.h.inc"

#endif // HALFULP_DIALECT_TRAIN_PROBE_H
