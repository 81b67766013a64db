// A layer's operands as the matrices that the quantized ops take, and back.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_LAYERVIEWS_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_LAYERVIEWS_H

#include "halfulp/Dialect/Train/Layer.h"
#include "halfulp/Interfaces/CopyShapes.h"
#include "halfulp/Interfaces/ShapeResolver.h"

namespace halfulp::train {

/// Builds in front of one layer. With a weight of rank 2, the leading
/// dimensions of `x` and `dy` are all rows. A matmul's other weights make a
/// batch of rank 3, to which every operand is broadcast.
class LayerViews : public mlir::ImplicitLocOpBuilder {
public:
  explicit LayerViews(LayerOpInterface layer);

  /// Checks the layer's sizes, at run time if need be. Padding would hide a
  /// mismatch from the ops that take its place.
  llvm::LogicalResult resolve();

  bool isBatched() const { return batch.has_value(); }

  /// `x` or `dy`, as `[…, rows, columns]`.
  mlir::Value viewRows(mlir::Value operand);
  /// The weight, as `[…, out, in]`.
  mlir::Value viewWeight(mlir::Value weight);

  /// The shape of a result of the layer as matrices. The weight's gradient
  /// keeps the weight's layout.
  Shape getViewedShape(mlir::Value tensor, bool isWeight = false);
  /// The sizes of a view.
  Matrices getMatrices(mlir::Value view, mlir::Value groups);

  /// Undoes `viewRows` for a product, and sums over what was broadcast.
  mlir::Value collect(mlir::Value product, mlir::Value result);
  /// Undoes `viewRows` or `viewWeight` for numbers that stand for `operand`.
  mlir::Value restore(mlir::Value matrices, mlir::OpOperand &operand);

  ShapeResolver shapes;

private:
  template <typename Op>
  mlir::Value resize(mlir::Value tensor, llvm::ArrayRef<Extent> shape,
                     mlir::Value typedLike = {});
  mlir::Value transpose(mlir::Value matrices);
  /// The batch's dimensions, and then the last two of `tensor`.
  Shape inBatch(mlir::Value tensor);
  /// The batch's dimensions along which `operand` is repeated.
  llvm::SmallVector<int64_t> findRepeats(mlir::Value operand);

  LayerOpInterface layer;
  std::optional<Shape> batch;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_LAYERVIEWS_H
