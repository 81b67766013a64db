#include "halfulp/Dialect/Train/Quantize.h"

#include "Copy.h"
#include "Semantics.h"
#include "halfulp/Support/Order.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

static LogicalResult evaluate(QuantizeOp op, Frame &frame) {
  std::vector<float> numbers = decode<float>(frame[op.getInput()]);
  FailureOr<std::vector<Matrix<float>>> pieces =
      cutIntoPieces(op, frame, op.getInput(), op.getGroupSizes(), numbers);
  if (failed(pieces))
    return failure();

  std::vector<float> amax, scales(pieces->size(), 1);
  if (op.getAmax())
    amax = decode<float>(frame[op.getAmax()]);
  else
    llvm::transform(*pieces, std::back_inserter(amax), measure);
  if (Value measured = op.getMeasured())
    frame[measured].bytes = encode(amax, frame[measured].elementType);
  if (op.getScale())
    scales = decode<float>(frame[op.getScale()]);
  uint64_t seed = op.getSeed() ? frame.getInteger(op.getSeed()) : 0;

  for (bool isColumns : {false, true}) {
    std::optional<Quantizer> quantizer =
        isColumns ? op.getColumns() : op.getRows();
    if (!quantizer)
      continue;
    FailureOr<Copy> copy = Copy::open(
        op, frame, *quantizer, isColumns ? op.getColumnCopy() : op.getRowCopy(),
        op.getGroupSizes(), isColumns ? Copy::Cut::Terms : Copy::Cut::Lines);
    if (failed(copy))
      return failure();
    for (auto [index, piece] : llvm::enumerate(*pieces))
      copy->write(
          index,
          quantize(*quantizer, isColumns ? piece.transposed() : piece,
                   amax[index], scales[index],
                   copy->getDraws(index, seed, op.getStream() + isColumns)));
  }
  return success();
}

static LogicalResult evaluate(DequantizeOp op, Frame &frame) {
  Value sizes =
      op.getQuantizer().hasTensorScale() ? op.getGroupSizes() : Value();
  FailureOr<Copy> copy = Copy::open(op, frame, op.getQuantizer(), op.getCopy(),
                                    sizes, Copy::Cut::Lines);
  if (failed(copy))
    return failure();
  Tensor &result = frame[op];
  std::vector<float> numbers;
  for (int64_t piece : llvm::seq(copy->size()))
    llvm::append_range(numbers,
                       copy->read(piece).dequantize(result.sizes.back()));
  result.bytes = encode(numbers, result.elementType);
  return success();
}

static bool hasChainScales(const Quantizer &quantizer) {
  return quantizer.hasBlockScales() && !quantizer.foldsScales();
}

/// The type in which the target multiplies a factor of `own` by one of `other`.
static FloatType getFactorType(Operation *op, const Quantizer &own,
                               const Quantizer &other) {
  MLIRContext *context = op->getContext();
  for (const Quantizer &quantizer : {own, other})
    if (quantizer.foldsScales() || quantizer.format == Format::E2M1)
      return BFloat16Type::get(context);
  if (!hasFp8Unit(TargetAttr::lookup(op).getChip()))
    return Float16Type::get(context);
  return cast<FloatType>(own.getPartTypes(context).front());
}

template <typename T>
static std::vector<T> getFactors(const Quantized &copy, FloatType type) {
  std::vector<float> factors = copy.getFactors();
  if (copy.quantizer.foldsScales())
    factors = roundTo(type, factors);
  return {factors.begin(), factors.end()};
}

/// For each line of `lhs`, its products with the lines of `rhs`.
template <typename T>
static std::vector<T> multiply(QuantizedMatmulOp op, const Quantized &lhs,
                               const Quantized &rhs) {
  FloatType lhsType = getFactorType(op, lhs.quantizer, rhs.quantizer),
            rhsType = getFactorType(op, rhs.quantizer, lhs.quantizer);
  std::vector<T> left = getFactors<T>(lhs, lhsType),
                 right = getFactors<T>(rhs, rhsType);
  Matrix a(lhsType, left, lhs.lines, lhs.terms);
  Matrix b = Matrix(rhsType, right, rhs.lines, rhs.terms).transposed();

  auto getScale = [](const Quantized &copy, int64_t line, int64_t term) {
    return hasChainScales(copy.quantizer) ? copy.getBlockScale(line, term) : 1;
  };
  bool usesFp8Unit = std::is_same_v<T, float> && lhsType.getWidth() == 8;
  std::vector<T> sums =
      usesFp8Unit || hasChainScales(lhs.quantizer) ||
              hasChainScales(rhs.quantizer)
          ? contractInChains(op, op.getContractionRole(), a, b,
                             [&](int64_t i, int64_t j, int64_t term) {
                               return getScale(lhs, i, term) *
                                      getScale(rhs, j, term);
                             })
          : contract(op, op.getContractionRole(), a, b);
  float scale = lhs.getSumScale() * rhs.getSumScale();
  for (T &sum : sums)
    sum *= scale;
  return sums;
}

template <typename T>
static LogicalResult evaluate(QuantizedMatmulOp op, Working<T> working) {
  Value groups = op.getGroupSizes();
  bool cutsTerms = op.getContractionRole() == ContractionRole::WeightGradient;
  Copy::Cut cut = cutsTerms ? Copy::Cut::Terms : Copy::Cut::Lines;
  auto [left, right] = op.getQuantizers();
  FailureOr<Copy> lhs =
      Copy::open(op, working.frame, left, op.getLhs(), groups, cut);
  if (failed(lhs))
    return failure();
  FailureOr<Copy> rhs = Copy::open(op, working.frame, right, op.getRhs(),
                                   cutsTerms ? groups : Value(), cut);
  if (failed(rhs))
    return failure();

  std::vector<T> y, bias;
  if (op.getBias())
    bias = working.read(op.getBias());
  for (int64_t piece : llvm::seq(lhs->size())) {
    Quantized weight = rhs->read(piece);
    std::vector<T> product = multiply<T>(op, lhs->read(piece), weight);
    if (op.getBias())
      for (auto [at, element] : llvm::enumerate(product))
        element += bias[piece * weight.lines + at % weight.lines];
    llvm::append_range(y, product);
  }

  if (op.getTransposed()) {
    auto sizes = llvm::to_vector(working.sizes(op));
    auto order = llvm::to_vector(llvm::seq<int64_t>(sizes.size()));
    std::swap(sizes.end()[-2], sizes.back());
    std::swap(order.end()[-2], order.back());
    y = gather(y, transposeOffsets(sizes, order));
  }
  working.write(op, y);
  return success();
}

void addQuantizeOps(Semantics &semantics) {
  semantics.add<QuantizeOp, DequantizeOp>(
      [](auto op, Frame &frame) { return evaluate(op, frame); });
  semantics.addFloating<QuantizedMatmulOp>(
      [](auto op, auto working) { return evaluate(op, working); });
}

} // namespace halfulp::reference
