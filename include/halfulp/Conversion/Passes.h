// Passes that lower the train dialect and loops to linalg and the ordered
// dialect, and that to upstream's dialects.

#ifndef HALFULP_CONVERSION_PASSES_H
#define HALFULP_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace halfulp {

#define GEN_PASS_DECL
#include "halfulp/Conversion/Passes.h.inc"

/// Makes these passes, and `--train-to-linalg`, known to the command line.
void registerConversion();

} // namespace halfulp

#endif // HALFULP_CONVERSION_PASSES_H
