#include "Gradients.h"

#include "halfulp/Dialect/Train/Elementwise.h"
#include "halfulp/Dialect/Train/Reduce.h"
#include "halfulp/Dialect/Train/Shape.h"
#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

std::optional<double> Wide::getConstant() const {
  Attribute constant;
  if (!matchPattern(value, m_Constant(&constant)))
    return std::nullopt;
  bool isDouble = builder->getWorkingType().isF64();
  auto convert = [&](auto number) -> double {
    return isDouble ? static_cast<double>(number) : static_cast<float>(number);
  };
  if (auto real = dyn_cast<FloatAttr>(constant))
    return convert(real.getValueAsDouble());
  if (auto integer = dyn_cast<IntegerAttr>(constant);
      integer && value.getType().isInteger(64))
    return convert(integer.getInt());
  return std::nullopt;
}

Type train::detail::prepareElementwise(GradientBuilder &builder, Type element,
                                       MutableArrayRef<Value> operands) {
  if (llvm::none_of(ValueRange(operands).getTypes(), llvm::IsaPred<ShapedType>))
    operands[0] = FullOp::create(
        builder, RankedTensorType::get({}, builder.getWorkingType()),
        operands[0], ValueRange());
  SmallVector<int64_t> sizes;
  for (Extent extent : ShapeContext().broadcast(operands))
    sizes.push_back(extent.getConstant());
  return RankedTensorType::get(sizes, element);
}

Wide train::operator-(Wide operand) { return apply<NegOp>(operand); }
Wide train::operator+(Wide lhs, Wide rhs) { return apply<AddOp>(lhs, rhs); }
Wide train::operator-(Wide lhs, Wide rhs) { return apply<SubOp>(lhs, rhs); }
Wide train::operator*(Wide lhs, Wide rhs) { return apply<MulOp>(lhs, rhs); }
Wide train::operator/(Wide lhs, Wide rhs) { return apply<DivOp>(lhs, rhs); }

Value train::compare(Predicate predicate, Wide lhs, Wide rhs) {
  GradientBuilder &builder = lhs.getBuilder();
  Value operands[] = {lhs, rhs};
  Type type =
      detail::prepareElementwise(builder, builder.getI1Type(), operands);
  return CompareOp::create(builder, type, predicate, operands[0], operands[1]);
}

Wide train::select(Value condition, Wide onTrue, Wide onFalse) {
  return apply<SelectOp>({onTrue.getBuilder(), condition}, onTrue, onFalse);
}

SmallVector<OpFoldResult> train::getSizes(GradientBuilder &builder,
                                          Value tensor) {
  return tensor::getMixedSizes(builder, builder.getLoc(), tensor);
}

Value train::countElements(GradientBuilder &builder,
                           ArrayRef<OpFoldResult> sizes) {
  Value count = arith::ConstantIndexOp::create(builder, 1);
  for (OpFoldResult size : sizes)
    count = builder.createOrFold<arith::MulIOp>(
        count,
        getValueOrCreateConstantIndexOp(builder, builder.getLoc(), size));
  return builder.createOrFold<arith::IndexCastOp>(builder.getI64Type(), count);
}

template <typename Op>
static Value resize(GradientBuilder &builder, Value tensor,
                    ArrayRef<OpFoldResult> sizes) {
  auto [shape, dynamicSizes] = decomposeMixedValues(sizes);
  return Op::create(builder,
                    cast<RankedTensorType>(tensor.getType()).clone(shape),
                    tensor, dynamicSizes);
}

Value train::reshape(GradientBuilder &builder, Value tensor,
                     ArrayRef<OpFoldResult> sizes) {
  return resize<ReshapeOp>(builder, tensor, sizes);
}

Value train::broadcast(GradientBuilder &builder, Value tensor,
                       ArrayRef<OpFoldResult> sizes) {
  return resize<BroadcastOp>(builder, tensor, sizes);
}

void train::contributeBroadcast(GradientBuilder &builder, Value operand,
                                Value contribution) {
  if (!builder.isWanted(operand))
    return;
  ArrayRef<int64_t> own = cast<ShapedType>(operand.getType()).getShape();
  ArrayRef<int64_t> full = cast<ShapedType>(contribution.getType()).getShape();
  size_t missing = full.size() - own.size();
  SmallVector<int64_t> summed, kept;
  for (auto [dimension, size] : llvm::enumerate(full)) {
    if (dimension < missing || (own[dimension - missing] == 1 && size != 1))
      summed.push_back(dimension);
    else
      kept.push_back(size);
  }
  if (!summed.empty())
    contribution = SumOp::create(
        builder, RankedTensorType::get(kept, builder.getAccumulator()),
        contribution, summed);
  if (kept.size() != own.size())
    contribution = reshape(builder, contribution, getSizes(builder, operand));
  builder.contribute(operand, contribution);
}

LogicalResult
train::differentiateUnary(Operation *op, GradientBuilder &builder,
                          function_ref<Wide(Wide, Wide, Wide)> rule) {
  Value input = op->getOperand(0);
  builder.contribute(input,
                     rule({builder, builder.getGradient()}, {builder, input},
                          {builder, op->getResult(0)}));
  return success();
}

LogicalResult train::differentiateBinary(
    Operation *op, GradientBuilder &builder,
    function_ref<std::pair<Wide, Wide>(Wide, Wide, Wide)> rule) {
  OperandRange operands = op->getOperands().take_back(2);
  auto [first, second] = rule({builder, builder.getGradient()},
                              {builder, operands[0]}, {builder, operands[1]});
  contributeBroadcast(builder, operands[0], first);
  contributeBroadcast(builder, operands[1], second);
  return success();
}

SmallVector<Type> train::getContributionTypes(GradientBuilder &builder,
                                              ValueRange primals) {
  return llvm::map_to_vector(primals, [&](Value primal) -> Type {
    return withElementType(primal, builder.getAccumulator());
  });
}

LogicalResult train::contributeResults(GradientBuilder &builder,
                                       BackwardOpInterface backward) {
  for (OpResult result : backward->getResults())
    builder.contribute(backward.getPrimal(result), result);
  return success();
}
