// The gradient of a product of many factors, of which some may be zero.

#ifndef HALFULP_LIB_DIALECT_TRAIN_FACTORS_H
#define HALFULP_LIB_DIALECT_TRAIN_FACTORS_H

#include "Gradients.h"

namespace halfulp::train {

struct Factors {
  explicit Factors(Wide factors)
      : isZero(compare(Predicate::Equal, factors, factors.constant(0))),
        nonzero(select(isZero, factors.constant(1), factors)) {}

  /// For each product, takes its gradient, the `product` of its `nonzero`
  /// factors and its count of `zeros`. `toFactors` brings those to each factor.
  Wide
  getGradient(mlir::Value dy, mlir::Value product, mlir::Value zeros,
              llvm::function_ref<mlir::Value(mlir::Value)> toFactors) const {
    GradientBuilder &builder = nonzero.getBuilder();
    auto read = [&](mlir::Value each) {
      return Wide(builder, toFactors(each));
    };
    mlir::Value othersAreNonzero =
        compare(Predicate::Equal, read(zeros), {builder, isZero});
    Wide others = read(product) / nonzero;
    return select(othersAreNonzero, read(dy) * others, others.constant(0));
  }

  mlir::Value isZero;
  /// The factors, with 1 for each zero.
  Wide nonzero;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_DIALECT_TRAIN_FACTORS_H
