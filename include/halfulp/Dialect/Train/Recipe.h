// How the three products of a linear layer quantize their operands.

#ifndef HALFULP_DIALECT_TRAIN_RECIPE_H
#define HALFULP_DIALECT_TRAIN_RECIPE_H

#include "halfulp/Support/Quantizer.h"
#include "halfulp/Support/Target.h"

#include <array>

namespace halfulp::train {

enum class BackwardOverride { None, HighPrecision, Dequantized };

/// Its name in IR, or nothing for `None`.
llvm::StringRef getName(BackwardOverride choice);

struct Recipe {
  /// The quantizers of `(x, W)`, `(dy, W)` or `(dy, x)`.
  struct Product {
    Quantizer lhs, rhs;
    bool operator==(const Product &) const = default;
  };

  static constexpr llvm::StringLiteral kNames[] = {"delayed", "current",
                                                   "block", "mxfp8", "nvfp4"};

  /// Nothing if no built-in recipe has that name.
  static std::optional<Recipe> getBuiltIn(llvm::StringRef name);

  const Product &operator[](ContractionRole role) const {
    return products[llvm::to_underlying(role)];
  }
  bool operator==(const Recipe &) const = default;

  /// Whether any operand has a delayed scale.
  bool hasState() const;
  /// What contradicts itself, or nothing.
  std::string findFault() const;

  /// The built-in recipe that this one is, or varies.
  llvm::StringRef name;
  std::array<Product, 3> products;
  BackwardOverride backwardOverride = BackwardOverride::None;
};

llvm::hash_code hash_value( // NOLINT(readability-identifier-naming)
    const Recipe &recipe);

} // namespace halfulp::train

#endif // HALFULP_DIALECT_TRAIN_RECIPE_H
