// The run-time check of the sizes of groups (N13).

#ifndef HALFULP_LIB_CONVERSION_GROUPSIZES_H
#define HALFULP_LIB_CONVERSION_GROUPSIZES_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

/// `sizes`, each rounded up to `multiple`, after a check that none is negative
/// and that they add up to `total`. Rounded ones may add up to less.
mlir::Value checkGroupSizes(TensorBuilder &builder, mlir::Value sizes,
                            Extent total, int64_t multiple = 1);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_GROUPSIZES_H
