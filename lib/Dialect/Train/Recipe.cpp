// The built-in recipes, and the rules for varying one.

#include "halfulp/Dialect/Train/Dialect.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

StringRef train::getName(BackwardOverride choice) {
  if (choice == BackwardOverride::None)
    return {};
  return choice == BackwardOverride::Dequantized ? "dequantized"
                                                 : "high_precision";
}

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
  return Recipe{*known, {{{x, w}, {dy, w}, weightGradient}}};
}

bool Recipe::hasState() const {
  return llvm::any_of(products, [](const Product &product) {
    return product.lhs.scale == ScaleRule::Delayed ||
           product.rhs.scale == ScaleRule::Delayed;
  });
}

static StringRef findFault(const Recipe::Product &product, Role role) {
  const auto &[lhs, rhs] = product;
  bool isWeightGradient = role == Role::WeightGradient;
  for (const Quantizer &quantizer : {lhs, rhs})
    if (StringRef fault = quantizer.findFault(); !fault.empty())
      return fault;
  if (lhs.blockTerms != rhs.blockTerms)
    return "both operands' blocks need the same number of terms";
  // A square would mix rows of different groups.
  if (lhs.blockLines > 1 || (isWeightGradient && rhs.blockLines > 1))
    return "only the weight may have square blocks";
  if (!isWeightGradient && (lhs.hadamard || rhs.hadamard))
    return "only weight_gradient may have a Hadamard transform";
  if (lhs.hadamard != rhs.hadamard)
    return "a Hadamard transform cancels only if both operands have it";
  return {};
}

std::string Recipe::findFault() const {
  for (auto [number, product] : llvm::enumerate(products)) {
    auto role = static_cast<Role>(number);
    if (StringRef fault = ::findFault(product, role); !fault.empty())
      return ("in " + stringifyRole(role) + ", " + fault).str();
  }
  const auto &[forward, inputGradient, weightGradient] = products;
  for (auto [operand, first, second] :
       {std::tuple("x", forward.lhs, weightGradient.rhs),
        std::tuple("W", forward.rhs, inputGradient.rhs),
        std::tuple("dy", inputGradient.lhs, weightGradient.lhs)}) {
    bool isDelayed = first.scale == ScaleRule::Delayed;
    if (isDelayed != (second.scale == ScaleRule::Delayed) ||
        (isDelayed && first.format != second.format))
      return (Twine(operand) + " has one delayed scale, so both its copies "
                               "need that rule and one format")
          .str();
  }
  if (hasState() && backwardOverride != BackwardOverride::None)
    return ("delayed scaling refuses backward_override = " +
            getName(backwardOverride) +
            "; use a recipe without state, such as current")
        .str();
  return {};
}

llvm::hash_code train::hash_value(const Recipe &recipe) {
  llvm::hash_code hash =
      llvm::hash_combine(recipe.name, recipe.backwardOverride);
  for (const Recipe::Product &product : recipe.products)
    hash = llvm::hash_combine(hash, product.lhs, product.rhs);
  return hash;
}
