// Steps of the ops that work along one dimension, and keep their shape.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_LINES_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_LINES_H

#include "../TensorBuilder.h"

namespace halfulp::conversion {

/// An `ordered.scan`.
mlir::Value scan(TensorBuilder &builder, ordered::Combiner combiner,
                 mlir::Value terms, int64_t dimension, bool reverse = false);

/// A matrix whose rows are the lines of `tensor` along `dimension`.
mlir::Value toRows(TensorBuilder &builder, mlir::Value tensor,
                   int64_t dimension);
/// The tensor of `shape` of which `toRows` would make `rows`.
mlir::Value fromRows(TensorBuilder &builder, mlir::Value rows,
                     llvm::ArrayRef<Extent> shape, int64_t dimension);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_LINES_H
