// Where the windows of a pool lie along one dimension.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLAXIS_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLAXIS_H

#include "../Size.h"

namespace halfulp::conversion {

/// A coordinate that is safe to read at, and whether it is the one that was
/// asked for. That is left out where it always is.
struct Candidate {
  Size coordinate;
  std::optional<Scalar> exists;
};

/// Relates `inputs` positions to `outputs` windows. Its functions are for use
/// in a formula, with the formula's coordinates.
class PoolAxis {
public:
  struct Fixed {
    int64_t taps, stride, dilation = 1, padding = 0;
    /// Whether the last window may reach past the padding.
    bool overhangs = false;
  };

  /// Without `fixed` windows it is adaptive.
  PoolAxis(Size inputs, Size outputs, std::optional<Fixed> fixed);

  /// At least as many taps as a window has, or windows as hold a position.
  Size getMostTaps() const;
  Size getMostWindows() const;
  /// Whether there is one window, which is the input.
  bool isWhole() const;
  bool hasEqualWindows() const { return fixed || outputs.is(1); }

  /// How many taps `window` has. Some may be outside the input.
  Size countTaps(Size window) const;
  /// The position of one of them.
  Candidate findTap(Size window, Size tap) const;
  /// How many are inside it, or with `padded` inside its padding.
  Size countInside(Size window, bool padded) const;
  /// The windows that have a tap at `position`, which ascend as `slot` does up
  /// to `getMostWindows`.
  Candidate findWindow(Size position, Size slot) const;

  Size inputs, outputs;

private:
  std::optional<Fixed> fixed;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLAXIS_H
