// How the three products of a linear layer quantize their operands.

#ifndef HALFULP_DIALECT_TRAIN_RECIPE_H
#define HALFULP_DIALECT_TRAIN_RECIPE_H

#include "halfulp/Support/Quantizer.h"
#include "halfulp/Support/Target.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLForwardCompat.h"

#include <array>
#include <optional>

namespace halfulp::train {

/// What a layer's backward op multiplies in place of quantized copies: the
/// original operands, or what their forward copies stand for.
enum class BackwardOverride { None, HighPrecision, Dequantized };

/// A built-in recipe, or one that varies it. `RecipeAttr::getChecked` refuses a
/// variation that contradicts itself.
class Recipe {
public:
  /// The quantizers of `(x, W)`, `(dy, W)` or `(dy, x)`.
  struct Product {
    Quantizer lhs, rhs;
    bool operator==(const Product &) const = default;
  };

  static llvm::ArrayRef<llvm::StringLiteral> getBuiltInNames();
  /// Nothing if no built-in recipe has that name.
  static std::optional<Recipe> getBuiltIn(llvm::StringRef name);

  /// That of the built-in recipe that this one is, or varies.
  llvm::StringRef getName() const { return name; }

  /// Whether any operand has a delayed scale.
  bool hasState() const;

  const Product &operator[](ContractionRole role) const {
    return products[llvm::to_underlying(role)];
  }
  bool operator==(const Recipe &) const = default;

  /// In the order of `ContractionRole`.
  std::array<Product, 3> products;
  BackwardOverride backwardOverride = BackwardOverride::None;

private:
  Recipe(llvm::StringLiteral name, const std::array<Product, 3> &products)
      : products(products), name(name) {}

  /// A literal, since an attribute keeps it for as long as its context lives.
  llvm::StringRef name;
};

llvm::hash_code hash_value( // NOLINT(readability-identifier-naming)
    const Recipe &recipe);

} // namespace halfulp::train

#endif // HALFULP_DIALECT_TRAIN_RECIPE_H
