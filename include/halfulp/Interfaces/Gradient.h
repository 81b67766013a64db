// Gradient rules, and the ops that they make (N7, N8).

#ifndef HALFULP_INTERFACES_GRADIENT_H
#define HALFULP_INTERFACES_GRADIENT_H

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace halfulp {

/// What a gradient rule builds with, and reports to. It has the location of the
/// op that is being differentiated.
class GradientBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  virtual ~GradientBuilder() = default;

  /// The gradient of the op's first result, in that result's type.
  virtual mlir::Value getGradient() = 0;
  /// The element type in which the rule computes.
  virtual mlir::Type getWorkingType() = 0;
  /// The element type in which the rule sums.
  virtual mlir::Type getAccumulator() = 0;
  /// An f64 constant, to be a scalar operand.
  virtual mlir::Value getScalar(double value) = 0;

  /// Whether anybody needs the gradient of `operand`, which may be null.
  virtual bool isWanted(mlir::Value operand) = 0;
  /// Adds `contribution`, which has the shape of `operand`, to that operand's
  /// gradient if it is wanted.
  virtual void contribute(mlir::Value operand, mlir::Value contribution) = 0;
};

} // namespace halfulp

#include "halfulp/Interfaces/Gradient.h.inc"

#endif // HALFULP_INTERFACES_GRADIENT_H
