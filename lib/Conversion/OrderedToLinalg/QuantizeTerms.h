// The terms of a quantized copy, as a tensor.

#ifndef HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_QUANTIZETERMS_H
#define HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_QUANTIZETERMS_H

#include "Decompositions.h"
#include "halfulp/Numerics/Quantize.h"

namespace halfulp::conversion {

/// The padded and transformed terms, and the matrix or the group that each
/// belongs to.
class QuantizeTerms {
public:
  /// `sizes` are the groups', after their check, or null.
  QuantizeTerms(TensorBuilder &builder, mlir::Value input, mlir::Value sizes,
                const Quantizer &quantizer, bool isColumns);

  Scalar get(const Coordinates &here) { return builder.extract(terms, here); }
  const Shape &getShape() const { return shape; }

  /// What `compute` gives for the position of the matrix or the group that has
  /// the term `here`, or a zero of `type` if none has it.
  Scalar withOwner(const Coordinates &here, mlir::Type type,
                   llvm::function_ref<Scalar(const Coordinates &)> compute);

  /// The largest magnitude in a `span` of terms of some `lines`, in the matrix
  /// at `batch`.
  Scalar findAmax(const Coordinates &batch, Span lines, Span span);
  /// The `amax` of each matrix or group, in a tensor of the shape of `like`.
  mlir::Value measure(mlir::Value like);

private:
  void cutIntoGroups(mlir::Value sizes, int64_t multiple);

  TensorBuilder &builder;
  numerics::QuantizeSteps steps;
  bool isColumns;
  Shape shape;
  mlir::Value terms;
  /// With groups: where each starts in the input and in the copy, and the group
  /// of each line or term, which is `groupCount` after the last.
  mlir::Value rowStarts, starts, groups;
  Extent groupCount = 0;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_ORDEREDTOLINALG_QUANTIZETERMS_H
