// The bytes of a run of terms.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_CODES_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_CODES_H

#include "Tiling.h"

namespace halfulp::nvvm::quantize {

/// The codes of each of `terms` times `multiplier`, as one vector to store.
/// They round stochastically if there are `draws`, one for each.
mlir::Value encode(Device &device, Format format, mlir::ValueRange terms,
                   mlir::Value multiplier, mlir::ValueRange draws);

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_CODES_H
