#include "LinearIndex.h"
#include "Placement.h"
#include "Prepared.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Support/Location.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_PREPARELINALGPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

static bool isSupported(Type type) {
  if (auto tensor = dyn_cast<RankedTensorType>(type)) {
    if (tensor.getEncoding())
      return false;
    type = tensor.getElementType();
  }
  if (type.isSignlessInteger())
    return llvm::is_contained({1, 8, 16, 32, 64}, type.getIntOrFloatBitWidth());
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type, IndexType>(
      type);
}

static LogicalResult checkTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isSupported(type))
      return op->emitOpError("uses the type ")
             << type
             << "; the back ends take scalars and ranked tensors of bf16, f16, "
                "f32, f64, index and signless integers";
  return success();
}

static LogicalResult checkLinalg(linalg::LinalgOp op) {
  if (op.getNumReductionLoops())
    return op.emitOpError("reduces; run --train-fix-reduction-order first");
  for (OpOperand &operand : op->getOpOperands()) {
    AffineMap map = op.getMatchingIndexingMap(&operand);
    if (op.isDpsInit(&operand) ? !map.isPermutation() : !isLinear(map))
      return op.emitOpError("has the indexing map ")
             << AffineMapAttr::get(map)
             << "; an input's may only add constants and multiples of loops, "
                "and an "
                "output's must be a permutation";
  }
  return success();
}

/// Whether the back ends can compile `op`, which is anywhere in a function.
static LogicalResult checkOp(Operation *op) {
  if (failed(checkTypes(op, op->getResultTypes())))
    return failure();
  for (StringRef name :
       {kInPlaceAttribute, kLayoutAttribute, kLinesAttribute, kStoredAttribute})
    if (op->hasAttr(name))
      return op->emitOpError("has the attribute ")
             << name << ", which only --train-align-factors gives; remove it";
  if (auto linalg = dyn_cast<linalg::LinalgOp>(op))
    return checkLinalg(linalg);
  if (auto pad = dyn_cast<tensor::PadOp>(op);
      pad && !pad.getConstantPaddingValue())
    return op->emitOpError("must pad with one value");
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    if (static_cast<uint64_t>(dim.getConstantIndex().value_or(-1)) >=
        cast<ShapedType>(dim.getSource().getType()).getShape().size())
      return op->emitOpError("needs a constant dimension of its tensor");

  bool inBody = !isa<func::FuncOp>(op->getParentOp());
  bool givesTensor =
      llvm::any_of(op->getResultTypes(), llvm::IsaPred<TensorType>);
  auto constant = dyn_cast<arith::ConstantOp>(op);
  bool known = isa<cf::AssertOp, func::ReturnOp, linalg::YieldOp, tensor::DimOp,
                   tensor::YieldOp>(op);
  if (givesTensor)
    known =
        !inBody && (isa<ShapeRuleOpInterface>(op) ||
                    (constant && isa<DenseElementsAttr>(constant.getValue())));
  else if (isa<linalg::IndexOp, tensor::ExtractOp>(op))
    known = inBody;
  else if (isa_and_present<arith::ArithDialect, math::MathDialect>(
               op->getDialect()))
    known = true;
  if (known && op->getName().getDialectNamespace() != "train")
    return success();
  return op->emitOpError(
      "cannot be compiled here; the back ends take linalg, ordered and the "
      "reshapes, slices, pads and concatenations of tensor, with arith and "
      "math on scalars");
}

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

/// Leaves no tensor in use for its sizes alone, but for the arguments.
static LogicalResult resolveShapes(RewriterBase &rewriter,
                                   func::FuncOp function) {
  ShapeResolver sizes(function.getContext(), ShapeResolver::Checks::Emit);
  auto resolveDim = [&](tensor::DimOp dim) {
    rewriter.setInsertionPoint(dim);
    Extent extent = sizes.extentOf(dim);
    rewriter.replaceOp(
        dim, ShapeResolver::materialize(rewriter, dim.getLoc(), extent));
  };
  for (Operation *op :
       llvm::to_vector(llvm::make_pointer_range(function.front()))) {
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      resolveDim(dim);
      continue;
    }
    op->walk(resolveDim);
    if (isa<ShapeRuleOpInterface>(op) && failed(sizes.resolve(op)))
      return failure();
    rewriter.setInsertionPoint(op);
    if (auto destined = dyn_cast<DestinationStyleOpInterface>(op))
      for (OpOperand &init : destined.getDpsInitsMutable())
        if (!init.get().getDefiningOp<tensor::EmptyOp>())
          init.set(createEmptyLike(rewriter, sizes, init.get()));
  }
  return success();
}

/// What a train op required of sizes, the ops that it became require again.
/// Only the first check can fail, and its message names the user's op.
static void eraseRepeatedChecks(func::FuncOp function) {
  DenseSet<std::tuple<arith::CmpIPredicate, void *, void *>> known;
  for (auto assertion :
       llvm::make_early_inc_range(function.getOps<cf::AssertOp>())) {
    auto comparison = assertion.getArg().getDefiningOp<arith::CmpIOp>();
    if (!comparison)
      continue;
    arith::CmpIPredicate predicate = comparison.getPredicate();
    void *lhs = getAsOpFoldResult(comparison.getLhs()).getOpaqueValue();
    void *rhs = getAsOpFoldResult(comparison.getRhs()).getOpaqueValue();
    if (!known.insert({predicate, lhs, rhs}).second)
      assertion.erase();
    else if (predicate == arith::CmpIPredicate::eq)
      known.insert({predicate, rhs, lhs});
  }
}

static void checkDivisor(Operation *op) {
  if (!isIntegerDivision(op) || matchPattern(op->getOperand(1), m_NonZero()))
    return;
  ImplicitLocOpBuilder builder(op->getLoc(), op);
  Value divisor = op->getOperand(1);
  Value zero = arith::ConstantOp::create(
      builder, builder.getZeroAttr(divisor.getType()));
  cf::AssertOp::create(
      builder,
      arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, divisor, zero),
      ("'" + op->getName().getStringRef() + "' divides by zero").str());
}

namespace {
struct PrepareLinalg : impl::PrepareLinalgPassBase<PrepareLinalg> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  LogicalResult check(func::FuncOp function) {
    if (function.isExternal())
      return function.emitOpError("has no body; a library calls only the "
                                  "functions that its module defines");
    if (!function.getBody().hasOneBlock())
      return function.emitOpError("needs a body of one block");
    if (function->hasAttr(kKernelAttribute))
      return function.emitOpError("has the attribute ")
             << kKernelAttribute
             << ", which only --train-fuse-kernels gives; remove it";
    if (failed(checkTypes(function, function.getArgumentTypes())))
      return failure();
    WalkResult walk = function.front().walk<WalkOrder::PreOrder>(
        [](Operation *op) { return WalkResult(checkOp(op)); });
    return failure(walk.wasInterrupted());
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(check(function)))
      return signalPassFailure();

    IRRewriter rewriter(function);
    for (auto op : llvm::to_vector(function.getOps<linalg::LinalgOp>()))
      if (failed(makeGeneric(rewriter, op)))
        return signalPassFailure();
    for (auto pad : function.getOps<tensor::PadOp>())
      if (Operation *value = pad.getConstantPaddingValue().getDefiningOp();
          value && pad->isProperAncestor(value))
        value->moveBefore(pad);
    if (failed(resolveShapes(rewriter, function)))
      return signalPassFailure();

    function.walk(checkDivisor);
    eraseRepeatedChecks(function);
    // The library keeps messages, not locations.
    function.walk([](cf::AssertOp assertion) {
      assertion.setMsg(locateMessage(assertion.getLoc(), assertion.getMsg()));
    });
  }
};
} // namespace

} // namespace halfulp::codegen
