#include "FactorPlan.h"
#include "Placement.h"
#include "Prepared.h"
#include "Strides.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_ALIGNFACTORSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// `op`, if it computes each element from the same one of one operand.
static linalg::GenericOp asUnary(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  bool isUnary = generic && generic.getNumDpsInputs() == 1 &&
                 generic.getIndexingMapsArray()[0].isIdentity() &&
                 !generic.hasIndexSemantics() && !getViewSource(op);
  return isUnary ? generic : nullptr;
}

/// A dot reads a factor where it is, in vectors along its columns. Those come
/// from consecutive memory once the view that turns them is stored.
static void storeTransposed(Value factor) {
  Operation *turn = nullptr;
  for (Operation *view = factor.getDefiningOp(); Strides::canFollow(view);
       view = view->getOperand(0).getDefiningOp())
    if (auto generic = dyn_cast<linalg::GenericOp>(view);
        generic && generic.getIndexingMapsArray()[0].isPermutation() &&
        movesColumns(view))
      turn = view;
  if (turn)
    turn->setAttr(kStoredAttribute, UnitAttr::get(turn->getContext()));
}

/// A block needs one group's scale, which is not worth a launch to compute.
static void keepScaleInPlace(ordered::GroupedContractOp op) {
  Value scale = op.getGroupScale();
  if (scale && scale.hasOneUse() && scale.getDefiningOp<linalg::GenericOp>())
    scale.getDefiningOp()->setAttr(kInPlaceAttribute,
                                   UnitAttr::get(op.getContext()));
}

namespace {
/// Places the factors of one function, each in front of its first reader.
class Aligner {
public:
  explicit Aligner(func::FuncOp function)
      : body(function.front()),
        sizes(function.getContext(), ShapeResolver::Checks::Omit),
        builder(function.getLoc(), function.getContext()) {}

  void run() {
    resolveInOrder(body, sizes, [&](Operation &op) {
      if (auto product = dyn_cast<ordered::MatrixProductOpInterface>(op))
        for (OpOperand &factor : product.getFactors())
          align(factor);
      if (auto grouped = dyn_cast<ordered::GroupedContractOp>(op))
        keepScaleInPlace(grouped);
      if (auto dot = dyn_cast<ordered::DotOp>(op))
        llvm::for_each(ValueRange{dot.getLhs(), dot.getRhs()}, storeTransposed);
    });
  }

private:
  void align(OpOperand &factor) {
    builder.setInsertionPoint(factor.getOwner());
    builder.setLoc(factor.get().getLoc());
    SmallVector<Value> chain = findViews(factor.get());
    FactorPlan plan = {0, std::nullopt, getTermDimension(factor)};
    Value tensor;
    if (isDecodedInPlace(chain, factor)) {
      tensor = mark(clone(chain.front()), kInPlaceAttribute);
    } else {
      plan = choosePlan(chain, factor);
      tensor = plan.padded ? pad(chain[plan.stored], *plan.padded)
                           : store(chain[plan.stored]);
    }
    // Other readers may give a view memory, so the factor has its own.
    for (Value view : ArrayRef(chain).drop_front(plan.stored + 1))
      tensor = mark(repeat(view.getDefiningOp(), tensor), kInPlaceAttribute);
    tensor = mark(copy(tensor), kInPlaceAttribute);
    tensor.getDefiningOp()->setAttr(kLinesAttribute,
                                    builder.getI64IntegerAttr(plan.lines));
    if (plan.hasDigits)
      mark(tensor, kDigitsAttribute);
    factor.set(tensor);
  }

  /// Where no view will do, `chain` gets a transpose to store, and one back.
  FactorPlan choosePlan(SmallVector<Value> &chain, OpOperand &factor) {
    if (std::optional<FactorPlan> plan = planFactor(sizes, chain, factor))
      return *plan;
    chain.push_back(createTranspose(builder, sizes, chain.back()));
    chain.push_back(createTranspose(builder, sizes, chain.back()));
    unsigned last = getType(chain.back()).getRank() - 1;
    return planFactor(sizes, chain, factor)
        .value_or(FactorPlan{chain.size() - 2, last, last - 1});
  }

  /// An argument or a computed tensor, and the views that lead to `tensor`.
  SmallVector<Value> findViews(Value tensor) {
    SmallVector<Value> chain;
    for (;; tensor = tensor.getDefiningOp()->getOperand(0)) {
      tensor = simplify(tensor);
      chain.push_back(tensor);
      if (!Strides::canFollow(tensor.getDefiningOp()))
        return llvm::to_vector(llvm::reverse(chain));
    }
  }

  /// Moves a cast ahead of a transpose or a broadcast, where its accesses are
  /// coalesced and not repeated. Equal casts become one.
  Value simplify(Value tensor) {
    linalg::GenericOp op = asUnary(tensor.getDefiningOp());
    if (!op)
      return tensor;
    Value source = op.getOperand(0);
    if (auto view = source.getDefiningOp<linalg::GenericOp>();
        Strides::canFollow(view)) {
      Value &moved = movedAhead[tensor];
      if (!moved)
        moved = repeat(view, repeat(op, view.getOperand(0)));
      return moved;
    }
    for (linalg::GenericOp earlier : unaries[source])
      if (earlier.getType(0) == tensor.getType() &&
          OperationEquivalence::isRegionEquivalentTo(
              &earlier.getRegion(), &op.getRegion(),
              OperationEquivalence::IgnoreLocations))
        return earlier.getResult(0);
    unaries[source].push_back(op);
    return tensor;
  }

  /// `tensor` in dense memory.
  Value store(Value tensor) {
    Operation *op = tensor.getDefiningOp();
    if (!op)
      return tensor;
    if (isReshape(op))
      return mark(repeat(op, store(simplify(op->getOperand(0)))),
                  kInPlaceAttribute);
    if (!Strides::canFollow(op))
      return mark(tensor, kStoredAttribute);

    Value &stored = copies[{tensor, kDense}];
    if (stored)
      return stored;
    stored = mark(repeat(op, op->getOperand(0)), kStoredAttribute);
    // As when attention's heads are joined.
    if (auto view = dyn_cast<linalg::GenericOp>(op)) {
      AffineMap map = view.getIndexingMapsArray()[0];
      unsigned last = map.getNumDims() - 1;
      if (map.isPermutation() && getColumnDimension(tensor) == last &&
          map.getDimPosition(last) == last)
        mark(stored, kLayoutAttribute);
    }
    return stored;
  }

  /// `tensor` as a slice of memory in which `dimension` is padded.
  Value pad(Value tensor, unsigned dimension) {
    Value &slice = copies[{tensor, dimension}];
    if (slice)
      return slice;
    RankedTensorType type = getType(tensor);
    auto lengths = llvm::map_to_vector(
        llvm::enumerate(sizes.shapeOf(tensor)), [&](auto size) -> OpFoldResult {
          if (!type.isDynamicDim(size.index()))
            return builder.getIndexAttr(type.getDimSize(size.index()));
          return ShapeResolver::materialize(builder, builder.getLoc(),
                                            size.value());
        });
    SmallVector<OpFoldResult> zeros(type.getRank(), builder.getIndexAttr(0));
    SmallVector<OpFoldResult> ones(type.getRank(), builder.getIndexAttr(1));
    SmallVector<OpFoldResult> high = zeros;
    high[dimension] = getPadding(lengths[dimension], getMultiple(tensor));
    Value zero = arith::ConstantOp::create(
        builder, builder.getZeroAttr(type.getElementType()));
    Value padded =
        tensor::PadOp::create(builder, Type(), tensor, zeros, high, zero);
    mark(padded, kStoredAttribute);
    if (getColumnDimension(tensor) == dimension)
      mark(padded, kLayoutAttribute);
    // Upstream rejects a static offset into an empty dimension.
    for (auto [offset, size] : llvm::zip_equal(zeros, type.getShape()))
      if (size == 0)
        offset = arith::ConstantIndexOp::create(builder, 0).getResult();
    slice = tensor::ExtractSliceOp::create(builder, type, padded, zeros,
                                           lengths, ones);
    sizes.record(slice, sizes.shapeOf(tensor));
    return mark(slice, kInPlaceAttribute);
  }

  /// What `length` lacks of a `multiple`.
  OpFoldResult getPadding(OpFoldResult length, int64_t multiple) {
    if (isa<Attribute>(length))
      return builder.getIndexAttr(-*getConstantIntValue(length) &
                                  (multiple - 1));
    Value zero = arith::ConstantIndexOp::create(builder, 0);
    Value mask = arith::ConstantIndexOp::create(builder, multiple - 1);
    return arith::AndIOp::create(
               builder,
               arith::SubIOp::create(builder, zero, cast<Value>(length)), mask)
        .getResult();
  }

  /// `tensor` computed again, by an op that has no marks.
  Value clone(Value tensor) {
    Operation *op = builder.clone(*tensor.getDefiningOp());
    op->setDiscardableAttrs(builder.getDictionaryAttr({}));
    sizes.record(op->getResult(0), sizes.shapeOf(tensor));
    return op->getResult(0);
  }

  /// Applies a view or a unary op to `source`.
  Value repeat(Operation *op, Value source) {
    Value result = clone(op->getResult(0));
    result.getDefiningOp()->setOperand(0, source);
    Value like = asUnary(op) ? source : op->getResult(0);
    Type element = getElementTypeOrSelf(asUnary(op) ? result : source);
    result.setType(getType(like).clone(element));
    sizes.record(result, sizes.shapeOf(like));
    if (auto generic = result.getDefiningOp<linalg::GenericOp>())
      rebuild(generic);
    return result;
  }

  /// Fits the rest of `op` to the types of its operand and its result.
  void rebuild(linalg::GenericOp op) {
    OpBuilder before(op);
    Value result = op.getResult(0);
    op.setDpsInitOperand(0, createEmptyLike(before, sizes, result));
    for (OpOperand &operand : op->getOpOperands())
      op.getMatchingBlockArgument(&operand).setType(
          getElementTypeOrSelf(operand.get()));
    if (getViewSource(op))
      return;
    unsigned rank = getType(result).getRank();
    AffineMap identity = builder.getMultiDimIdentityMap(rank);
    op.setIndexingMapsAttr(builder.getAffineMapArrayAttr({identity, identity}));
    op.setIteratorTypesAttr(builder.getArrayAttr(
        SmallVector<Attribute>(rank, builder.getAttr<linalg::IteratorTypeAttr>(
                                         utils::IteratorType::parallel))));
  }

  Value copy(Value tensor) {
    return createCopy(builder, tensor,
                      builder.getMultiDimIdentityMap(getType(tensor).getRank()),
                      createEmptyLike(builder, sizes, tensor));
  }

  Value mark(Value tensor, StringRef attribute) {
    tensor.getDefiningOp()->setAttr(attribute, builder.getUnitAttr());
    return tensor;
  }

  static constexpr int kDense = -1;

  Block &body;
  ShapeResolver sizes;
  ImplicitLocOpBuilder builder;
  /// The unary ops that factors have come from, by their operand.
  DenseMap<Value, SmallVector<linalg::GenericOp, 1>> unaries;
  DenseMap<Value, Value> movedAhead;
  /// By the tensor, and the dimension that is padded.
  DenseMap<std::pair<Value, int>, Value> copies;
};

struct AlignFactors : impl::AlignFactorsPassBase<AlignFactors> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registerKernelDialects(registry);
  }

  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (failed(checkPrepared(function)))
      return signalPassFailure();
    Aligner(function).run();
  }
};
} // namespace

} // namespace halfulp::codegen
