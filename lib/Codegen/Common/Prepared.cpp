#include "Prepared.h"

#include "LinearIndex.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

LogicalResult checkPrepared(func::FuncOp function) {
  auto isPrepared = [](Operation &op) {
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      return op.getNumResults() == 1 &&
             generic.getIndexingMapsArray().back().isIdentity() &&
             llvm::all_of(generic.getIndexingMapsArray(), isLinear);
    if (isa<tensor::DimOp>(op))
      return isa<BlockArgument>(op.getOperand(0));
    return isa<arith::ConstantOp, func::ReturnOp, ShapeRuleOpInterface>(op) ||
           (llvm::none_of(op.getOperandTypes(), llvm::IsaPred<TensorType>) &&
            llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>));
  };
  if (function.getBody().hasOneBlock() &&
      llvm::all_of(function.front(), isPrepared))
    return success();
  return function.emitOpError("is not ready; run --train-prepare-linalg first");
}

ShapeResolver resolveSizes(func::FuncOp function) {
  ShapeResolver resolver(function.getContext(), ShapeResolver::Checks::Omit);
  resolveInOrder(function.front(), resolver, [&](Operation &op) {
    if (isa<func::CallOp>(op))
      for (auto [result, destination] : llvm::zip_equal(
               op.getResults(), op.getOperands().take_back(op.getNumResults())))
        resolver.record(result, resolver.shapeOf(destination));
  });
  return resolver;
}

void resolveInOrder(Block &body, ShapeResolver &sizes,
                    function_ref<void(Operation &)> visit) {
  // `sizes` knows values by their addresses, which no new op may take.
  Block replaced;
  for (Operation &op : llvm::make_early_inc_range(body)) {
    if (isa<ShapeRuleOpInterface>(op))
      (void)sizes.resolve(&op);
    bool wasUsed = !op.use_empty();
    visit(op);
    if (wasUsed && op.use_empty()) {
      op.dropAllReferences();
      op.moveBefore(&replaced, replaced.end());
    }
  }
}

static Value createEmpty(OpBuilder &builder, Location location, Type type,
                         ArrayRef<Extent> shape) {
  return tensor::EmptyOp::create(
      builder, location, type,
      ShapeResolver::materializeDynamic(builder, location,
                                        cast<RankedTensorType>(type), shape));
}

Value createEmptyLike(OpBuilder &builder, ShapeResolver &sizes, Value like) {
  return createEmpty(builder, like.getLoc(), like.getType(),
                     sizes.shapeOf(like));
}

Value createCopy(OpBuilder &builder, Value source, AffineMap map,
                 Value destination) {
  unsigned rank = map.getNumDims();
  return linalg::GenericOp::create(
             builder, source.getLoc(), destination.getType(), source,
             destination, {map, builder.getMultiDimIdentityMap(rank)},
             SmallVector<utils::IteratorType>(rank,
                                              utils::IteratorType::parallel),
             [](OpBuilder &body, Location location, ValueRange elements) {
               linalg::YieldOp::create(body, location, elements.front());
             })
      .getResult(0);
}

AffineMap getSwap(Value tensor) {
  auto order = llvm::to_vector(
      llvm::seq(cast<RankedTensorType>(tensor.getType()).getRank()));
  std::swap(order.end()[-1], order.end()[-2]);
  return AffineMap::getPermutationMap(order, tensor.getContext());
}

Value createTransposedEmpty(OpBuilder &builder, ShapeResolver &sizes,
                            Value tensor) {
  AffineMap swap = getSwap(tensor);
  auto type = cast<RankedTensorType>(tensor.getType());
  return createEmpty(builder, tensor.getLoc(),
                     type.clone(applyPermutationMap(swap, type.getShape())),
                     applyPermutationMap<Extent>(swap, sizes.shapeOf(tensor)));
}

Value createTranspose(OpBuilder &builder, ShapeResolver &sizes, Value tensor) {
  Value empty = createTransposedEmpty(builder, sizes, tensor);
  Value view = createCopy(builder, tensor, getSwap(tensor), empty);
  sizes.record(view, sizes.shapeOf(empty));
  return view;
}

SmallVector<Value> createSwappedFactors(OpBuilder &builder,
                                        ShapeResolver &sizes,
                                        Operation *product) {
  OperandRange pairs = product->getOperands().drop_back();
  SmallVector<Value> swapped;
  for (size_t index : llvm::seq(pairs.size()))
    swapped.push_back(createTranspose(builder, sizes, pairs[index ^ 1]));
  return swapped;
}

} // namespace halfulp::codegen
