#include "Report/Roundings.h"

#include "Rules.h"
#include "halfulp/Dialect/Train/Attention.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;
using namespace halfulp::train::report;
using llvm::formatv;

std::string report::getFormatName(Type type) {
  return formatv("{0}", getElementTypeOrSelf(type));
}

StringRef report::getFormatName(const Quantizer &quantizer) {
  if (quantizer.format == Format::E2M1)
    return "e2m1";
  return quantizer.format == Format::E4M3 ? "e4m3" : "e5m2";
}

std::string report::getParameters(Attribute attribute) {
  std::string text = formatv("{0}", attribute);
  return StringRef(text).split('<').second.drop_back().str();
}

bool report::isConversion(Operation *op) {
  if (auto sum = dyn_cast<GradientSumOp>(op))
    return sum.getContributions().size() == 1;
  return isa<CastOp, arith::TruncFOp>(op) &&
         isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
}

static bool holdsAll(FloatType to, Type from) {
  if (auto floating = dyn_cast<FloatType>(from))
    return APFloat::isRepresentableBy(floating.getFloatSemantics(),
                                      to.getFloatSemantics());
  return from.isInteger() &&
         from.getIntOrFloatBitWidth() <= to.getFPMantissaWidth();
}

static Rounding convert(Type from, Type to, Origin origin) {
  from = getElementTypeOrSelf(from);
  return {.result = 0,
          .from = getFormatName(from),
          .to = getFormatName(to),
          .isExact = holdsAll(cast<FloatType>(getElementTypeOrSelf(to)), from),
          .origin = origin};
}

static SmallVector<Rounding, 1> findCopies(QuantizeOp op) {
  SmallVector<Rounding, 1> copies;
  for (auto [lines, quantizer, parts] :
       {std::tuple("rows", op.getRowsAttr(), op.getRowCopy()),
        std::tuple("columns", op.getColumnsAttr(), op.getColumnCopy())})
    if (quantizer)
      copies.push_back(
          {.result = parts.front().getResultNumber(),
           .from = getFormatName(op.getInput().getType()),
           .to = getFormatName(quantizer.getValue()).str(),
           .origin = {Reason::Quantized},
           .detail = formatv("{0} as <{1}>", lines, getParameters(quantizer))});
  return copies;
}

/// Attention rounds `values` to its operands' type, to multiply them (N3).
static SmallVector<Rounding, 1> findInner(Operation *op, Value operand,
                                          ArrayRef<StringRef> values) {
  SmallVector<Rounding, 1> inner;
  Rounding rounding =
      convert(op->getResult(0).getType(), operand.getType(),
              {Reason::Attention, op->getName().stripDialect()});
  rounding.result.reset();
  for (StringRef value : rounding.isExact ? ArrayRef<StringRef>() : values) {
    rounding.detail = value;
    inner.push_back(rounding);
  }
  return inner;
}

static SmallVector<Rounding, 1> findGradient(GradientSumOp sum) {
  OperandRange contributions = sum.getContributions();
  if (contributions.empty())
    return {};
  Operation *maker = contributions.front().getDefiningOp();
  bool isSum = contributions.size() > 1;
  Rounding rounding =
      convert(isSum ? getWorkingType(getCommonFloatType(sum))
                    : contributions.front().getType(),
              sum.getType(),
              {Reason::Gradient,
               isSum || !maker ? "" : maker->getName().stripDialect()});
  if (rounding.isExact)
    return {};
  return {rounding};
}

SmallVector<Rounding, 1> report::findRoundings(Operation *op) {
  if (auto quantize = dyn_cast<QuantizeOp>(op))
    return findCopies(quantize);
  if (auto attention = dyn_cast<AttentionOp>(op))
    return findInner(op, attention.getValue(), {"weights"});
  if (auto attention = dyn_cast<AttentionBackwardOp>(op))
    return findInner(op, attention.getValue(),
                     {"weights", "gradients of the scores"});
  if (auto sum = dyn_cast<GradientSumOp>(op))
    return findGradient(sum);
  if (!isConversion(op))
    return {};
  Origin origin = getOrigin(op->getLoc());
  Rounding rounding =
      convert(op->getOperand(0).getType(), op->getResult(0).getType(), origin);
  // Widening is how every op starts (N3), so it is news only as a decision.
  if (rounding.isExact &&
      llvm::is_contained(
          {Reason::Result, Reason::Accumulator, Reason::Composite},
          origin.reason))
    return {};
  return {rounding};
}

std::string report::explain(const Rounding &rounding) {
  StringRef op = rounding.origin.op;
  auto byAutocast = [&](StringRef autocastClass) {
    return formatv("autocast converts an operand of {0}, whose class is {1}",
                   op, autocastClass)
        .str();
  };
  switch (rounding.origin.reason) {
  case Reason::Written:
    return "a cast that the user wrote";
  case Reason::Result:
    return formatv("the result of {0}", op.empty() ? "a sum" : op);
  case Reason::Gradient:
    return "a gradient takes the type of its value";
  case Reason::AutocastLow:
    return byAutocast("low");
  case Reason::AutocastF32:
    return byAutocast("f32");
  case Reason::AutocastPromote:
    return byAutocast("promote");
  case Reason::OperandType:
    return formatv("{0} needs its operand in that type", op);
  case Reason::RecastOutput:
    return formatv("recast_outputs widens the rounded result of {0}", op);
  case Reason::Accumulator:
    return "a term takes the accumulator's type";
  case Reason::Composite:
    return formatv("a step of {0}", op);
  case Reason::Quantized:
    return "a quantized copy, by " + rounding.detail;
  case Reason::Dequantized:
    return "a dequantized copy takes the type of its original";
  case Reason::Attention:
    return formatv("{0} rounds its {1} to multiply them", op, rounding.detail);
  }
  llvm_unreachable("all reasons are handled");
}
