// The two kinds of probe that `--train-insert-probes` adds to a function.

#ifndef HALFULP_LIB_TRANSFORMS_PROBES_PROBES_H
#define HALFULP_LIB_TRANSFORMS_PROBES_PROBES_H

#include "Probes/Steps.h"

namespace halfulp::train {

/// Makes `function` fail at the first step that makes an infinity or a NaN.
void insertChecks(mlir::func::FuncOp function, const Steps &steps);

/// Gives `function` one more result, with a row for each step that it measures.
void insertMeasurements(mlir::func::FuncOp function, const Steps &steps);

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_PROBES_PROBES_H
