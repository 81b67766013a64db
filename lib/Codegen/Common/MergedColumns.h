// Finds the last dimensions that a kernel need not tell apart,
// such as an image's height and width beside a scale for each channel. As one
// dimension they make long rows, which fill their vectors.

#ifndef HALFULP_LIB_CODEGEN_COMMON_MERGEDCOLUMNS_H
#define HALFULP_LIB_CODEGEN_COMMON_MERGEDCOLUMNS_H

#include "halfulp/Codegen/Common/Kernel.h"

namespace halfulp::codegen {

/// For tensors of a kernel without `ordered` ops, how many of their last
/// dimensions can count as one. Empty if none can.
llvm::DenseMap<mlir::Value, unsigned> findMergedColumns(const Kernel &kernel);

/// The same for the tensors that a row kernel collapses into its rows.
llvm::DenseMap<mlir::Value, unsigned> findMergedRuns(const Kernel &kernel);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_MERGEDCOLUMNS_H
