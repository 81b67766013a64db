// The kinds of kernel. Each emits its device functions and launches them.

#ifndef HALFULP_LIB_CODEGEN_NVVM_EMITTERS_H
#define HALFULP_LIB_CODEGEN_NVVM_EMITTERS_H

#include "Device.h"

namespace halfulp::nvvm {

/// A row kernel without reductions.
Launched emitElementwise(const Site &site, const Kernel::Stage &stage);
Launched emitRows(const Site &site, llvm::ArrayRef<Kernel::Stage> stages);

Launched emit(const Site &site, ordered::ReduceOp op);
Launched emit(const Site &site, ordered::ScanOp op);
Launched emit(const Site &site, ordered::ScatterOp op);
Launched emit(const Site &site, ordered::SortOp op);
Launched emit(const Site &site, ordered::ContractOp op);
Launched emit(const Site &site, ordered::GroupedContractOp op);
Launched emit(const Site &site, ordered::DotOp op);
Launched emit(const Site &site, ordered::QuantizeOp op);
Launched emit(const Site &site, ordered::AttentionOp op);
Launched emit(const Site &site, ordered::AttentionBackwardOp op);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_EMITTERS_H
