// Finds groups with a whole warp, which reads 32 of their sizes at a time.

#ifndef HALFULP_LIB_CODEGEN_NVVM_WARPGROUPS_H
#define HALFULP_LIB_CODEGEN_NVVM_WARPGROUPS_H

#include "Device.h"
#include "halfulp/Codegen/Common/Groups.h"

namespace halfulp::nvvm {

/// With hundreds of groups, the scalar loop would cost more than a tile's work.
/// All lanes of a warp must ask together, with the same arguments.
///
/// Under bad sizes a tile may be empty though it is not after the last, and an
/// empty group's `paddedFirst` may lie past the column copy.
class WarpGroups : private codegen::Groups {
public:
  template <typename Op>
  WarpGroups(Device &device, Op op)
      : Groups(device.scope, op), device(device) {}

  using Groups::check;
  using Groups::getCount;
  codegen::Group get(Integer index) const;
  codegen::GroupTile findTile(Integer number, Integer tileRows) const;

private:
  Integer readOwn(Integer first, Integer end) const;
  Integer sumUpToLane(Integer term) const;
  Integer fetch(Integer value, Integer lane) const;

  Device &device;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_WARPGROUPS_H
