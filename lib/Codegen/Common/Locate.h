// Where an op reads its operand, for a position in its result.

#ifndef HALFULP_LIB_CODEGEN_COMMON_LOCATE_H
#define HALFULP_LIB_CODEGEN_COMMON_LOCATE_H

#include "halfulp/Codegen/Common/Coordinate.h"
#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

/// `source` is read by a reshape, a slice or a `linalg.generic`.
Position locateSource(KernelScope &scope, mlir::OpOperand &source,
                      llvm::ArrayRef<Coordinate> position);

/// The other way, where `source` is read by a permutation or by an op that
/// splits or joins dimensions.
Position locateResult(KernelScope &scope, mlir::OpOperand &source,
                      llvm::ArrayRef<Coordinate> position);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_LOCATE_H
