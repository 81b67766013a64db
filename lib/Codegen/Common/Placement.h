// What the passes that place tensors tell fusion and the kernels, on the ops.

#ifndef HALFULP_LIB_CODEGEN_COMMON_PLACEMENT_H
#define HALFULP_LIB_CODEGEN_COMMON_PLACEMENT_H

#include "mlir/IR/Operation.h"

namespace halfulp::codegen {

/// The op's result takes memory.
inline constexpr llvm::StringLiteral kStoredAttribute = "halfulp.stored";

/// On a stored op that only pads its operand's columns or permutes its rows.
/// The kernel that computes the operand can write it so. Nothing reads the
/// padding, which stays unwritten.
inline constexpr llvm::StringLiteral kLayoutAttribute = "halfulp.layout";

inline bool isLayout(mlir::Operation *op) {
  return op->hasAttr(kLayoutAttribute);
}

/// The op is a view that never takes memory.
inline constexpr llvm::StringLiteral kInPlaceAttribute = "halfulp.in_place";

/// On the last view of a factor, the dimension along which its lines run.
inline constexpr llvm::StringLiteral kLinesAttribute = "halfulp.lines";

/// On the same view, if its rows or its columns are not evenly spaced.
inline constexpr llvm::StringLiteral kDigitsAttribute = "halfulp.digits";

/// On the last of a chain of views that alone read a product's result. The
/// kernel's outputs follow it in that result's place. A contraction's columns
/// stay innermost through them.
inline constexpr llvm::StringLiteral kPermutedAttribute = "halfulp.permuted";

inline bool isPermuted(mlir::Operation *op) {
  return op->hasAttr(kPermutedAttribute);
}

/// All of the above. The passes trust them, so input may have none.
inline constexpr llvm::StringLiteral kPlacementAttributes[] = {
    kDigitsAttribute, kInPlaceAttribute,  kLayoutAttribute,
    kLinesAttribute,  kPermutedAttribute, kStoredAttribute};

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_PLACEMENT_H
