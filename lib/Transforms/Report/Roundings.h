// Finds the places where an op changes the format of numbers.

#ifndef HALFULP_LIB_TRANSFORMS_REPORT_ROUNDINGS_H
#define HALFULP_LIB_TRANSFORMS_REPORT_ROUNDINGS_H

#include "Report/Model.h"
#include "halfulp/Support/Quantizer.h"

namespace halfulp::train::report {

/// Whether all that `op` does is to give one tensor a floating type.
bool isConversion(mlir::Operation *op);

/// Those of `op` itself, without their sites.
llvm::SmallVector<Rounding, 1> findRoundings(mlir::Operation *op);

/// The name of the element type of `type`.
std::string getFormatName(mlir::Type type);
llvm::StringRef getFormatName(const Quantizer &quantizer);

/// What stands between the angle brackets of a quantizer or a recipe.
std::string getParameters(mlir::Attribute attribute);

} // namespace halfulp::train::report

#endif // HALFULP_LIB_TRANSFORMS_REPORT_ROUNDINGS_H
