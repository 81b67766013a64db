#include "halfulp/Dialect/Train/Dialect.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

static ParseResult parseChipName(AsmParser &parser, Chip &chip) {
  SMLoc location = parser.getCurrentLocation();
  StringRef name;
  if (parser.parseKeyword(&name))
    return failure();
  std::optional<Chip> parsed = parseChip(name);
  if (!parsed)
    return parser.emitError(location, "unknown target '")
           << name << "'; the targets are " << kChipNames;
  chip = *parsed;
  return success();
}

static void printChipName(AsmPrinter &printer, Chip chip) {
  printer << getChipName(chip);
}

#include "halfulp/Dialect/Train/Enums.cpp.inc"
#define GET_ATTRDEF_CLASSES
#include "halfulp/Dialect/Train/Attributes.cpp.inc"

void TrainDialect::registerAttributes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "halfulp/Dialect/Train/Attributes.cpp.inc"
      >();
}

LogicalResult TargetAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 Chip chip, Type accumulator) {
  if (accumulator && !accumulator.isF64())
    return emitError() << "the accumulator must be f64, or be left out";
  if (accumulator && chip != Chip::Cpu)
    return emitError() << "only the cpu target has an f64 accumulator";
  return success();
}

TargetAttr TargetAttr::lookup(Operation *op) {
  for (Operation *scope = op; scope; scope = scope->getParentOp())
    if (auto target = scope->getAttrOfType<TargetAttr>(kName))
      return target;
  return TargetAttr::get(op->getContext(), Chip::Cpu, Type());
}

Type TargetAttr::accumulatorFor(Type term) const {
  if (isa<IntegerType>(term))
    return IntegerType::get(getContext(), 64);
  return getAccumulator() ? getAccumulator() : getWorkingType(term);
}
