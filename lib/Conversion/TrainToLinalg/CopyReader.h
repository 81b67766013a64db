// Reads the numbers of a quantized copy.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_COPYREADER_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_COPYREADER_H

#include "Lowerings.h"

namespace halfulp::conversion {

/// Scales and packed bytes reach each term through views that repeat them. So a
/// back end sees which lanes share one, where a lookup would hide that.
class CopyReader {
public:
  CopyReader(TensorBuilder &builder, const Quantizer &quantizer,
             mlir::ValueRange parts);

  /// `[…, lines, terms]`, with the padding.
  const Shape &getShape() const { return shape; }
  /// Null if the copy has none.
  mlir::Value getTensorScale() const { return tensorScale; }

  /// The FP8 values as they are.
  mlir::Value getData() const { return data; }
  /// The values in bf16, times any scales that the quantizer folds.
  mlir::Value decode() const;
  /// `[…, lines, chains]` of the block scales that it does not fold, or of 1.
  mlir::Value getChainScales() const;

  /// The numbers that the copy stands for, without the padding after `terms`.
  /// `groups` has the group of each line, or is null.
  mlir::Value dequantize(Extent terms, mlir::Value groups) const;

  // These two have the padding, and their product is what `dequantize` gives.
  /// The values in f32.
  mlir::Value getValues() const;
  /// Each term's scale. `groups` has the group of each line, or else of each
  /// term, or is null.
  mlir::Value getScales(mlir::Value groups, bool groupsTerms) const;

  /// What multiplies a finished sum, given the tensor scale `stored`.
  Scalar getSumScale(Scalar stored) const;

private:
  mlir::Value spreadValues() const;
  mlir::Value spreadScales() const;
  mlir::Value spreadScalesOverLines() const;
  Scalar readValue(Point &at, mlir::Value values) const;
  Scalar readScale(Point &at, mlir::Value scales, mlir::Value groups,
                   bool groupsTerms) const;

  TensorBuilder &builder;
  Quantizer quantizer;
  Shape shape;
  mlir::Value data, blockScales, tensorScale;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_COPYREADER_H
