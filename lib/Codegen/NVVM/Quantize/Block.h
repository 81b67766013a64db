// What a block does with its tile: it reads it once, measures it, and writes
// its part of each copy.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_BLOCK_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_BLOCK_H

#include "../Traffic.h"
#include "Tiling.h"

namespace halfulp::nvvm::quantize {

/// The tile must have an element. Gives this thread's share of each `amax` that
/// the op measures, in the order of its results.
Values quantizeTile(Device &device, ordered::QuantizeOp op,
                    const Tiling &tiling, const Traffic &traffic,
                    const Place &place);

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_BLOCK_H
