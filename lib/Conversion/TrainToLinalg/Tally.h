// The numbers of `train.measure`, for any value that has an exact form.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_TALLY_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_TALLY_H

#include "Lowerings.h"

namespace halfulp::conversion {

/// Tensors of one shape, named as in the descriptions of the ops.
struct Tally {
  mlir::Value build(TensorBuilder &builder) const;

  const llvm::fltSemantics &format;
  /// `q`, or `y` if there are no scales.
  mlir::Value values;
  mlir::Value exact;
  bool isMask = false;
  /// Only a copy has these two: `u`, and an i1 that is false for padding.
  mlir::Value scales = {}, isTerm = {};
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_TALLY_H
