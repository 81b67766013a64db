// The syntax of quantizers and recipes.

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
    if (name == getName(choice)) {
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
        << llvm::join(ArrayRef(Recipe::kNames), ", ");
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
  std::optional<Recipe> builtIn = Recipe::getBuiltIn(recipe.name);
  printer << '<' << recipe.name;
  for (auto [number, product] : llvm::enumerate(recipe.products)) {
    if (builtIn && product == builtIn->products[number])
      continue;
    printer << ", " << stringifyRole(static_cast<Role>(number)) << " = (";
    printQuantizer(printer, product.lhs);
    printer << ", ";
    printQuantizer(printer, product.rhs);
    printer << ')';
  }
  if (recipe.backwardOverride != BackwardOverride::None)
    printer << ", backward_override = " << getName(recipe.backwardOverride);
  printer << '>';
}

LogicalResult RecipeAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Recipe value) {
  if (!Recipe::getBuiltIn(value.name))
    return emitError() << "a recipe starts from Recipe::getBuiltIn";
  std::string fault = value.findFault();
  return fault.empty() ? success() : emitError() << fault;
}
