// What legalization decided, for people and programs to read.

#ifndef HALFULP_TRANSFORMS_REPORT_H
#define HALFULP_TRANSFORMS_REPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train {

/// Prints a summary of `legal`, and then by source line and module its ops, its
/// roundings and what it saves for backward.
void printPrecisionReport(mlir::ModuleOp legal, llvm::raw_ostream &out);

/// The same facts, in the format that docs/report.md describes.
void printPrecisionReportAsJson(mlir::ModuleOp legal, llvm::raw_ostream &out);

} // namespace halfulp::train

#endif // HALFULP_TRANSFORMS_REPORT_H
