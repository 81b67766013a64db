// The ops that read quantized copies.

#include "../GroupSizes.h"
#include "CopyReader.h"
#include "Product.h"
#include "Runs.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

static Value lowerDequantize(TensorBuilder &builder, train::DequantizeOp op) {
  CopyReader copy(builder, op.getQuantizer(), op.getCopy());
  Value groups;
  if (op.getGroupSizes() && copy.getTensorScale()) {
    Extent lines = copy.getShape().front();
    groups = Runs(builder, checkGroupSizes(builder, op.getGroupSizes(), lines))
                 .findOwners(lines);
  }
  return copy.dequantize(builder.shapeOf(op).back(), groups);
}

/// `a · b` in f32, for the matrix or group that leads the point.
static Scalar multiplyTensorScales(Point &at, const CopyReader &lhs,
                                   const CopyReader &rhs) {
  std::optional<Scalar> product;
  for (const CopyReader *copy : {&lhs, &rhs})
    if (Value stored = copy->getTensorScale()) {
      Scalar scale = copy->getSumScale(at.exactLeading(stored));
      product = product ? *product * scale : scale;
    }
  return *product;
}

static Value lowerQuantizedMatmul(TensorBuilder &builder,
                                  train::QuantizedMatmulOp op) {
  auto [left, right] = op.getQuantizers();
  ValueRange leftParts = op.getLhs(), rightParts = op.getRhs();
  // Each sum of the transpose has the same terms in the same order.
  if (op.getTransposed()) {
    std::swap(left, right);
    std::swap(leftParts, rightParts);
  }
  CopyReader lhs(builder, left, leftParts), rhs(builder, right, rightParts);

  bool isFp8 = !left.needsDecoding() && !right.needsDecoding();
  Value lines = isFp8 ? lhs.getData() : lhs.decode();
  Product product{
      lines, builder.transposeMatrices(isFp8 ? rhs.getData() : rhs.decode()),
      op.getContractionRole()};
  if (left.scalesChains() || right.scalesChains())
    product.chainScales = {lhs.getChainScales(),
                           builder.transposeMatrices(rhs.getChainScales())};
  bool takesFp8Unit = isFp8 && getWorkingType(op).isF32() &&
                      hasFp8Unit(train::TargetAttr::lookup(op).getChip());
  product.chained = takesFp8Unit || !product.chainScales.empty();

  bool scalesSums = left.hasTensorScale() || right.hasTensorScale();
  Type working = getWorkingType(op);
  if (Value sizes = op.getGroupSizes()) {
    if (scalesSums)
      product.groupScale =
          builder.generate(builder.shapeOf(sizes), working, [&](Point &at) {
            return multiplyTensorScales(at, lhs, rhs);
          });
    product.termMultiple = left.getTermMultiple();
    return product.buildGrouped(builder, op, sizes, op.getBias());
  }
  Value sums = product.build(builder, op);
  if (!scalesSums)
    return sums;
  return builder.generate(builder.shapeOf(op), working, [&](Point &at) {
    Scalar sum = at(sums);
    return sum * multiplyTensorScales(at, lhs, rhs).to(working);
  });
}

void addQuantizedMatmulLowerings(Lowerings &lowerings) {
  lowerings.add<train::DequantizeOp>(lowerDequantize);
  lowerings.add<train::QuantizedMatmulOp>(lowerQuantizedMatmul);
}

} // namespace halfulp::conversion
