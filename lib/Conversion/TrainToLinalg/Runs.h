// Positions that are cut into runs, whose lengths are data.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_RUNS_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_RUNS_H

#include "Lowerings.h"

namespace halfulp::conversion {

/// Each run starts where the one before ends. All numbers are i64.
class Runs {
public:
  /// No length may be negative.
  Runs(TensorBuilder &builder, mlir::Value lengths);

  /// The run of each of the first `positions`. One that lies after all runs has
  /// their number.
  mlir::Value findOwners(Extent positions) const;

  // These two are for the body of a generic.
  Scalar getLength(Scalar run) const;
  Scalar getStart(Scalar run) const;

private:
  TensorBuilder &builder;
  mlir::Value lengths, ends;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_RUNS_H
