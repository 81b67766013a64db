#include "Sizes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

ShapeResolver resolveSizes(func::FuncOp function) {
  ShapeResolver resolver(function.getContext(), ShapeResolver::Checks::Omit);
  for (Operation &op : function.front()) {
    if (isa<ShapeRuleOpInterface>(op))
      (void)resolver.resolve(&op);
    if (isa<func::CallOp>(op))
      for (auto [result, destination] : llvm::zip_equal(
               op.getResults(), op.getOperands().take_back(op.getNumResults())))
        resolver.record(result, resolver.shapeOf(destination));
  }
  return resolver;
}

Value createEmptyLike(OpBuilder &builder, ShapeResolver &sizes, Value like) {
  auto type = cast<RankedTensorType>(like.getType());
  SmallVector<Value> dynamic;
  for (auto [dimension, extent] : llvm::enumerate(sizes.shapeOf(like)))
    if (type.isDynamicDim(dimension))
      dynamic.push_back(ShapeResolver::materialize(builder, like.getLoc(), extent));
  return tensor::EmptyOp::create(builder, like.getLoc(), type, dynamic);
}

} // namespace halfulp::codegen
