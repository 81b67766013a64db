// Single instructions that several kinds of kernel need.

#ifndef HALFULP_LIB_CODEGEN_NVVM_INSTRUCTIONS_H
#define HALFULP_LIB_CODEGEN_NVVM_INSTRUCTIONS_H

#include "halfulp/Codegen/Common/KernelBuilder.h"

namespace halfulp::nvvm {

using codegen::Integer;
using codegen::KernelBuilder;
using Values = KernelBuilder::Values;

/// An i32 constant with the low 32 of `bits`.
mlir::Value getWord(KernelBuilder &builder, int64_t bits);

/// For an instruction that upstream has no op for.
mlir::Value callIntrinsic(KernelBuilder &builder, const llvm::Twine &name,
                          mlir::Type result, mlir::ValueRange operands);

/// `prmt`: each of the low four nibbles of `selector` picks a byte of the words
/// `low` and `high`.
mlir::Value permuteBytes(KernelBuilder &builder, mlir::Value low,
                         mlir::Value high, mlir::Value selector);

/// The side of the matrices of 16-bit elements that `ldmatrix` and `stmatrix`
/// move, and how many they move at once.
inline constexpr int64_t kMatrixSide = 8, kMatricesAtOnce = 4;

/// `ldmatrix`, which gives a word of each matrix. Each eight lanes have the
/// addresses of one's lines.
Values loadMatrices(KernelBuilder &builder, mlir::Value address,
                    bool transposes);

/// The registers of an instruction that gives several.
Values getMembers(KernelBuilder &builder, mlir::Value structure);

/// What PTX calls the type of a factor of the tensor cores.
llvm::StringRef getPtxName(mlir::Type element);

Integer getBytesBetween(KernelBuilder &builder, mlir::Value first,
                        mlir::Value last);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_INSTRUCTIONS_H
