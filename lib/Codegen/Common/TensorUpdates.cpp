#include "TensorUpdates.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::codegen {

using Predicate = arith::CmpIPredicate;

/// Gives the element at `indices`, where the destination has `before`.
using Formula = function_ref<Value(ImplicitLocOpBuilder &, ValueRange indices,
                                   Value before)>;

static void replaceByGeneric(Operation *op, Value destination,
                             Formula formula) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  unsigned rank = cast<RankedTensorType>(destination.getType()).getRank();
  auto generic = linalg::GenericOp::create(
      builder, destination.getType(), ValueRange(), destination,
      builder.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &at, Location location, ValueRange elements) {
        ImplicitLocOpBuilder body(location, at);
        SmallVector<Value> indices;
        for (unsigned loop : llvm::seq(rank))
          indices.push_back(linalg::IndexOp::create(body, loop));
        linalg::YieldOp::create(body, formula(body, indices, elements[0]));
      });
  op->replaceAllUsesWith(generic);
  op->erase();
}

static void replaceByGeneric(Operation *op, ValueRange sizes, Formula formula) {
  OpBuilder builder(op);
  Value empty = tensor::EmptyOp::create(builder, op->getLoc(),
                                        op->getResult(0).getType(), sizes);
  replaceByGeneric(op, empty, formula);
}

/// Makes it an error unless `lhs` and `rhs` compare so (N13).
static void require(Operation *op, Value lhs, Predicate predicate, Value rhs,
                    StringRef need) {
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value holds = builder.createOrFold<arith::CmpIOp>(predicate, lhs, rhs);
  if (!matchPattern(holds, m_One()))
    cf::AssertOp::create(
        builder, holds,
        ("'" + op->getName().getStringRef() + "' needs " + need).str());
}

static Value select(ImplicitLocOpBuilder &builder, ArrayRef<Value> conditions,
                    Value onAll, Value otherwise) {
  for (Value condition : conditions)
    onAll = arith::SelectOp::create(builder, condition, onAll, otherwise);
  return onAll;
}

static void rewrite(tensor::InsertOp op) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  for (auto [dimension, index] : llvm::enumerate(op.getIndices()))
    require(op, index, Predicate::ult,
            builder.createOrFold<tensor::DimOp>(op.getDest(), dimension),
            "indices within its destination");
  replaceByGeneric(
      op, op.getDest(), [&](auto &body, ValueRange indices, Value before) {
        SmallVector<Value> isHere;
        for (auto [index, wanted] : llvm::zip_equal(indices, op.getIndices()))
          isHere.push_back(
              arith::CmpIOp::create(body, Predicate::eq, index, wanted));
        return select(body, isHere, op.getScalar(), before);
      });
}

static void requireWithin(tensor::InsertSliceOp op, ValueRange offsets,
                          ValueRange sizes, ValueRange strides) {
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  llvm::SmallBitVector dropped = op.getDroppedDims();
  int64_t kept = 0;
  for (auto [dimension, offset, size, stride] :
       llvm::enumerate(offsets, sizes, strides)) {
    if (!dropped[dimension])
      require(op, size, Predicate::eq,
              builder.createOrFold<tensor::DimOp>(op.getSource(), kept++),
              "a source of the slice's sizes");
    require(op, offset, Predicate::sge, zero, "an offset that is not negative");
    require(op, stride, Predicate::sgt, zero, "a positive stride");
    Value room = builder.createOrFold<arith::SubIOp>(
        builder.createOrFold<tensor::DimOp>(op.getDest(), dimension), offset);
    require(op, size, Predicate::sle,
            builder.createOrFold<arith::CeilDivSIOp>(room, stride),
            "a range that ends within its destination");
  }
}

static void rewrite(tensor::InsertSliceOp op) {
  OpBuilder builder(op);
  auto getValues = [&](ArrayRef<OpFoldResult> mixed) {
    return getValueOrCreateConstantIndexOp(builder, op.getLoc(), mixed);
  };
  SmallVector<Value> offsets = getValues(op.getMixedOffsets());
  SmallVector<Value> sizes = getValues(op.getMixedSizes());
  SmallVector<Value> strides = getValues(op.getMixedStrides());
  requireWithin(op, offsets, sizes, strides);

  llvm::SmallBitVector dropped = op.getDroppedDims();
  auto formula = [&](ImplicitLocOpBuilder &body, ValueRange indices,
                     Value before) {
    SmallVector<Value> source, isInside;
    for (auto [dimension, index, offset, size, stride] :
         llvm::enumerate(indices, offsets, sizes, strides)) {
      // Before the offset this wraps, to beyond every size.
      Value distance = body.createOrFold<arith::SubIOp>(index, offset);
      Value place = body.createOrFold<arith::DivUIOp>(distance, stride);
      isInside.push_back(
          arith::CmpIOp::create(body, Predicate::ult, place, size));
      if (place != distance)
        isInside.push_back(
            arith::CmpIOp::create(body, Predicate::eq, distance,
                                  arith::MulIOp::create(body, place, stride)));
      if (!dropped[dimension])
        source.push_back(place);
    }
    // A kernel reads nothing at an index that is out of range.
    Value element = tensor::ExtractOp::create(body, op.getSource(), source);
    return select(body, isInside, element, before);
  };
  replaceByGeneric(op, op.getDest(), formula);
}

static void rewrite(tensor::FromElementsOp op) {
  auto formula = [&](ImplicitLocOpBuilder &body, ValueRange indices,
                     Value element) {
    Value place = arith::ConstantIndexOp::create(body, 0);
    for (auto [index, size] : llvm::zip_equal(indices, op.getType().getShape()))
      place = arith::AddIOp::create(
          body, index,
          arith::MulIOp::create(body, place,
                                arith::ConstantIndexOp::create(body, size)));
    for (auto [number, given] : llvm::enumerate(op.getElements())) {
      Value isHere =
          arith::CmpIOp::create(body, Predicate::eq, place,
                                arith::ConstantIndexOp::create(body, number));
      element = number ? select(body, isHere, given, element) : given;
    }
    return element;
  };
  replaceByGeneric(op, ValueRange(), formula);
}

static void rewrite(tensor::GenerateOp op) {
  replaceByGeneric(
      op, op.getDynamicExtents(), [&](auto &body, ValueRange indices, Value) {
        Block &block = op.getBody().front();
        IRMapping values;
        values.map(block.getArguments(), indices);
        for (Operation &step : block.without_terminator())
          body.clone(step, values);
        return values.lookupOrDefault(block.getTerminator()->getOperand(0));
      });
}

void rewriteTensorUpdate(Operation *op) {
  TypeSwitch<Operation *>(op)
      .Case<tensor::FromElementsOp, tensor::GenerateOp, tensor::InsertOp,
            tensor::InsertSliceOp>([](auto update) { rewrite(update); });
}

} // namespace halfulp::codegen
