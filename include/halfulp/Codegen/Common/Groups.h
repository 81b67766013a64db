// Groups of rows or of terms, whose sizes only a running kernel can read.

#ifndef HALFULP_CODEGEN_COMMON_GROUPS_H
#define HALFULP_CODEGEN_COMMON_GROUPS_H

#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

struct Group {
  Integer index, first, size;
  /// Its first term in a column copy, where each group before it is padded.
  Integer paddedFirst;
};

/// Each group is cut into tiles from its own first row. An empty one has none.
struct GroupTile {
  Group group;
  /// Within its group.
  Integer number;
  /// Its rows, counted from the tensor's first.
  Integer first, size;
};

/// Finds groups by a scalar loop over their sizes. It clamps those, so that
/// whatever they are, each group lies within its tensor.
///
/// Only `getCount` and `boundTiles` may be asked on the host.
class Groups {
public:
  /// Groups of terms have their sizes rounded up to the op's `multiple`.
  Groups(KernelScope &scope, ordered::GroupedContractOp op);
  /// The op must have groups.
  Groups(KernelScope &scope, ordered::QuantizeOp op);

  Integer getCount() const { return count; }
  /// `index` may be the count, which gives the empty group where all end.
  Group get(Integer index) const;

  /// No sizes make more tiles of `tileRows` than this.
  Integer boundTiles(Integer tileRows) const;
  /// A tile after the last is an empty one, of the group where all end.
  GroupTile findTile(Integer number, Integer tileRows) const;

  /// Reports sizes that are negative or do not add up. One thread has to run
  /// this, even if the kernel has no other work.
  void check() const;

protected:
  Integer read(Integer index, mlir::Value exists = {}) const;
  Integer clamp(Integer size, Integer first) const;
  Group complete(mlir::ValueRange start) const;

  KernelScope &scope;
  KernelBuilder &builder;
  mlir::Operation *op;
  mlir::Value sizes;
  Integer count, total;
  /// What a size is rounded up to, for `first` and for `paddedFirst`.
  int64_t multiple = 1, paddedMultiple = 1;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_GROUPS_H
