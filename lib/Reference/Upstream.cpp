#include "Semantics.h"
#include "halfulp/Support/ByteWidth.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/APSInt.h"

using namespace mlir;

namespace halfulp::reference {

static unsigned getBitWidth(Type type) {
  return type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
}

static void storeBits(const APInt &bits, Tensor &tensor, int64_t index = 0) {
  int64_t width = getByteWidth(tensor.elementType);
  llvm::StoreIntToMemory(
      bits, reinterpret_cast<uint8_t *>(&tensor.bytes[index * width]), width);
}

static void storeScalar(Attribute number, Tensor &tensor) {
  auto floating = dyn_cast<FloatAttr>(number);
  storeBits(floating ? floating.getValue().bitcastToAPInt()
                     : cast<IntegerAttr>(number).getValue(),
            tensor);
}

static Attribute loadScalar(const Tensor &tensor) {
  Type type = tensor.elementType;
  APInt bits(getBitWidth(type), 0);
  llvm::LoadIntFromMemory(
      bits, reinterpret_cast<const uint8_t *>(tensor.bytes.data()),
      tensor.bytes.size());
  if (auto floating = dyn_cast<FloatType>(type))
    return FloatAttr::get(type, APFloat(floating.getFloatSemantics(), bits));
  return IntegerAttr::get(type, bits);
}

static LogicalResult evaluate(arith::ConstantOp op, Frame &frame) {
  if (failed(frame.allocate(op, ShapeContext().shapeOf(op))))
    return failure();
  if (isa<FloatAttr, IntegerAttr>(op.getValue())) {
    storeScalar(op.getValue(), frame[op]);
    return success();
  }

  auto dense = dyn_cast<DenseElementsAttr>(op.getValue());
  if (!dense)
    return op.emitOpError("cannot be interpreted; write it as dense<...>");
  if (isa<FloatType>(dense.getElementType()))
    dense = dense.bitcast(
        IntegerType::get(op.getContext(), getBitWidth(dense.getElementType())));
  Tensor &result = frame[op];
  for (auto [index, bits] : llvm::enumerate(dense.getValues<APInt>()))
    storeBits(bits, result, index);
  return success();
}

static LogicalResult evaluate(tensor::DimOp op, Frame &frame) {
  Sizes sizes = frame[op.getSource()].sizes;
  int64_t dimension = frame.getInteger(op.getIndex());
  if (failed(checkIndex(op, dimension, 0, sizes.size())))
    return failure();
  std::vector<int64_t> size = {sizes[dimension]};
  return frame.bind(op, {op.getType(), {}, encode(size, op.getType())});
}

static LogicalResult evaluate(tensor::EmptyOp op, Frame &frame) {
  return frame.allocate(
      op, frame.mix(op.getType().getShape(), op.getDynamicSizes()));
}

static LogicalResult evaluate(tensor::CastOp op, Frame &frame) {
  return frame.bind(op.getResult(), frame[op.getSource()]);
}

static LogicalResult evaluate(cf::AssertOp op, Frame &frame) {
  if (frame.getInteger(op.getArg()))
    return success();
  return emitError(op.getLoc(), op.getMsg());
}

/// Null where upstream defines no result.
static Attribute fold(Operation *op, ArrayRef<Attribute> operands) {
  // A folder looks at its operands' producers and may rewrite its op, so it
  // gets a copy whose operands have none.
  Block block;
  for (Value operand : op->getOperands())
    block.addArgument(operand.getType(), op->getLoc());
  block.push_back(Operation::create(
      op->getLoc(), op->getName(), op->getResultTypes(), block.getArguments(),
      NamedAttrList(), op->getPropertiesStorage()));

  SmallVector<OpFoldResult> results;
  if (failed(block.front().fold(operands, results)) || results.empty())
    return {};
  if (auto value = dyn_cast<Value>(results.front()))
    return operands[cast<BlockArgument>(value).getArgNumber()];
  auto number = cast<Attribute>(results.front());
  return isa<FloatAttr, IntegerAttr>(number) ? number : Attribute();
}

static LogicalResult allocateScalar(Operation *op, Frame &frame) {
  if (isa<ShapedType>(op->getResult(0).getType()))
    return op->emitOpError(
        "is interpreted only on scalars; use the train dialect for tensors");
  return frame.allocate(op->getResult(0), {});
}

static LogicalResult evaluateByFolding(Operation *op, Frame &frame) {
  if (failed(allocateScalar(op, frame)))
    return failure();
  SmallVector<Attribute> operands;
  for (Value operand : op->getOperands())
    operands.push_back(loadScalar(frame[operand]));
  Attribute result = fold(op, operands);
  if (!result)
    return op->emitOpError("has no defined result for ") << operands;
  storeScalar(result, frame[op->getResult(0)]);
  return success();
}

/// Upstream does not fold a cast that rounds or saturates.
static LogicalResult evaluateCastOfFloat(Operation *op, Frame &frame) {
  constexpr auto kNearest = arith::RoundingMode::to_nearest_even;
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op);
      narrowing && narrowing.getRoundingmode().value_or(kNearest) != kNearest)
    return op->emitOpError(
        "must round to nearest, ties to even (N1); remove its rounding mode");
  if (failed(allocateScalar(op, frame)))
    return failure();
  Tensor &input = frame[op->getOperand(0)], &result = frame[op->getResult(0)];
  if (isa<FloatType>(result.elementType)) {
    result = convert(input, result.elementType);
    return success();
  }
  APSInt integer(getBitWidth(result.elementType), isa<arith::FPToUIOp>(op));
  bool isExact = false;
  cast<FloatAttr>(loadScalar(input))
      .getValue()
      .convertToInteger(integer, APFloat::rmTowardZero, &isExact);
  storeBits(integer, result);
  return success();
}

void addUpstreamOps(Semantics &semantics) {
  using namespace arith;
  semantics.add<ConstantOp, cf::AssertOp, tensor::CastOp, tensor::DimOp,
                tensor::EmptyOp>(
      [](auto op, Frame &frame) { return evaluate(op, frame); });
  semantics.add<ExtFOp, FPToSIOp, FPToUIOp, TruncFOp>(evaluateCastOfFloat);
  semantics
      .add<AddFOp, AddIOp, AndIOp, BitcastOp, CeilDivSIOp, CeilDivUIOp, CmpFOp,
           CmpIOp, DivFOp, DivSIOp, DivUIOp, ExtSIOp, ExtUIOp, FloorDivSIOp,
           IndexCastOp, IndexCastUIOp, MaximumFOp, MaxNumFOp, MaxSIOp, MaxUIOp,
           MinimumFOp, MinNumFOp, MinSIOp, MinUIOp, MulFOp, MulIOp, NegFOp,
           OrIOp, RemFOp, RemSIOp, RemUIOp, SelectOp, ShLIOp, ShRSIOp, ShRUIOp,
           SIToFPOp, SubFOp, SubIOp, TruncIOp, UIToFPOp, XOrIOp>(
          evaluateByFolding);
}

} // namespace halfulp::reference
