#include "halfulp/Transforms/Report.h"

#include "Autodiff/SavePlan.h"
#include "Rules.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "halfulp/Support/ByteWidth.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;
using llvm::formatv;

/// Remarks in the order in which they first came, each with how often it did.
using Tally =
    llvm::MapVector<std::string, int64_t, std::map<std::string, unsigned>>;

namespace {
/// A number of bytes, as a polynomial in the sizes that are not known yet.
struct Bytes {
  /// By the number of dynamic dimensions that each is multiplied by.
  std::map<int64_t, double> terms;

  void add(Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    double bytes = getByteWidth(type);
    for (int64_t size : tensor ? tensor.getShape() : ArrayRef<int64_t>())
      bytes *= ShapedType::isStatic(size) ? static_cast<double>(size) : 1;
    terms[tensor ? tensor.getNumDynamicDims() : 0] += bytes;
  }

  std::string str() const {
    SmallVector<std::string> parts;
    for (auto [dynamic, bytes] : llvm::reverse(terms)) {
      parts.push_back(bytes < 0x1p10 ? formatv("{0:F0} B", bytes).str()
                      : bytes < 0x1p20
                          ? formatv("{0:F1} KiB", bytes / 0x1p10).str()
                          : formatv("{0:F1} MiB", bytes / 0x1p20).str());
      for (int64_t factor = 0; factor < dynamic; ++factor)
        parts.back() += " x ?";
    }
    return parts.empty() ? "0 B" : llvm::join(parts, " + ");
  }
};

class Report {
public:
  void addSum(Operation *op, Type accumulator);
  void addRounding(Operation *op);
  void addCopies(QuantizeOp op);
  void addProduct(QuantizedMatmulOp op, Chip chip);
  void addSaved(BlockArgument argument, SavedAttr saved);
  void print(TargetAttr target, raw_ostream &out) const;

private:
  Tally &at(Location location);

  /// By file and line. What has neither comes first.
  std::map<std::pair<StringRef, unsigned>, Tally> lines;
  Tally arguments, accumulators, roundings;
  int64_t savedCount = 0, freeCount = 0;
  Bytes savedBytes;
};
} // namespace

static std::string join(const SetVector<Type> &types) {
  return formatv("{0:$[ and ]}", llvm::make_range(types.begin(), types.end()));
}

/// Whether `op` is there to make floating elements narrower, or less exact.
static bool isRounding(Operation *op) {
  if (!op->hasTrait<RoundsExplicitly>())
    return false;
  FloatType result = getFloatElementType(op->getResult(0));
  auto sum = dyn_cast<GradientSumOp>(op);
  if (sum && sum.getContributions().size() > 1)
    return result != getWorkingType(getCommonFloatType(op));
  return result && result != getCommonFloatType(op);
}

/// The element type in which the program sees `result`.
static Type getRoundedType(Value result) {
  Type own = getElementTypeOrSelf(result);
  if (!result.hasOneUse())
    return own;
  Operation *user = *result.user_begin();
  auto sum = dyn_cast<GradientSumOp>(user);
  if ((sum && sum.getContributions().size() > 1) || !isRounding(user))
    return own;
  return getElementTypeOrSelf(user->getResult(0));
}

Tally &Report::at(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return lines[{}];
  return lines[{place.getFilename().getValue(), place.getLine()}];
}

void Report::addSum(Operation *op, Type accumulator) {
  auto backward = dyn_cast<BackwardOpInterface>(op);
  SetVector<Type> operands, results;
  for (OpResult result : op->getResults()) {
    if (backward ? result.use_empty() : result.getResultNumber() > 0)
      continue;
    results.insert(getRoundedType(result));
    for (OpOperand &operand : op->getOpOperands()) {
      Type element = getElementTypeOrSelf(operand.get());
      if (isa<FloatType>(element) &&
          (!backward || backward.readsElements(result, operand)))
        operands.insert(element);
    }
  }
  if (results.empty())
    return;
  if (operands.empty())
    operands.insert(getElementTypeOrSelf(op->getOperand(0)));
  ++accumulators[formatv("in {0}", accumulator)];
  ++at(op->getLoc())[formatv("{0}: {1} operands, {2} accumulator, {3} result",
                             op->getName().stripDialect(), join(operands),
                             accumulator, join(results))];
}

void Report::addRounding(Operation *op) {
  Type narrow = getFloatElementType(op->getResult(0));
  ++roundings[formatv("to {0}", narrow)];
  ++at(op->getLoc())[formatv("rounds {0} to {1}",
                             isa<GradientSumOp>(op) ? "a gradient" : "a value",
                             narrow)];
}

void Report::addCopies(QuantizeOp op) {
  for (auto [lines, quantizer] : {std::pair("rows", op.getRowsAttr()),
                                  std::pair("columns", op.getColumnsAttr())}) {
    if (!quantizer)
      continue;
    ++roundings["to quantized copies"];
    ++at(op.getLoc())[formatv("quantizes {0} by {1}", lines, quantizer)];
  }
}

void Report::addProduct(QuantizedMatmulOp op, Chip chip) {
  auto [lhs, rhs] = op.getQuantizers();
  Type accumulator = op.getType().getElementType();
  std::string how = "multiplied as FP8";
  if (bool keepsFp8 = !lhs.needsDecoding() && !rhs.needsDecoding();
      !keepsFp8 || !hasFp8Unit(chip))
    how = chip == Chip::Cpu ? formatv("emulated in {0}", accumulator).str()
          : keepsFp8        ? "emulated in f16"
                            : "emulated in bf16";
  ++accumulators[formatv("in {0}", accumulator)];
  ++at(op.getLoc())[formatv("{0} product of {1}: {2}, {3} accumulator",
                            stringifyRole(op.getRole()), op.getRecipeAttr(),
                            how, accumulator)];
}

void Report::addSaved(BlockArgument argument, SavedAttr saved) {
  Bytes bytes;
  bytes.add(argument.getType());
  if (saved.getFrom() == SavedFrom::Argument ||
      saved.getReason() == kOwnResultReason) {
    ++freeCount;
  } else {
    ++savedCount;
    savedBytes.add(argument.getType());
  }
  // An argument's line says little, and a model has hundreds of them.
  Tally &remarks = saved.getFrom() == SavedFrom::Argument
                       ? arguments
                       : at(argument.getLoc());
  ++remarks[formatv("saves {0} ({1}): {2}", argument.getType(), bytes.str(),
                    saved.getReason())];
}

static void printSection(StringRef heading, const Tally &remarks,
                         raw_ostream &out) {
  out << heading << "\n";
  for (const auto &[remark, count] : remarks)
    out << "  " << remark
        << (count > 1 ? formatv(" ({0} times)", count).str() : "") << "\n";
}

static std::string summarize(const Tally &tally) {
  SmallVector<std::string> parts;
  for (const auto &[remark, count] : tally)
    parts.push_back(formatv("{0} {1}", count, remark));
  return parts.empty() ? "none" : llvm::join(parts, ", ");
}

void Report::print(TargetAttr target, raw_ostream &out) const {
  out << "Precision report for " << getChipName(target.getChip()) << "\n"
      << "  sums:      " << summarize(accumulators) << "\n"
      << "  roundings: " << summarize(roundings) << "\n";
  if (savedCount || freeCount)
    out << formatv("  saved:     {0} in {1} {2}, and {3} of the forward call's "
                   "own\n",
                   savedBytes.str(), savedCount,
                   savedCount == 1 ? "value" : "values", freeCount);
  if (!lines.empty() || !arguments.empty())
    out << "\n";
  for (const auto &[place, remarks] : lines) {
    auto [file, line] = place;
    printSection(file.empty() ? "(no location)"
                              : formatv("{0}:{1}", file, line).str(),
                 remarks, out);
  }
  if (!arguments.empty())
    printSection("(arguments)", arguments, out);
}

void train::printPrecisionReport(ModuleOp legal, raw_ostream &out) {
  Report report;
  TargetAttr target = TargetAttr::lookup(legal);
  legal.walk([&](Operation *op) {
    if (auto product = dyn_cast<QuantizedMatmulOp>(op))
      report.addProduct(product, target.getChip());
    else if (Type accumulator = getAccumulator(op, target))
      report.addSum(op, accumulator);
    if (auto copies = dyn_cast<QuantizeOp>(op))
      report.addCopies(copies);
    else if (isRounding(op))
      report.addRounding(op);
    auto function = dyn_cast<func::FuncOp>(op);
    if (!function || function.isExternal())
      return;
    for (BlockArgument argument : function.getArguments())
      if (auto saved = function.getArgAttrOfType<SavedAttr>(
              argument.getArgNumber(), SavedAttr::kName))
        report.addSaved(argument, saved);
  });
  report.print(target, out);
}
