// Between numbers and the codes of the 8-bit and 4-bit formats. The compiler
// does arithmetic on bits; this looks numbers up, so that each checks the
// other.

#ifndef HALFULP_LIB_REFERENCE_CODES_H
#define HALFULP_LIB_REFERENCE_CODES_H

#include "llvm/ADT/APFloat.h"

#include <optional>
#include <vector>

namespace halfulp::reference {

class Codes {
public:
  /// Those of E4M3, E5M2, E2M1 or E8M0.
  static const Codes &get(const llvm::fltSemantics &format);

  float widen(uint8_t code) const { return numbers[code]; }

  /// Saturates, and rounds to nearest even, or by the random `draw` if there is
  /// one. NaN becomes +0 in a format that has none.
  uint8_t round(float x, std::optional<uint16_t> draw = std::nullopt) const;

private:
  explicit Codes(const llvm::fltSemantics &format);

  /// By code. The first `finite` of them are the magnitudes, ascending.
  std::vector<float> numbers;
  size_t finite = 0;
  uint8_t sign, nan;
};

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_CODES_H
