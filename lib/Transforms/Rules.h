// The rules of legal form, as the passes and their verifier share them.

#ifndef HALFULP_LIB_TRANSFORMS_RULES_H
#define HALFULP_LIB_TRANSFORMS_RULES_H

#include "halfulp/Dialect/Train/Precision.h"

namespace halfulp::train {

/// Whether `op` is of the train dialect, or takes part in legalization as those
/// do, by an interface. Any other op keeps the types that it is written with.
bool followsRules(mlir::Operation *op);

/// Whether the body of `op` runs once, as its parent's does.
bool holdsStraightLine(mlir::Operation *op);

/// Starts an error that names `op`, for a rule that it breaks.
mlir::InFlightDiagnostic emitViolation(mlir::Operation *op);

/// Whether the elements of `use` matter to a result that is used, and not just
/// its shape and its type (N9).
bool isRead(mlir::OpOperand &use);

/// `value` before the casts of autocast.
mlir::Value skipAutocast(mlir::Value value);

/// The value whose gradient `result` is or contributes to, or null if there is
/// none. The casts of autocast make no value of their own (N8).
mlir::Value getDifferentiatedValue(mlir::OpResult result);

/// Whether `use` adds a backward op's result into the gradient of the value
/// that the result is for.
bool addsToOwnGradient(mlir::OpOperand &use);

/// Whether `result` is a backward op's that is wide and only ever added into
/// gradients, and so is not rounded itself (N8).
bool isContribution(mlir::OpResult result);

/// The element type that N7 asks of `result`, or null if it is no gradient.
mlir::Type getGradientType(mlir::OpResult result);

/// The element type in which `op` must sum (N2), or null if it does not sum.
mlir::Type getAccumulator(mlir::Operation *op, TargetAttr target);

/// The element type that N3 asks of the results of `op`, or null if it does no
/// floating arithmetic. It is null too if `op` sums, since N2 asks more.
mlir::Type getArithmeticType(mlir::Operation *op);

/// Whether `op` allows later passes to change its roundings, against N4.
bool hasFastMathFlags(mlir::Operation *op);

/// Gives the results of `op` the element type `wide`, and rounds each back to
/// its old type for the users that must not see the difference.
void widenResults(mlir::Operation *op, mlir::Type wide);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RULES_H
