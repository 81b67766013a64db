// Groups of rows, whose sizes are known only at run time.

#ifndef HALFULP_LIB_REFERENCE_GROUPS_H
#define HALFULP_LIB_REFERENCE_GROUPS_H

#include "Frame.h"

namespace halfulp::reference {

/// Consecutive rows, lines or terms.
struct Span {
  int64_t first, count;
};

/// Cuts `total` rows into groups of `sizes`. Fails, naming `op`, if a size is
/// negative or they do not add up (N13). With a `multiple`, each size is first
/// rounded up to it, and the groups may end sooner.
mlir::FailureOr<std::vector<Span>> cutIntoGroups(mlir::Operation *op,
                                                 const Tensor &sizes,
                                                 int64_t total,
                                                 int64_t multiple = 1);

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_GROUPS_H
