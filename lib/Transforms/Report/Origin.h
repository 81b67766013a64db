// Why an op is in the legal module. Casts look alike by then, so whoever makes
// one says why in its location, where that changes nothing about the program.

#ifndef HALFULP_LIB_TRANSFORMS_REPORT_ORIGIN_H
#define HALFULP_LIB_TRANSFORMS_REPORT_ORIGIN_H

#include "mlir/IR/Operation.h"

namespace halfulp::train {

/// Why a value changes its format. docs/report.md describes each.
enum class Reason {
  Written,
  Result,
  Gradient,
  AutocastLow,
  AutocastF32,
  AutocastPromote,
  OperandType,
  RecastOutput,
  Accumulator,
  Composite,
  Quantized,
  Dequantized,
  Attention
};

/// As locations and the JSON spell it.
llvm::StringRef getName(Reason reason);

struct Origin {
  Reason reason = Reason::Written;
  /// The name of the op that the conversion serves, if there is one.
  llvm::StringRef op = {};
};

/// The location for a cast that serves `op`.
mlir::Location locateCast(Reason reason, mlir::Operation *op);
mlir::Location withOrigin(mlir::Location location, Origin origin);
/// A cast that has none is one that the user wrote.
Origin getOrigin(mlir::Location location);

/// For the copy of a forward op that backward runs (N9).
void markRecomputed(mlir::Operation *op);
bool isRecomputed(mlir::Operation *op);

/// The path of the framework's module, such as `layers.0.mlp`, or nothing.
llvm::StringRef getModulePath(mlir::Location location);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_REPORT_ORIGIN_H
