// Dimensions of a view that are several dimensions in memory.

#ifndef HALFULP_CODEGEN_COMMON_DIGITS_H
#define HALFULP_CODEGEN_COMMON_DIGITS_H

#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

/// A position along a collapsed dimension is a number in a mixed radix, as a
/// convolution's row is an image, a line and a pixel. Its offset in memory is
/// the sum of each digit times that digit's stride.
struct Digit {
  Integer size;
  /// In elements.
  Integer stride;
};

/// Whether `--train-align-factors` has left the rows or the columns of `factor`
/// with several digits, rather than evenly spaced.
bool hasDigits(mlir::Value factor);

/// The digits of a factor's `dimension`, the innermost first, without those
/// whose size is a static 1.
llvm::SmallVector<Digit> getDigits(KernelScope &scope, mlir::Value factor,
                                   unsigned dimension);

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_DIGITS_H
