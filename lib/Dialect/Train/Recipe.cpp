// The built-in recipes.

#include "halfulp/Dialect/Train/Recipe.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static constexpr StringLiteral kNames[] = {"delayed", "current", "block",
                                           "mxfp8", "nvfp4"};

ArrayRef<StringLiteral> Recipe::getBuiltInNames() { return kNames; }

std::optional<Recipe> Recipe::getBuiltIn(StringRef name) {
  const auto *known = llvm::find(kNames, name);
  if (known == std::end(kNames))
    return std::nullopt;
  Quantizer x, w, dy;
  if (name == "block") {
    x = dy = {Format::E4M3, ScaleRule::PowerOfTwo, 1, 128};
    w = {Format::E4M3, ScaleRule::PowerOfTwo, 128, 128};
  } else if (name == "mxfp8") {
    x = w = dy = {Format::E4M3, ScaleRule::E8M0, 1, 32};
  } else if (name == "nvfp4") {
    x = {Format::E2M1, ScaleRule::E4M3, 1, 16};
    w = {Format::E2M1, ScaleRule::E4M3, 16, 16};
    dy = {Format::E2M1, ScaleRule::E4M3, 1, 16, /*stochastic=*/true};
  } else {
    ScaleRule rule =
        name == "delayed" ? ScaleRule::Delayed : ScaleRule::Current;
    x = w = {Format::E4M3, rule};
    dy = {Format::E5M2, rule};
  }
  Product weightGradient = {dy, x};
  weightGradient.lhs.hadamard = weightGradient.rhs.hadamard = name == "nvfp4";
  return Recipe(*known, {{{x, w}, {dy, w}, weightGradient}});
}

bool Recipe::hasState() const {
  return llvm::any_of(products, [](const Product &product) {
    return product.lhs.scale == ScaleRule::Delayed ||
           product.rhs.scale == ScaleRule::Delayed;
  });
}

llvm::hash_code train::hash_value(const Recipe &recipe) {
  llvm::hash_code hash =
      llvm::hash_combine(recipe.getName(), recipe.backwardOverride);
  for (const Recipe::Product &product : recipe.products)
    hash = llvm::hash_combine(hash, product.lhs, product.rhs);
  return hash;
}
