#include "halfulp/Dialect/Train/Contract.h"

#include "Lowerings.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

/// `lhs ⊙ rhs`, for `result`. The factors stay narrow, for a matrix unit.
static Value multiply(TensorBuilder &builder, Value lhs, Value rhs,
                      Value result, ContractionRole role) {
  Type working = getWorkingType(result);
  Chip chip = train::TargetAttr::lookup(builder.getReplacedOp()).getChip();
  return builder.contract(lhs, rhs, working, getSegmentLength(chip, role));
}

static Value flattenRows(TensorBuilder &builder, Value tensor) {
  return builder.flatten(tensor, 0, builder.shapeOf(tensor).size() - 1);
}

/// `rows ⊙ matrix`, where the leading dimensions of `rows` are all rows.
static Value multiplyRows(TensorBuilder &builder, Value rows, Value matrix,
                          Value result, ContractionRole role) {
  Value product =
      multiply(builder, flattenRows(builder, rows), matrix, result, role);
  return builder.reshape(product, builder.shapeOf(result));
}

/// `lhsᵀ ⊙ rhs`, which sums over all the rows of both.
static Value multiplyColumns(TensorBuilder &builder, Value lhs, Value rhs,
                             Value result) {
  Value columns = builder.transposeMatrices(flattenRows(builder, lhs));
  return multiply(builder, columns, flattenRows(builder, rhs), result,
                  ContractionRole::WeightGradient);
}

/// Repeats `factor` for each of the matrices of `product`.
static Value broadcastBatches(TensorBuilder &builder, Value factor,
                              Value product) {
  Shape shape = builder.shapeOf(product), own = builder.shapeOf(factor);
  llvm::copy(ArrayRef(own).take_back(2), shape.end() - 2);
  return builder.broadcast(factor, shape);
}

static Value addBias(TensorBuilder &builder, Value product, Value bias) {
  if (!bias)
    return product;
  return builder.generate(builder.shapeOf(product), getWorkingType(product),
                          [&](Point &at) { return at(product) + at(bias); });
}

/// The dimensions of `from` along which a tensor of shape `to` repeats.
static Dimensions getRepeatedDimensions(ArrayRef<Extent> from,
                                        ArrayRef<Extent> to) {
  int64_t missing = from.size() - to.size();
  Dimensions dimensions = getDimensions(0, missing);
  for (auto [dimension, extent] : llvm::enumerate(to))
    if (extent.isSameAs(1) && !from[missing + dimension].isSameAs(1))
      dimensions.push_back(missing + dimension);
  return dimensions;
}

/// `Σ terms` over the dimensions along which `result`'s value was broadcast.
static Value sumRepeats(TensorBuilder &builder, Value terms, Value result) {
  Shape shape = builder.shapeOf(result);
  Value total = builder.reduce(
      ordered::Combiner::Add, builder.convert(terms, getWorkingType(result)),
      getRepeatedDimensions(builder.shapeOf(terms), shape));
  return builder.reshape(total, shape);
}

/// The gradient `result` of a factor, from a product for each batch.
static Value multiplyBatches(TensorBuilder &builder, Value lhs, Value rhs,
                             Value result, ContractionRole role) {
  Value products = multiply(builder, lhs, rhs, result, role);
  if (getRepeatedDimensions(builder.shapeOf(products), builder.shapeOf(result))
          .empty())
    return products;
  return sumRepeats(builder, products, result);
}

template <typename Op>
static Values withBiasGradient(TensorBuilder &builder, Op op,
                               Values gradients) {
  if (op.getBias())
    gradients.push_back(
        sumRepeats(builder, op.getGradient(), op.getBiasGradient()));
  return gradients;
}

static Value lowerLinear(TensorBuilder &builder, train::LinearOp op) {
  Value product = multiplyRows(builder, op.getInput(),
                               builder.transposeMatrices(op.getWeight()), op,
                               ContractionRole::Forward);
  return addBias(builder, product, op.getBias());
}

static Values lowerLinearBackward(TensorBuilder &builder,
                                  train::LinearBackwardOp op) {
  Value dy = op.getGradient();
  Value dx = multiplyRows(builder, dy, op.getWeight(), op.getInputGradient(),
                          ContractionRole::InputGradient);
  Value dw =
      multiplyColumns(builder, dy, op.getInput(), op.getWeightGradient());
  return withBiasGradient(builder, op, {dx, dw});
}

static Value lowerMatmul(TensorBuilder &builder, train::MatmulOp op) {
  constexpr auto kRole = ContractionRole::Forward;
  Value a = op.getLhs(), b = op.getRhs();
  if (op.getRhs().getType().getRank() == 2)
    return addBias(builder, multiplyRows(builder, a, b, op, kRole),
                   op.getBias());
  a = broadcastBatches(builder, a, op);
  b = broadcastBatches(builder, b, op);
  return addBias(builder, multiply(builder, a, b, op, kRole), op.getBias());
}

static Values lowerMatmulBackward(TensorBuilder &builder,
                                  train::MatmulBackwardOp op) {
  Value dy = op.getGradient(), a = op.getLhs();
  Value bTransposed = builder.transposeMatrices(op.getRhs());
  Value da = op.getLhsGradient(), db = op.getRhsGradient();
  if (op.getRhs().getType().getRank() == 2) {
    da = multiplyRows(builder, dy, bTransposed, da,
                      ContractionRole::InputGradient);
    db = multiplyColumns(builder, a, dy, db);
  } else {
    da =
        multiplyBatches(builder, dy, broadcastBatches(builder, bTransposed, dy),
                        da, ContractionRole::InputGradient);
    Value aTransposed = builder.transposeMatrices(a);
    db = multiplyBatches(builder, broadcastBatches(builder, aTransposed, dy),
                         dy, db, ContractionRole::WeightGradient);
  }
  return withBiasGradient(builder, op, {da, db});
}

void addContractLowerings(Lowerings &lowerings) {
  lowerings.add<train::LinearOp>(lowerLinear);
  lowerings.add<train::LinearBackwardOp>(lowerLinearBackward);
  lowerings.add<train::MatmulOp>(lowerMatmul);
  lowerings.add<train::MatmulBackwardOp>(lowerMatmulBackward);
}

} // namespace halfulp::conversion
