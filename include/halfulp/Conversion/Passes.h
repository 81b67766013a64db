// Passes that lower the train dialect to linalg and its companion.

#ifndef HALFULP_CONVERSION_PASSES_H
#define HALFULP_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace halfulp {

#define GEN_PASS_DECL
#include "halfulp/Conversion/Passes.h.inc"

/// Makes this folder's passes and pipelines known to the command line.
void registerConversion();

} // namespace halfulp

#endif // HALFULP_CONVERSION_PASSES_H
