// Decodes FP4 four numbers at a time.

#ifndef HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODEFP4_H
#define HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODEFP4_H

#include "../Device.h"
#include "halfulp/Codegen/Common/Factors.h"

namespace halfulp::nvvm::contract {

/// The bf16 lanes of one run of `factor`, which starts at an even term. They
/// are those that `Elements` would give, in a quarter of the instructions.
mlir::Value decodeFp4(Device &device, const codegen::Fp4Factor &factor,
                      const Position &position);

} // namespace halfulp::nvvm::contract

#endif // HALFULP_LIB_CODEGEN_NVVM_CONTRACT_DECODEFP4_H
