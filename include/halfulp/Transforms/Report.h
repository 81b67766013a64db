// What legalization decided, for people to read.

#ifndef HALFULP_TRANSFORMS_REPORT_H
#define HALFULP_TRANSFORMS_REPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {

/// Prints a summary of `legal`, and then by source line its sums, its roundings
/// and what it saves for backward.
void printPrecisionReport(mlir::ModuleOp legal, llvm::raw_ostream &out);

} // namespace halfulp::train

#endif // HALFULP_TRANSFORMS_REPORT_H
