// What the blocks of quantized copies say about their dynamic sizes.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WHOLEBLOCKS_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WHOLEBLOCKS_H

#include "Tiling.h"

namespace halfulp::nvvm::contract {

/// `site`, with the multiples that the kernel's reshapes prove if `op` reads
/// quantized copies. Their loads can then be wide, and need no masks.
Site assumeWholeBlocks(Site site, Contraction op);

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_WHOLEBLOCKS_H
