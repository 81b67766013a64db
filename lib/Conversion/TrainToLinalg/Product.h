// A product of a layer that may be quantized, and may have groups.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_PRODUCT_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_PRODUCT_H

#include "Lowerings.h"

namespace halfulp::conversion {

/// Has the operands of an `ordered.contract` or an `ordered.grouped_contract`.
/// It builds them in the shape and the working type of a train op's `result`.
struct Product {
  mlir::Value lhs, rhs;
  ContractionRole role;
  bool chained = false;
  Values chainScales = {};
  /// Only for groups.
  mlir::Value groupScale = {};
  int64_t termMultiple = 1;

  mlir::Value build(TensorBuilder &builder, mlir::Value result) const;
  /// A weight gradient has groups of terms, and the others groups of rows.
  mlir::Value buildGrouped(TensorBuilder &builder, mlir::Value result,
                           mlir::Value groupSizes, mlir::Value bias = {}) const;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_PRODUCT_H
