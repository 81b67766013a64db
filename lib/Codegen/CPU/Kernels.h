// An emitter for each kind of CPU kernel. Each returns its launch's status.

#ifndef HALFULP_LIB_CODEGEN_CPU_KERNELS_H
#define HALFULP_LIB_CODEGEN_CPU_KERNELS_H

#include "Task.h"

namespace halfulp::cpu {

/// Null unless the kernel is elementwise, and reads a tensor transposed.
mlir::Value emitTranspose(Launcher &launcher, const Machine &machine);
mlir::Value emitRows(Launcher &launcher, const Machine &machine);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::QuantizeOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::ReduceOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::ScanOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::ScatterOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::SortOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::ContractOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::GroupedContractOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine, ordered::DotOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::AttentionOp op);
mlir::Value emit(Launcher &launcher, const Machine &machine,
                 ordered::AttentionBackwardOp op);

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_KERNELS_H
