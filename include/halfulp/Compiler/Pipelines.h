// The three stages from the train dialect to the LLVM dialect.

#ifndef HALFULP_COMPILER_PIPELINES_H
#define HALFULP_COMPILER_PIPELINES_H

#include "halfulp/Compiler/Options.h"

namespace mlir {
class OpPassManager;
} // namespace mlir

namespace halfulp {

/// Sets the module's target from `options`, and makes every rounding explicit.
void buildLegalPipeline(mlir::OpPassManager &manager, const Options &options);

/// From the legal form to linalg, with the order of every sum fixed for `chip`,
/// which is the module's target.
void buildLinalgPipeline(mlir::OpPassManager &manager, Chip chip);

/// From linalg to the LLVM dialect, for `chip`, which is the module's target.
void buildBackEndPipeline(mlir::OpPassManager &manager, Chip chip,
                          const Options &options);

/// Makes `--halfulp-to-cpu` and `--halfulp-to-nvvm` known to the command line.
void registerPipelines();

} // namespace halfulp

#endif // HALFULP_COMPILER_PIPELINES_H
