// Builds a convolution and its gradients as contractions. One factor of each is
// a view of an image's windows, which never takes memory.

#ifndef HALFULP_LIB_CONVERSION_CONVOLUTION_H
#define HALFULP_LIB_CONVERSION_CONVOLUTION_H

#include "TensorBuilder.h"
#include "halfulp/Support/Target.h"

namespace halfulp::conversion {

/// One spatial dimension. Tap `k` of window `o` is at the input's position
/// `o * stride + k * dilation - before`.
struct ConvolutionAxis {
  int64_t stride = 1, dilation = 1;
  /// The zeros around the input. A negative `after` leaves out its end.
  int64_t before = 0, after = 0;
};

/// A convolution of `x`, `[batch, groups * c, i...]`, with `w`,
/// `[groups * f, c, k...]`, which gives `y`, `[batch, groups * f, o...]`. The
/// terms are in the order that `train.conv` and `train.conv_backward` state.
///
/// The windows must lie in the padded input. For `spread` there must also be as
/// many as fit, where the stride is 1.
struct Convolution {
  /// `y`.
  mlir::Value correlate(mlir::Value x, mlir::Value w,
                        ContractionRole role) const;
  /// `dx`, which is the transposed convolution of `dy`.
  mlir::Value spread(mlir::Value dy, mlir::Value w, ContractionRole role) const;
  /// `dw`.
  mlir::Value weightGradient(mlir::Value x, mlir::Value dy) const;

  TensorBuilder &builder;
  Chip chip;
  /// The element type of the results.
  mlir::Type working;
  llvm::SmallVector<ConvolutionAxis> axes;
  Extent groups;
  Shape input, weight, output;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_CONVOLUTION_H
