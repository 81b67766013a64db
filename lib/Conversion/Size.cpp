#include "Size.h"

namespace halfulp::conversion {

static bool areConstant(Extent lhs, Extent rhs) {
  return lhs.isConstant() && rhs.isConstant();
}

Size Size::operator+(Extent other) const {
  return with(is(0) ? other : builder->add(extent, other));
}

Size Size::operator-(Extent other) const {
  return with(extent.isSameAs(other) ? 0 : builder->subtract(extent, other));
}

Size Size::operator*(Extent other) const {
  return with(builder->product({extent, other}));
}

Size Size::operator/(Extent divisor) const {
  if (areConstant(extent, divisor))
    return with(extent.getConstant() / divisor.getConstant());
  return divisor.isSameAs(1) ? *this : with(scalar() / builder->size(divisor));
}

Size Size::divideUp(Extent divisor) const {
  return (*this + (with(divisor) - 1)) / divisor;
}

Size Size::atLeast(Extent least) const {
  if (areConstant(extent, least))
    return with(std::max(extent.getConstant(), least.getConstant()));
  return with(maximum(scalar(), builder->size(least)));
}

Size Size::atMost(Extent most) const {
  if (areConstant(extent, most))
    return with(std::min(extent.getConstant(), most.getConstant()));
  return with(minimum(scalar(), builder->size(most)));
}

} // namespace halfulp::conversion
