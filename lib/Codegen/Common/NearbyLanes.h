// Reads lanes that lie close together without a gather.

#ifndef HALFULP_LIB_CODEGEN_COMMON_NEARBYLANES_H
#define HALFULP_LIB_CODEGEN_COMMON_NEARBYLANES_H

#include "halfulp/Codegen/Common/KernelBuilder.h"

namespace halfulp::codegen {

/// As `KernelBuilder::gather`. If the code of `offsets` shows them to be small,
/// fixed distances apart, as under a stride, a flip or a pool's windows, then a
/// vector whose lanes are all wanted is at most two loads and a shuffle.
mlir::Value gatherNearby(KernelBuilder &builder, mlir::Type element,
                         mlir::Value pointer, mlir::Value offsets,
                         mlir::Value mask);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_NEARBYLANES_H
