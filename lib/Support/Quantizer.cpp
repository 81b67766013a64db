#include "halfulp/Support/Quantizer.h"

#include "halfulp/Support/Order.h"
#include "mlir/IR/OpImplementation.h"

using namespace mlir;

namespace halfulp {

static constexpr StringLiteral kFormatNames[] = {"e4m3", "e5m2", "e2m1"};
static constexpr StringLiteral kScaleNames[] = {"delayed", "current",
                                                "power_of_two", "e8m0", "e4m3"};

const llvm::fltSemantics &Quantizer::getSemantics() const {
  if (format == Format::E2M1)
    return APFloat::Float4E2M1FN();
  return format == Format::E4M3 ? APFloat::Float8E4M3FN()
                                : APFloat::Float8E5M2();
}

float Quantizer::getLargest() const {
  return APFloat::getLargest(getSemantics()).convertToFloat();
}

SmallVector<Type, 3> Quantizer::getPartTypes(MLIRContext *context) const {
  Type e4m3 = Float8E4M3FNType::get(context), f32 = Float32Type::get(context);
  Type data[] = {e4m3, Float8E5M2Type::get(context),
                 IntegerType::get(context, 8)};
  SmallVector<Type, 3> types = {data[llvm::to_underlying(format)]};
  if (hasBlockScales())
    types.push_back(scale == ScaleRule::E8M0   ? Float8E8M0FNUType::get(context)
                    : scale == ScaleRule::E4M3 ? e4m3
                                               : f32);
  if (hasTensorScale())
    types.push_back(f32);
  return types;
}

StringRef Quantizer::findFault() const {
  if (blockLines != blockTerms && (blockLines != 1 || !blockTerms))
    return "a block is one line of terms, or a square";
  if (scale == ScaleRule::Delayed && (blockTerms || hadamard))
    return "a delayed scale is for a whole tensor, without a Hadamard "
           "transform";
  if (foldsScales() && !llvm::is_contained({16, 32, 64, 128}, blockTerms))
    return "an e8m0 or e4m3 scale needs a block of 16, 32, 64 or 128 terms";
  if (!foldsScales() && blockTerms && blockTerms != kChainTerms)
    return "a block with an f32 scale has 128 terms";
  return {};
}

template <typename Enum>
static ParseResult parseName(AsmParser &parser, ArrayRef<StringLiteral> names,
                             StringRef what, Enum &parsed) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  const auto *found = llvm::find(names, name);
  if (found == names.end())
    return parser.emitError(location, "unknown ")
           << what << " '" << name << "'; the known ones are "
           << llvm::join(names, ", ");
  parsed = static_cast<Enum>(found - names.begin());
  return success();
}

static ParseResult parseBlock(AsmParser &parser, Quantizer &parsed) {
  SMLoc location = parser.getCurrentLocation();
  SmallVector<int64_t, 2> sizes;
  if (parser.parseEqual() ||
      parser.parseDimensionList(sizes, /*allowDynamic=*/false,
                                /*withTrailingX=*/false))
    return failure();
  if (sizes.size() != 2 || llvm::is_contained(sizes, 0))
    return parser.emitError(location, "expected lines and terms, as in 1x32");
  parsed.blockLines = sizes[0];
  parsed.blockTerms = sizes[1];
  return success();
}

ParseResult Quantizer::parse(AsmParser &parser, Quantizer &parsed) {
  SMLoc start = parser.getCurrentLocation();
  parsed = {};
  if (parseName(parser, kFormatNames, "format", parsed.format) ||
      parser.parseComma() || parser.parseKeyword("scale") ||
      parser.parseEqual() ||
      parseName(parser, kScaleNames, "scale rule", parsed.scale))
    return failure();
  while (succeeded(parser.parseOptionalComma())) {
    if (succeeded(parser.parseOptionalKeyword("stochastic")))
      parsed.stochastic = true;
    else if (succeeded(parser.parseOptionalKeyword("hadamard")))
      parsed.hadamard = true;
    else if (parser.parseKeyword("block", ", 'stochastic' or 'hadamard'") ||
             parseBlock(parser, parsed))
      return failure();
  }
  if (StringRef fault = parsed.findFault(); !fault.empty())
    return parser.emitError(start, fault);
  return success();
}

void Quantizer::print(AsmPrinter &printer) const {
  printer << kFormatNames[llvm::to_underlying(format)]
          << ", scale = " << kScaleNames[llvm::to_underlying(scale)];
  if (blockTerms)
    printer << ", block = " << blockLines << 'x' << blockTerms;
  if (stochastic)
    printer << ", stochastic";
  if (hadamard)
    printer << ", hadamard";
}

llvm::hash_code hash_value(const Quantizer &quantizer) {
  return llvm::hash_combine(quantizer.format, quantizer.scale,
                            quantizer.blockLines, quantizer.blockTerms,
                            quantizer.stochastic, quantizer.hadamard);
}

} // namespace halfulp
