// Upstream's inferContractionDims and inferConvolutionDims leave out the loops
// that they cannot place, so the loops are sorted here, where each must find a
// place.

#include "../Convolution.h"
#include "Reductions.h"
#include "halfulp/Support/AffineMaps.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {
namespace {

/// A matmul, or with `axes` a convolution whose image is `lhs`. Then the batch
/// is its groups, the terms are its channels, and the columns are its filters.
struct Contraction {
  OpOperand *lhs;
  OpOperand *rhs;
  Dimensions batch, rows, columns, terms;
  /// The loop that each dimension of `lhs` runs along, in a window's first tap.
  Dimensions lhsLoops;
  SmallVector<ConvolutionAxis> axes;
  /// The two loops of each axis.
  Dimensions windows, taps;
};

} // namespace

/// The input whose element `factor` is, perhaps widened.
static OpOperand *matchFactor(linalg::LinalgOp op, Value factor) {
  while (auto widened = factor.getDefiningOp<arith::ExtFOp>())
    factor = widened.getIn();
  auto argument = dyn_cast<BlockArgument>(factor);
  if (!argument || argument.getOwner() != op.getBlock() ||
      !isa<BFloat16Type, Float16Type, Float32Type, Float64Type,
           Float8E4M3FNType, Float8E5M2Type>(factor.getType()))
    return nullptr;
  OpOperand *input = op.getMatchingOpOperand(argument);
  return op.isDpsInput(input) && !op.isScalar(input) ? input : nullptr;
}

/// The op whose first two operands are the factors of the one term, or null.
static Operation *matchProduct(Reduction &reduction) {
  Operation *step = reduction.getNext().getDefiningOp();
  if (reduction.step == Step::None ||
      !llvm::is_contained(step->getOperands(), reduction.getRunning()) ||
      !llvm::all_of(reduction.op.getBlock()->without_terminator(),
                    [](Operation &op) { return isMemoryEffectFree(&op); }))
    return nullptr;
  if (auto sum = dyn_cast<arith::AddFOp>(step))
    return sum.getOperand(sum.getLhs() == reduction.getRunning() ? 1 : 0)
        .getDefiningOp<arith::MulFOp>();
  return dyn_cast<math::FmaOp>(step);
}

/// Takes `subscript` as `window * stride + tap * dilation`.
static bool matchAxis(Contraction &match, Reduction &reduction,
                      AffineExpr subscript) {
  std::optional<SmallVector<int64_t>> factors =
      getCoefficients(subscript, reduction.op.getNumLoops());
  if (!factors || factors->pop_back_val() != 0 ||
      llvm::count(*factors, 0) + 2 != std::ssize(*factors))
    return false;
  auto isUsed = [&](int64_t loop) { return (*factors)[loop] > 0; };
  const auto *window = llvm::find_if(reduction.kept, isUsed);
  const auto *tap = llvm::find_if(reduction.reduced, isUsed);
  if (window == reduction.kept.end() || tap == reduction.reduced.end())
    return false;
  match.axes.push_back({(*factors)[*window], (*factors)[*tap]});
  match.lhsLoops.push_back(*window);
  match.windows.push_back(*window);
  match.taps.push_back(*tap);
  return true;
}

static std::optional<Contraction> matchContraction(Reduction &reduction) {
  linalg::LinalgOp op = reduction.op;
  Operation *product = matchProduct(reduction);
  if (!product)
    return std::nullopt;
  Contraction match{};
  match.lhs = matchFactor(op, product->getOperand(0));
  match.rhs = matchFactor(op, product->getOperand(1));
  if (!match.lhs || !match.rhs || match.lhs == match.rhs)
    return std::nullopt;
  if (!op.getMatchingIndexingMap(match.rhs).isProjectedPermutation())
    std::swap(match.lhs, match.rhs);
  AffineMap rhs = op.getMatchingIndexingMap(match.rhs);
  if (!rhs.isProjectedPermutation())
    return std::nullopt;
  for (AffineExpr subscript :
       op.getMatchingIndexingMap(match.lhs).getResults()) {
    if (auto loop = dyn_cast<AffineDimExpr>(subscript))
      match.lhsLoops.push_back(loop.getPosition());
    else if (!matchAxis(match, reduction, subscript))
      return std::nullopt;
  }

  for (int64_t loop : llvm::seq<int64_t>(op.getNumLoops())) {
    auto inLhs = llvm::count(join(match.lhsLoops, match.taps), loop);
    bool inRhs = rhs.isFunctionOfDim(loop);
    bool isKept = llvm::is_contained(reduction.kept, loop);
    bool isWindow = llvm::is_contained(match.windows, loop);
    if (inLhs > 1 || (isKept ? !inLhs && !inRhs : !inLhs || !inRhs) ||
        (isWindow && inRhs))
      return std::nullopt;
    if (isWindow || llvm::is_contained(match.taps, loop))
      continue;
    if (inLhs && inRhs)
      (isKept ? match.batch : match.terms).push_back(loop);
    else
      (inLhs ? match.rows : match.columns).push_back(loop);
  }
  return match;
}

/// FP8 factors are multiplied as bf16, which holds them. A matrix unit for FP8
/// keeps fewer bits than plain linalg asks for (N2).
static Value getFactor(TensorBuilder &builder, OpOperand *input) {
  Value tensor = input->get();
  return getElementTypeOrSelf(tensor).isFloat(8)
             ? builder.convert(tensor, builder.getBF16Type())
             : tensor;
}

/// `tensor`, whose dimensions are the loops `own`, with the `leading` loops
/// first, then one dimension for each of `first` and `second`, then `trailing`.
static Value arrange(TensorBuilder &builder, Value tensor,
                     ArrayRef<int64_t> own, ArrayRef<int64_t> leading,
                     ArrayRef<int64_t> first, ArrayRef<int64_t> second,
                     ArrayRef<int64_t> trailing = {}) {
  tensor = builder.transpose(
      tensor, getPositions(own, join(leading, first, second, trailing)));
  size_t start = leading.size();
  tensor = builder.flatten(tensor, start, start + first.size());
  return builder.flatten(tensor, start + 1, start + 1 + second.size());
}

std::optional<Combined> buildContraction(TensorBuilder &builder,
                                         Reduction &reduction,
                                         ArrayRef<Extent> extents, Chip chip) {
  std::optional<Contraction> match = matchContraction(reduction);
  if (!match)
    return std::nullopt;
  const auto &[lhs, rhs, batch, rows, columns, terms, lhsLoops, axes, windows,
               taps] = *match;
  Dimensions rhsLoops = getLoops(reduction.op.getMatchingIndexingMap(rhs));
  Type working = reduction.getElementType();
  auto unflatten = [&](Value result, const Dimensions &loops) {
    return Combined{builder.reshape(result, getExtents(extents, loops)), loops};
  };
  Value left = getFactor(builder, lhs), right = getFactor(builder, rhs);
  if (axes.empty()) {
    Value a = arrange(builder, left, lhsLoops, batch, rows, terms);
    Value b = arrange(builder, right, rhsLoops, batch, terms, columns);
    int64_t segment = getSegmentLength(chip, ContractionRole::Forward);
    return unflatten(builder.contract(a, b, working, segment),
                     join(batch, rows, columns));
  }

  Value x =
      arrange(builder, left, lhsLoops, {}, rows, join(batch, terms), windows);
  Value w =
      arrange(builder, right, rhsLoops, {}, join(batch, columns), terms, taps);
  Shape output = {builder.shapeOf(x).front(), builder.shapeOf(w).front()};
  output.append(getExtents(extents, windows));
  Convolution convolution{builder,
                          chip,
                          working,
                          axes,
                          builder.product(getExtents(extents, batch)),
                          builder.shapeOf(x),
                          builder.shapeOf(w),
                          output};
  return unflatten(convolution.correlate(x, w, ContractionRole::Forward),
                   join(rows, batch, columns, windows));
}

} // namespace halfulp::conversion
