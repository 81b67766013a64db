// What a quantized layer's backward is given, and what it multiplies.
//
// `apply-recipes` builds by the column `used`, `select-saved-operands` saves by
// the column `saved`, and `verify-precision` checks both.

#ifndef HALFULP_LIB_TRANSFORMS_RECIPES_TABLE_H
#define HALFULP_LIB_TRANSFORMS_RECIPES_TABLE_H

#include "halfulp/Dialect/Train/Recipe.h"

namespace halfulp::train {

enum class Version { Original, RowCopy, ColumnCopy };

struct BackwardRule {
  /// The version of `x` that is saved for `dW`.
  Version saved;
  /// The version of `x` in `dW`, and of `W` in `dx`. A row copy is dequantized,
  /// and `dy` is quantized only beside a column copy.
  Version used;
  /// Completes "saved, since ..." and "..., but ...".
  llvm::StringLiteral reason;
};

/// The override wins over `save_original_input`.
inline BackwardRule getBackwardRule(const Recipe &recipe,
                                    bool saveOriginalInput) {
  using enum Version;
  switch (recipe.backwardOverride) {
  case BackwardOverride::HighPrecision:
    return {Original, Original, "backward_override is high_precision"};
  case BackwardOverride::Dequantized:
    return {RowCopy, RowCopy, "backward_override is dequantized"};
  case BackwardOverride::None:
    break;
  }
  if (saveOriginalInput)
    return {Original, ColumnCopy, "the layer has save_original_input"};
  return {ColumnCopy, ColumnCopy, "the recipe has no backward_override"};
}

inline llvm::StringRef describe(Version version) {
  if (version == Version::Original)
    return "the original";
  return version == Version::RowCopy ? "the row copy" : "the column copy";
}

} // namespace halfulp::train

#endif // HALFULP_LIB_TRANSFORMS_RECIPES_TABLE_H
