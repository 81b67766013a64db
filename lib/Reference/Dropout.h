// Dropout's mask, which attention has too.

#ifndef HALFULP_LIB_REFERENCE_DROPOUT_H
#define HALFULP_LIB_REFERENCE_DROPOUT_H

#include "halfulp/Numerics/Philox.h"

namespace halfulp::reference {

struct Dropout {
  /// The factor of the element at the row-major `index`.
  template <typename T>
  T keep(uint64_t index) const {
    if (numerics::randomBits(seed, stream, index) <
        std::floor(probability * 0x1p32))
      return 0;
    return static_cast<T>(1 / (1 - probability));
  }

  uint64_t seed;
  uint32_t stream;
  double probability;
};

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_DROPOUT_H
