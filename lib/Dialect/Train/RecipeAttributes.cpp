// The syntax and the verifiers of quantizers and recipes.

#include "halfulp/Dialect/Train/Dialect.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static ParseResult parseQuantizer(AsmParser &parser, Quantizer &quantizer) {
  return failure(parser.parseLess() || Quantizer::parse(parser, quantizer) ||
                 parser.parseGreater());
}

static void printQuantizer(AsmPrinter &printer, const Quantizer &quantizer) {
  printer << '<';
  quantizer.print(printer);
  printer << '>';
}

Attribute QuantizerAttr::parse(AsmParser &parser, Type) {
  Quantizer quantizer;
  if (parseQuantizer(parser, quantizer))
    return {};
  return get(parser.getContext(), quantizer);
}

void QuantizerAttr::print(AsmPrinter &printer) const {
  printQuantizer(printer, getValue());
}

LogicalResult
QuantizerAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                      Quantizer value) {
  StringRef fault = value.findFault();
  return fault.empty() ? success() : emitError() << fault;
}

// A `Role` indexes a recipe's products, and is cast to a `ContractionRole`.
static_assert(ContractionRole(Role::Forward) == ContractionRole::Forward &&
              ContractionRole(Role::InputGradient) ==
                  ContractionRole::InputGradient &&
              ContractionRole(Role::WeightGradient) ==
                  ContractionRole::WeightGradient);

/// `None` is never written.
static StringRef getKeyword(BackwardOverride choice) {
  return choice == BackwardOverride::Dequantized ? "dequantized"
                                                 : "high_precision";
}

/// One `key = value` after the recipe's name.
static ParseResult parseVariation(AsmParser &parser, Recipe &recipe) {
  SMLoc location = parser.getCurrentLocation();
  StringRef key, name;
  if (parser.parseKeyword(&key) || parser.parseEqual())
    return failure();
  if (std::optional<Role> role = symbolizeRole(key)) {
    Recipe::Product &product = recipe.products[llvm::to_underlying(*role)];
    return failure(parser.parseLParen() ||
                   parseQuantizer(parser, product.lhs) || parser.parseComma() ||
                   parseQuantizer(parser, product.rhs) || parser.parseRParen());
  }
  if (key != "backward_override")
    return parser.emitError(location, "a recipe has no '")
           << key
           << "'; it has forward, input_gradient, weight_gradient and "
              "backward_override";
  if (parser.parseKeyword(&name))
    return failure();
  for (BackwardOverride choice :
       {BackwardOverride::HighPrecision, BackwardOverride::Dequantized}) {
    if (name == getKeyword(choice)) {
      recipe.backwardOverride = choice;
      return success();
    }
  }
  return parser.emitError(location, "unknown backward_override '")
         << name << "'; the known ones are high_precision, dequantized";
}

Attribute RecipeAttr::parse(AsmParser &parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseLess() || parser.parseKeyword(&name))
    return {};
  std::optional<Recipe> recipe = Recipe::getBuiltIn(name);
  if (!recipe) {
    parser.emitError(location, "unknown recipe '")
        << name << "'; the known ones are "
        << llvm::join(Recipe::getBuiltInNames(), ", ");
    return {};
  }
  while (succeeded(parser.parseOptionalComma()))
    if (parseVariation(parser, *recipe))
      return {};
  if (parser.parseGreater())
    return {};
  return parser.getChecked<RecipeAttr>(location, parser.getContext(), *recipe);
}

void RecipeAttr::print(AsmPrinter &printer) const {
  Recipe recipe = getValue();
  Recipe builtIn = *Recipe::getBuiltIn(recipe.getName());
  printer << '<' << recipe.getName();
  for (auto [number, product] : llvm::enumerate(recipe.products)) {
    if (product == builtIn.products[number])
      continue;
    printer << ", " << stringifyRole(static_cast<Role>(number)) << " = (";
    printQuantizer(printer, product.lhs);
    printer << ", ";
    printQuantizer(printer, product.rhs);
    printer << ')';
  }
  if (recipe.backwardOverride != BackwardOverride::None)
    printer << ", backward_override = " << getKeyword(recipe.backwardOverride);
  printer << '>';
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

LogicalResult RecipeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Recipe value) {
  for (auto [number, product] : llvm::enumerate(value.products)) {
    auto role = static_cast<Role>(number);
    if (StringRef fault = findFault(product, role); !fault.empty())
      return emitError() << "in " << stringifyRole(role) << ", " << fault;
  }
  const auto &[forward, inputGradient, weightGradient] = value.products;
  for (auto [operand, first, second] :
       {std::tuple("x", forward.lhs, weightGradient.rhs),
        std::tuple("W", forward.rhs, inputGradient.rhs),
        std::tuple("dy", inputGradient.lhs, weightGradient.lhs)}) {
    bool isDelayed = first.scale == ScaleRule::Delayed;
    if (isDelayed != (second.scale == ScaleRule::Delayed) ||
        (isDelayed && first.format != second.format))
      return emitError() << operand
                         << " has one delayed scale, so both its copies need "
                            "that rule and one format";
  }
  if (value.hasState() && value.backwardOverride != BackwardOverride::None)
    return emitError() << "delayed scaling refuses backward_override = "
                       << getKeyword(value.backwardOverride)
                       << "; use a recipe without state, such as current";
  return success();
}
