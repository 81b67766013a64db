// The ops that decode a quantized copy, which never need memory of their own.

#ifndef HALFULP_LIB_CODEGEN_COMMON_DECODING_H
#define HALFULP_LIB_CODEGEN_COMMON_DECODING_H

#include "halfulp/Codegen/Common/Coordinate.h"
#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

/// Whether `op` is a generic that reads only bytes, and widens an FP8 number
/// that it finds in them. Its result is at least twice their size.
bool isDecoding(mlir::Operation *op);

/// The bytes of which `op` has each twice in a row, as one for each of its
/// 4-bit numbers. Null unless `op` is such a collapse of a broadcast.
mlir::OpOperand *getRepeated(mlir::Operation *op);

/// Where half as many lanes of the operand of `op` have the bytes that it
/// repeats at `position`. Nothing unless they are consecutive and aligned.
std::optional<Position> locateRepeated(KernelScope &scope, mlir::Operation *op,
                                       llvm::ArrayRef<Coordinate> position);

/// The mask of those lanes, given that of the repeats. It may be null.
mlir::Value halveMask(KernelBuilder &builder, mlir::Value mask);

/// Each of `lanes` twice. A scalar stays.
mlir::Value repeatLanes(KernelBuilder &builder, mlir::Value lanes);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_DECODING_H
