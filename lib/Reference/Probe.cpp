#include "halfulp/Dialect/Train/Probe.h"

#include "Codes.h"
#include "Copy.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

//===----------------------------------------------------------------------===//
// Checks
//===----------------------------------------------------------------------===//

static std::vector<double> readNumbers(const Tensor &tensor) {
  if (!tensor.elementType.isFloat(8))
    return decode<double>(tensor);
  const Codes &codes =
      Codes::get(cast<FloatType>(tensor.elementType).getFloatSemantics());
  std::vector<double> numbers;
  numbers.reserve(tensor.bytes.size());
  for (std::byte code : tensor.bytes)
    numbers.push_back(codes.widen(static_cast<uint8_t>(code)));
  return numbers;
}

static std::vector<int64_t> grade(const Tensor &tensor, bool isMask) {
  if (tensor.elementType.isInteger())
    return decode<int64_t>(tensor);
  std::vector<int64_t> grades;
  for (double x : readNumbers(tensor)) {
    if (std::isnan(x))
      grades.push_back(Grade::kNan);
    else if (std::isinf(x) && !(isMask && x < 0))
      grades.push_back(Grade::kInfinite);
    else
      grades.push_back(Grade::kFinite);
  }
  return grades;
}

static int64_t findFault(CheckFiniteOp op, Frame &frame) {
  if (op.getEarlier())
    if (int64_t earlier = frame.getInteger(op.getEarlier()))
      return earlier;
  const Tensor &value = frame[op.getValue()];
  std::vector<int64_t> faults = grade(value, op.getMask());
  for (Value source : op.getSources())
    for (auto [fault, excused] : llvm::zip_equal(
             faults,
             gather(grade(frame[source], /*isMask=*/false),
                    broadcastOffsets(frame[source].sizes, value.sizes))))
      if (fault <= excused)
        fault = Grade::kFinite;
  int64_t highest = greatest(faults);
  return highest > Grade::kFinite ? op.getBase() + highest : 0;
}

static void evaluate(CheckFiniteOp op, Frame &frame) {
  frame[op].bytes =
      encode(std::vector{findFault(op, frame)}, frame[op].elementType);
}

static LogicalResult evaluate(RaiseOp op, Frame &frame) {
  int64_t fault = frame.getInteger(op.getFault());
  if (fault < 1 || fault > std::ssize(op.getMessages()))
    return success();
  return emitError(op.getLoc(),
                   cast<StringAttr>(op.getMessages()[fault - 1]).getValue());
}

//===----------------------------------------------------------------------===//
// Measurements
//===----------------------------------------------------------------------===//

namespace {
/// Takes the elements of a value in row-major order.
class Tally {
public:
  Tally(const llvm::fltSemantics &format, bool saturates)
      : fractionBits(APFloat::semanticsPrecision(format) - 1),
        leastExponent(APFloat::semanticsMinExponent(format)) {
    double largest = APFloat::getLargest(format).convertToDouble();
    if (saturates)
      limit = largest + getUlp(largest) / 2;
  }

  /// The element is `q · u`, and its exact value is `x`.
  void add(double q, double x, double u = 1) {
    double y = q * u;
    if (u == 0 || !std::isfinite(u))
      u = 1;
    bool compares = std::isfinite(x) && std::isfinite(y);
    errors.push_back(compares ? (y - x) * (y - x) : 0);
    norms.push_back(compares ? x * x : 0);
    row[Measurement::kSubnormal] +=
        q != 0 && std::fabs(q) < std::ldexp(1.0, leastExponent);
    if (!std::isfinite(x)) {
      ++row[Measurement::kNonFinite];
      return;
    }
    double scaled = std::fabs(x / u);
    if (compares)
      keepLarger(Measurement::kUlps, std::fabs(y - x) / u / getUlp(scaled));
    keepLarger(Measurement::kLargest, std::fabs(x));
    row[Measurement::kOverflowed] +=
        !std::isfinite(y) || (y != 0 && scaled > limit);
    row[Measurement::kFlushed] += y == 0 && x != 0;
    ++row[x == 0 ? Measurement::kZeros : getBin(scaled)];
  }

  void addPadding() {
    errors.push_back(0);
    norms.push_back(0);
  }

  void write(Tensor &result) {
    row[Measurement::kSquaredError] = sum(errors);
    row[Measurement::kSquaredNorm] = sum(norms);
    result.bytes = encode(row, result.elementType);
  }

private:
  double getUlp(double x) const {
    return std::ldexp(1.0,
                      std::max(std::ilogb(x), leastExponent) - fractionBits);
  }

  static int64_t getBin(double x) {
    return Measurement::kHistogram - Measurement::kLeastExponent +
           std::clamp<int64_t>(std::ilogb(x), Measurement::kLeastExponent,
                               Measurement::kGreatestExponent);
  }

  void keepLarger(int64_t place, double number) {
    row[place] = std::max(row[place], number);
  }

  int fractionBits, leastExponent;
  double limit = kInfinity<double>;
  std::vector<double> errors, norms;
  std::vector<double> row = std::vector<double>(Measurement::kSize);
};
} // namespace

static void evaluate(MeasureOp op, Frame &frame) {
  Tally tally(getFloatElementType(op.getValue()).getFloatSemantics(),
              /*saturates=*/false);
  for (auto [y, x] : llvm::zip_equal(decode<double>(frame[op.getValue()]),
                                     decode<double>(frame[op.getExact()])))
    tally.add(y, op.getMask() && y == -kInfinity<double> ? y : x);
  tally.write(frame[op]);
}

static LogicalResult evaluate(MeasureCopyOp op, Frame &frame) {
  Quantizer quantizer = op.getQuantizer();
  std::vector<float> numbers = decode<float>(frame[op.getInput()]);
  FailureOr<std::vector<Matrix<float>>> pieces =
      cutIntoPieces(op, frame, op.getInput(), op.getGroupSizes(), numbers);
  if (failed(pieces))
    return failure();
  FailureOr<Copy> copy =
      Copy::open(op, frame, quantizer, op.getCopy(), op.getGroupSizes(),
                 op.getColumns() ? Copy::Cut::Terms : Copy::Cut::Lines);
  if (failed(copy))
    return failure();

  struct Term {
    float q, x, u;
  };
  std::vector<std::optional<Term>> terms(
      frame[op.getCopy().front()].bytes.size() * quantizer.getTermsPerByte());
  const Codes &format = Codes::get(quantizer.getSemantics());
  for (auto [index, piece] : llvm::enumerate(*pieces)) {
    Matrix<float> input = op.getColumns() ? piece.transposed() : piece;
    Quantized quantized = copy->read(index);
    std::vector<float> exact = getTerms(quantizer, input, quantized.terms);
    Offsets places = copy->locateTerms(index);
    int64_t length =
        llvm::alignTo(input.columns, quantizer.hadamard ? kHadamardTerms : 1);
    for (int64_t line : llvm::seq(quantized.lines))
      for (int64_t term : llvm::seq(length)) {
        int64_t at = line * quantized.terms + term;
        terms[places[at]] = {format.widen(quantized.codes[at]), exact[at],
                             quantized.getScale(line, term)};
      }
  }

  Tally tally(quantizer.getSemantics(), /*saturates=*/true);
  for (const std::optional<Term> &term : terms) {
    if (term)
      tally.add(term->q, term->x, term->u);
    else
      tally.addPadding();
  }
  tally.write(frame[op]);
  return success();
}

void addProbeOps(Semantics &semantics) {
  semantics.add<CheckFiniteOp, MeasureCopyOp, MeasureOp, RaiseOp>(
      [](auto op, Frame &frame) { return evaluate(op, frame); });
}

} // namespace halfulp::reference
