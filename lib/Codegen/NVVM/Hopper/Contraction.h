// Matrix products on Hopper: persistent blocks, with TMA and `wgmma`.

#ifndef HALFULP_LIB_CODEGEN_NVVM_HOPPER_CONTRACTION_H
#define HALFULP_LIB_CODEGEN_NVVM_HOPPER_CONTRACTION_H

#include "Plan.h"

namespace halfulp::nvvm::hopper {

/// Whether the site is for Hopper, and `op` multiplies on its tensor cores what
/// TMA can copy. For FP8 no other kernel has the right bits.
bool takes(const Site &site, Contraction op);

/// `segment` is absent if the terms are known to be one.
Launched emitContraction(const Site &site, Contraction op,
                         std::optional<int64_t> segment);

} // namespace halfulp::nvvm::hopper

#endif // HALFULP_LIB_CODEGEN_NVVM_HOPPER_CONTRACTION_H
