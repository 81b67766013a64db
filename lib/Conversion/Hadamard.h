// A quantizer's Hadamard transform, on a whole tensor.

#ifndef HALFULP_LIB_CONVERSION_HADAMARD_H
#define HALFULP_LIB_CONVERSION_HADAMARD_H

#include "TensorBuilder.h"

namespace halfulp::conversion {

/// Transforms each run of `kHadamardTerms` along the last dimension of the f32
/// `terms`, which must hold whole runs.
mlir::Value applyHadamard(TensorBuilder &builder, mlir::Value terms);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_HADAMARD_H
