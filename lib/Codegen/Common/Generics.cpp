#include "Generics.h"

#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

namespace halfulp::codegen {

/// A generic for result `number` of `op` alone. Its loops are the result's
/// dimensions, and its inputs are the tensors that the result depends on.
static Value isolateResult(RewriterBase &rewriter, linalg::GenericOp op,
                           unsigned number) {
  OpOperand *init = op.getDpsInitOperand(number);
  AffineMap toLoops = inversePermutation(op.getMatchingIndexingMap(init));
  SmallVector<Value> inputs, arguments;
  SmallVector<AffineMap> maps;
  IRMapping values;
  for (OpOperand &operand : op->getOpOperands()) {
    Value argument = op.getMatchingBlockArgument(&operand);
    if (!isa<TensorType>(operand.get().getType())) {
      values.map(argument, operand.get());
    } else if (!argument.use_empty()) {
      inputs.push_back(operand.get());
      arguments.push_back(argument);
      maps.push_back(op.getMatchingIndexingMap(&operand).compose(toLoops));
    }
  }
  maps.push_back(rewriter.getMultiDimIdentityMap(op.getNumLoops()));

  auto body = [&](OpBuilder &builder, Location location, ValueRange elements) {
    values.map(arguments, elements.drop_back());
    for (Operation &step : op.getBody()->without_terminator())
      if (auto index = dyn_cast<linalg::IndexOp>(builder.clone(step, values)))
        index.setDim(toLoops.getDimPosition(index.getDim()));
    Value yielded = op.getBody()->getTerminator()->getOperand(number);
    linalg::YieldOp::create(builder, location, values.lookupOrDefault(yielded));
  };
  return linalg::GenericOp::create(rewriter, op.getLoc(), init->get().getType(),
                                   inputs, init->get(), maps,
                                   op.getIteratorTypesArray(), body)
      .getResult(0);
}

static LogicalResult makeGeneric(RewriterBase &rewriter, linalg::LinalgOp op) {
  rewriter.setInsertionPoint(op);
  FailureOr<linalg::GenericOp> generic = dyn_cast<linalg::GenericOp>(*op);
  if (!*generic)
    generic = linalg::generalizeNamedOp(rewriter, op);
  if (failed(generic))
    return op.emitOpError("has no form as a linalg.generic");
  SmallVector<Value> results;
  for (unsigned number : llvm::seq((*generic)->getNumResults()))
    results.push_back(isolateResult(rewriter, *generic, number));
  rewriter.replaceOp(*generic, results);
  return success();
}

/// The ops of `body` that read an element of a tensor, or compute with one.
static SetVector<Operation *> findHostReads(Block &body) {
  SetVector<Operation *> reads;
  auto isRead = [&](Value value) {
    return reads.contains(value.getDefiningOp());
  };
  for (Operation &op : body)
    if (isa<tensor::ExtractOp>(op) ||
        (op.getNumResults() && llvm::any_of(op.getOperands(), isRead) &&
         llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>)))
      reads.insert(&op);
  return reads;
}

static void sinkReads(linalg::GenericOp op,
                      const SetVector<Operation *> &reads) {
  SetVector<Value> needed;
  getUsedValuesDefinedAbove(op.getRegion(), needed);
  auto builder = OpBuilder::atBlockBegin(op.getBody());
  for (Operation *read : llvm::reverse(reads)) {
    if (llvm::none_of(read->getResults(),
                      [&](Value result) { return needed.contains(result); }))
      continue;
    needed.insert_range(read->getOperands());
    Operation *copy = builder.clone(*read);
    builder.setInsertionPoint(copy);
    for (auto [result, copied] :
         llvm::zip_equal(read->getResults(), copy->getResults()))
      replaceAllUsesInRegionWith(result, copied, op.getRegion());
  }
}

LogicalResult makeGenerics(func::FuncOp function) {
  IRRewriter rewriter(function);
  SetVector<Operation *> reads = findHostReads(function.front());
  for (auto splat : llvm::to_vector(function.getOps<tensor::SplatOp>()))
    if (reads.contains(splat.getInput().getDefiningOp())) {
      rewriter.setInsertionPoint(splat);
      Value empty = tensor::EmptyOp::create(
          rewriter, splat.getLoc(), splat.getType(), splat.getDynamicSizes());
      rewriter.replaceOpWithNewOp<linalg::FillOp>(splat, splat.getInput(),
                                                  empty);
    }
  for (auto op : llvm::to_vector(function.getOps<linalg::LinalgOp>()))
    if (failed(makeGeneric(rewriter, op)))
      return failure();
  for (auto generic : function.getOps<linalg::GenericOp>())
    sinkReads(generic, reads);

  for (Operation *read : llvm::reverse(reads)) {
    if (!read->use_empty())
      return read->user_begin()->emitOpError(
          "needs an element of a tensor as a scalar on the host, where "
          "tensors cannot be read; keep it in a tensor of rank 0");
    read->erase();
  }
  return success();
}

} // namespace halfulp::codegen
