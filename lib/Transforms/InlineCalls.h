// How the precision passes see through calls.

#ifndef HALFULP_LIB_TRANSFORMS_INLINECALLS_H
#define HALFULP_LIB_TRANSFORMS_INLINECALLS_H

#include "Stages.h"

namespace halfulp::train {

/// Does what `--train-inline-calls` does.
llvm::LogicalResult inlineCalls(mlir::ModuleOp module);

/// The same, for a pass that works on `Ops`: a module with none keeps its
/// calls. A callee's types depend on its caller's, so each call needs its own
/// copy.
template <typename... Ops>
llvm::LogicalResult inlineCallsFor(mlir::ModuleOp module) {
  return holdsAny<Ops...>(module) ? inlineCalls(module) : llvm::success();
}

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_INLINECALLS_H
