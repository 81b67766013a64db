// What `--train-align-factors` and a GPU's kernels agree on about factors.

#ifndef HALFULP_CODEGEN_COMMON_FACTORS_H
#define HALFULP_CODEGEN_COMMON_FACTORS_H

#include "mlir/IR/Operation.h"

namespace halfulp::codegen {

/// A GPU's thread decodes this many consecutive terms at a time. Each block of
/// a quantized copy is a whole number of such runs.
inline constexpr int64_t kDecodedRun = 16;

bool isFp8(mlir::Type element);

/// Whether `factor` is a view of an op that decodes a quantized copy.
bool isDecoded(mlir::Value factor);

/// A bf16 factor of E2M1 numbers, each times an FP8 scale unless `scales` is
/// null. Both are `[…, lines, terms]`, so `bytes` has each byte twice.
struct Fp4Factor {
  mlir::Value bytes, scales;
};
/// `factor` as that, if it is one. Its terms are its rows if it `isRhs`.
std::optional<Fp4Factor> matchFp4(mlir::Value factor, bool isRhs);

/// Whether each sum of the contraction `op` starts at a term that `multiple`
/// divides. Only groups of terms start anywhere but at 0.
bool startsSumsAt(mlir::Operation *op, int64_t multiple);

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_FACTORS_H
