#include "PoolAxis.h"

namespace halfulp::conversion {

// An adaptive pool cuts `total` positions into `parts`, which may overlap. The
// windows that hold a position are such a part too, with the sizes swapped.

static Size getPartStart(Size part, Size total, Size parts) {
  return parts.is(1) ? part.with(0) : part * total / parts.atLeast(1);
}

static Size getPartLength(Size part, Size total, Size parts) {
  if (parts.is(1))
    return total;
  return ((part + 1) * total).divideUp(parts.atLeast(1)) -
         getPartStart(part, total, parts);
}

static Size getLongestPart(Size total, Size parts) {
  if (parts.is(1))
    return total;
  return (total + parts - 1).divideUp(parts.atLeast(1)).atMost(total);
}

static Scalar isWithin(Size coordinate, Size size) {
  Scalar isAbove = coordinate.scalar() >= 0;
  return isAbove & (coordinate.scalar() < size.scalar());
}

static Candidate keepIf(Scalar exists, Size coordinate) {
  return {coordinate.with(select(exists, coordinate.scalar(), 0)), exists};
}

PoolAxis::PoolAxis(Size inputs, Size outputs, std::optional<Fixed> fixed)
    : inputs(inputs), outputs(outputs), fixed(fixed) {
  Extent from = inputs, to = outputs;
  if (fixed || !from.isConstant() || !to.isConstant() || outputs.is(0) ||
      from.getConstant() % to.getConstant() != 0)
    return;
  int64_t taps = from.getConstant() / to.getConstant();
  this->fixed = Fixed{taps, taps};
}

Size PoolAxis::getMostTaps() const {
  if (!fixed && outputs.is(0))
    return inputs.with(1);
  return fixed ? inputs.with(fixed->taps) : getLongestPart(inputs, outputs);
}

Size PoolAxis::getMostWindows() const {
  if (isWhole())
    return outputs;
  if (!fixed)
    return getLongestPart(outputs, inputs);
  return fixed->dilation == 1 ? getMostTaps().divideUp(fixed->stride)
                              : getMostTaps();
}

bool PoolAxis::isWhole() const {
  return outputs.is(1) && (!fixed || (inputs.is(fixed->taps) &&
                                      fixed->dilation == 1 && !fixed->padding));
}

Size PoolAxis::countTaps(Size window) const {
  return fixed ? getMostTaps() : getPartLength(window, inputs, outputs);
}

Size PoolAxis::countInside(Size window, bool padded) const {
  if (!fixed || (!fixed->overhangs && (padded || !fixed->padding)))
    return countTaps(window);
  int64_t margin = padded ? fixed->padding : 0;
  Size start = window * fixed->stride - fixed->padding;
  return (start + fixed->taps).atMost(inputs + margin) - start.atLeast(-margin);
}

Candidate PoolAxis::findTap(Size window, Size tap) const {
  if (!fixed)
    return {getPartStart(window, inputs, outputs) + tap, {}};
  Size position =
      window * fixed->stride + (tap * fixed->dilation - fixed->padding);
  if (!fixed->padding && !fixed->overhangs)
    return {position, {}};
  return keepIf(isWithin(position, inputs), position);
}

Candidate PoolAxis::findWindow(Size position, Size slot) const {
  if (isWhole())
    return {position.with(0), {}};
  if (!fixed)
    return keepIf(slot.scalar() <
                      getPartLength(position, outputs, inputs).scalar(),
                  getPartStart(position, outputs, inputs) + slot);

  // Without dilation the windows are neighbours. With it, each tap is tried.
  Size padded = position + fixed->padding, back = getMostWindows() - 1 - slot;
  bool isDense = fixed->dilation == 1;
  Size start = padded - back * fixed->dilation;
  Size window = isDense ? padded / fixed->stride - back
                        : start.atLeast(0) / fixed->stride;
  Size found = window * fixed->stride;
  Scalar hasTap = isDense ? (padded - found).scalar() < fixed->taps
                          : found.scalar() == start.scalar();
  // Only the ends are moved into range, so that neighbouring positions read
  // neighbouring windows.
  Scalar isInside = isWithin(window, outputs);
  return {keepIf(isInside, window).coordinate, hasTap & isInside};
}

} // namespace halfulp::conversion
