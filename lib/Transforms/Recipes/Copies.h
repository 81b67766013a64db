// Makes the quantized copies of one function, and shares them between layers.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_COPIES_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_COPIES_H

#include "Recipes/LayerViews.h"
#include "Recipes/Ports.h"
#include "halfulp/Dialect/Train/Quantize.h"

namespace halfulp::train {

/// Layers must come in program order, so that what is shared exists.
class Copies {
public:
  explicit Copies(mlir::func::FuncOp function);

  /// The row copy of `operand`, which is the layer's input or its weight. A
  /// backward op shares forward's copy of the input, but makes that of the
  /// weight again, since the weight exists anyway.
  QuantizeOp getRows(LayerViews &views, mlir::OpOperand &operand);

  /// The column copy of the same.
  QuantizeOp getColumns(LayerViews &views, mlir::OpOperand &operand);
  /// The copies of a backward op's `dy` that its used results need.
  QuantizeOp quantizeGradient(LayerViews &views, LayerOpInterface layer);

  /// Whether a layer so far has asked for a copy of `value`.
  bool isQuantized(mlir::Value value) const;

  /// Adds the scales, the amaxes and the seed to the signatures.
  llvm::LogicalResult finish();

private:
  /// An operand as matrices. Its copies all draw from the same two streams, so
  /// one op can make them.
  struct Source {
    mlir::Value matrices, groups, scale;
    uint32_t stream = 0;
  };
  struct Made {
    QuantizeOp op;
    /// A copy that one layer saves is not one that another makes again.
    bool savesOriginal;
  };

  Source getSource(LayerViews &views, mlir::OpOperand &operand);
  mlir::Value getScale(LayerViews &views, Ports &ports, LayerOpInterface layer,
                       llvm::StringRef operand, const Source &source);
  /// The latest op that has made that copy of `source`, or null.
  QuantizeOp find(const Source &source, std::optional<Quantizer> rows,
                  std::optional<Quantizer> columns, bool savesOriginal = false);
  QuantizeOp make(LayerViews &views, const Source &source,
                  std::optional<Quantizer> rows,
                  std::optional<Quantizer> columns, QuantizeOp earlier = {});
  uint32_t takeStreams() { return std::exchange(nextStream, nextStream + 2); }

  Ports forward;
  std::optional<Ports> backward;
  /// By the operand, the other factor if that decides the batch, and whether
  /// it is an input, a weight or a transposed weight.
  llvm::DenseMap<std::tuple<mlir::Value, mlir::Value, unsigned>, Source>
      sources;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Made>> made;
  uint32_t nextStream = 0;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_COPIES_H
