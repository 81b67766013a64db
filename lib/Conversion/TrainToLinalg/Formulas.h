// Lowers an elementwise op from a formula for one element.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_FORMULAS_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_FORMULAS_H

#include "Lowerings.h"

namespace halfulp::conversion {

/// Calls `formula` with as many of `op`'s operands as it takes.
template <typename Function, typename... Read>
Scalar applyFormula(Function formula, mlir::Operation *op, Point &at,
                    Read... read) {
  if constexpr (std::is_invocable_v<Function, Read...>)
    return formula(read...);
  else
    return applyFormula(formula, op, at, read...,
                        at(op->getOperand(sizeof...(read))));
}

/// Lowers an op whose result is `formula` of its operands.
template <typename Op, typename Function>
void addFormula(Lowerings &lowerings, Function formula) {
  lowerings.add<Op>([formula](TensorBuilder &builder, Op op) {
    return builder.generate(
        builder.shapeOf(op), getWorkingType(op),
        [&](Point &at) { return applyFormula(formula, op, at); });
  });
}

template <typename Op, typename MathOp>
void addFunction(Lowerings &lowerings) {
  addFormula<Op>(lowerings, [](Scalar x) { return x.apply<MathOp>(); });
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_FORMULAS_H
