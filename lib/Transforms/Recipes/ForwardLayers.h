// What a module's forward layers multiply, to which backward's factors are
// held.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_FORWARDLAYERS_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_FORWARDLAYERS_H

#include "Recipes/Provenance.h"
#include "halfulp/Dialect/Train/Layer.h"

namespace halfulp::train {

/// Tensors are compared by their `Provenance`, so one that backward recomputes
/// is not known, and passes every test.
class ForwardLayers {
public:
  explicit ForwardLayers(mlir::Operation *root);

  /// Whether `value` is a dequantized copy of what a forward layer quantizes.
  bool isDequantizedCopy(mlir::Value value) const;
  /// Whether forward layers quantize `value` as their weight but never as their
  /// input, or with `weight` false the other way round.
  bool isOnly(bool weight, mlir::Value value) const;
  /// Whether they quantize what `value` is a rounding of, and not `value`.
  bool isRoundedOtherwise(mlir::Value value) const;
  /// The recipe of the forward layers with the operands of `backward`. Null if
  /// there are none, or if one of them has no recipe.
  RecipeAttr findRecipe(LayerOpInterface backward) const;

private:
  struct Use {
    bool isWeight;
    mlir::Type narrowest;
  };
  void addProduct(QuantizedMatmulOp product);

  llvm::DenseMap<mlir::Value, llvm::SmallVector<Use>> quantized;
  llvm::DenseMap<std::pair<mlir::Value, mlir::Value>, RecipeAttr> recipes;
};

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_FORWARDLAYERS_H
