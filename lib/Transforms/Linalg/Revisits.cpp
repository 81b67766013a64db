#include "Revisits.h"

#include "halfulp/Support/AffineMaps.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Interfaces/ValueBoundsOpInterface.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::train {

static constexpr uint64_t kUnbounded = std::numeric_limits<uint64_t>::max();

/// The size of each dimension's factor in `expression`, if that is linear.
static std::optional<SmallVector<uint64_t>> getFactors(AffineExpr expression,
                                                       unsigned dimensions) {
  std::optional<SmallVector<int64_t>> coefficients =
      getCoefficients(expression, dimensions);
  if (!coefficients)
    return std::nullopt;
  return llvm::map_to_vector(llvm::drop_end(*coefficients),
                             llvm::AbsoluteValue<int64_t>);
}

/// How far `count` places that are `stride` apart lie from first to last.
static uint64_t getSpan(uint64_t stride, uint64_t count) {
  return llvm::SaturatingMultiply(stride, std::max<uint64_t>(count, 1) - 1);
}

bool revisitsElements(linalg::LinalgOp op, OpOperand &init) {
  SmallVector<uint64_t> counts =
      llvm::map_to_vector(op.getStaticLoopRanges(), [](int64_t range) {
        return ShapedType::isDynamic(range) ? kUnbounded : uint64_t(range);
      });
  if (llvm::is_contained(counts, 0))
    return false;
  // A subscript tells its loops apart if each steps past all the finer ones.
  // Those are then known, and count as one value in the next subscript.
  for (AffineExpr subscript : op.getMatchingIndexingMap(&init).getResults()) {
    std::optional<SmallVector<uint64_t>> strides =
        getFactors(subscript, counts.size());
    if (!strides)
      continue;
    SmallVector<std::pair<uint64_t, size_t>> loops;
    for (auto [loop, stride] : llvm::enumerate(*strides))
      if (stride && counts[loop] > 1)
        loops.emplace_back(stride, loop);
    llvm::sort(loops);
    uint64_t span = 0;
    bool isOneToOne = true;
    for (auto [stride, loop] : loops) {
      isOneToOne &= stride > span;
      span = llvm::SaturatingAdd(span, getSpan(stride, counts[loop]));
    }
    if (isOneToOne)
      for (size_t loop : llvm::make_second_range(loops))
        counts[loop] = 1;
  }
  return llvm::any_of(counts, [](uint64_t count) { return count > 1; });
}

namespace {

/// The places that an op reads or writes along one dimension.
struct Places {
  AffineExpr first;
  OpFoldResult count;
  OpFoldResult stride;
};

/// Writes indices as affine expressions of the values that they come from.
class Indices {
public:
  explicit Indices(MLIRContext *context) : builder(context) {}

  /// Empty if `op` is not known to access a part of its operand.
  SmallVector<Places> getPlaces(Operation *op);
  /// Whether no two values of `counter` give `places` a place in common.
  bool separates(Value counter, const Places &places) const;

private:
  AffineExpr expand(OpFoldResult index);
  AffineExpr expand(AffineExpr expression, AffineMap map, ValueRange operands);
  AffineExpr expandDefinition(Value index);

  Builder builder;
  SmallVector<Value> variables;
  DenseMap<Value, AffineExpr> known;
};

} // namespace

AffineExpr Indices::expand(OpFoldResult index) {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return builder.getAffineConstantExpr(*constant);
  auto value = cast<Value>(index);
  AffineExpr expression = known.lookup(value);
  if (!expression)
    expression = expandDefinition(value);
  return known[value] = expression;
}

AffineExpr Indices::expand(AffineExpr expression, AffineMap map,
                           ValueRange operands) {
  SmallVector<AffineExpr> inputs = llvm::map_to_vector(
      operands, [&](Value operand) { return expand(operand); });
  return expression.replaceDimsAndSymbols(
      ArrayRef(inputs).take_front(map.getNumDims()),
      ArrayRef(inputs).drop_front(map.getNumDims()));
}

AffineExpr Indices::expandDefinition(Value index) {
  Operation *op = index.getDefiningOp();
  auto operand = [&](unsigned number) {
    return expand(op->getOperand(number));
  };
  if (auto apply = dyn_cast_if_present<affine::AffineApplyOp>(op))
    return expand(apply.getMap().getResult(0), apply.getMap(),
                  apply.getOperands());
  if (isa_and_present<arith::IndexCastOp>(op))
    return operand(0);
  if (isa_and_present<arith::AddIOp>(op))
    return operand(0) + operand(1);
  if (isa_and_present<arith::SubIOp>(op))
    return operand(0) - operand(1);
  if (isa_and_present<arith::MulIOp>(op))
    if (AffineExpr product = operand(0) * operand(1); product.isPureAffine())
      return product;
  variables.push_back(index);
  return builder.getAffineDimExpr(variables.size() - 1);
}

SmallVector<Places> Indices::getPlaces(Operation *op) {
  SmallVector<Places> places;
  OpFoldResult one = builder.getIndexAttr(1);
  // `counts` are those of the last dimensions.
  auto addAll = [&](const auto &indices, ArrayRef<int64_t> counts = {}) {
    for (OpFoldResult index : indices)
      places.push_back({expand(index), one, one});
    for (auto [last, count] :
         llvm::zip(llvm::reverse(places), llvm::reverse(counts)))
      last.count = builder.getIndexAttr(count);
  };
  TypeSwitch<Operation *>(op)
      .Case([&](OffsetSizeAndStrideOpInterface slice) {
        for (auto [offset, size, stride] :
             llvm::zip_equal(slice.getMixedOffsets(), slice.getMixedSizes(),
                             slice.getMixedStrides()))
          places.push_back({expand(offset), size, stride});
      })
      .Case<memref::AtomicRMWOp, memref::LoadOp, memref::StoreOp,
            tensor::ExtractOp, tensor::InsertOp>(
          [&](auto access) { addAll(access.getIndices()); })
      .Case<vector::ExtractOp, vector::InsertOp>(
          [&](auto access) { addAll(access.getMixedPosition()); })
      .Case<vector::LoadOp, vector::StoreOp>([&](auto access) {
        addAll(access.getIndices(), access.getVectorType().getShape());
      })
      .Case([&](VectorTransferOpInterface transfer) {
        addAll(transfer.getIndices(), transfer.getTransferChunkAccessed());
      })
      .Case<affine::AffineLoadOp, affine::AffineStoreOp>([&](auto access) {
        AffineMap map = access.getAffineMap();
        for (AffineExpr subscript : map.getResults())
          places.push_back(
              {expand(subscript, map, access.getMapOperands()), one, one});
      });
  return places;
}

/// The loop that `value` is a counter of, and which.
static std::pair<LoopLikeOpInterface, size_t> findCounter(Value value) {
  if (auto loop =
          dyn_cast<LoopLikeOpInterface>(value.getParentRegion()->getParentOp()))
    for (auto [number, counter] : llvm::enumerate(
             loop.getLoopInductionVars().value_or(SmallVector<Value>())))
      if (counter == value)
        return {loop, number};
  return {};
}

static uint64_t getGreatest(OpFoldResult count) {
  return ValueBoundsConstraintSet::computeConstantBound(
             presburger::BoundType::UB, count, nullptr, /*closedUB=*/true)
      .value_or(kUnbounded);
}

/// How far `value` moves during its loop, if it is a loop's counter.
static uint64_t getCounterSpan(Value value) {
  auto [loop, number] = findCounter(value);
  if (!loop || !loop.getLoopLowerBounds() || !loop.getLoopUpperBounds())
    return kUnbounded;
  auto first = getConstantIntValue((*loop.getLoopLowerBounds())[number]);
  auto end = getConstantIntValue((*loop.getLoopUpperBounds())[number]);
  auto step = getConstantIntValue((*loop.getLoopSteps())[number]);
  if (!first || !end || !step || *step <= 0 || *end <= *first)
    return kUnbounded;
  return getSpan(*step, llvm::divideCeil(uint64_t(*end) - *first, *step));
}

bool Indices::separates(Value counter, const Places &places) const {
  std::optional<SmallVector<uint64_t>> factors =
      getFactors(places.first, variables.size());
  std::optional<int64_t> stride = getConstantIntValue(places.stride);
  if (!factors || !stride)
    return false;
  auto [loop, number] = findCounter(counter);
  uint64_t own = 0, others = 0;
  for (auto [variable, factor] : llvm::zip_equal(variables, *factors))
    if (variable == counter)
      own = factor;
    else if (!loop.isDefinedOutsideOfLoop(variable))
      others =
          llvm::SaturatingMultiplyAdd(factor, getCounterSpan(variable), others);

  OpFoldResult step = (*loop.getLoopSteps())[number];
  uint64_t span = getSpan(std::abs(*stride), getGreatest(places.count));
  if (llvm::SaturatingAdd(span, others) <
      llvm::SaturatingMultiply<uint64_t>(own,
                                         getConstantIntValue(step).value_or(1)))
    return true;
  // A tile whose size is known only at run time.
  return own && !others && *stride == 1 && counter.getType().isIndex() &&
         ValueBoundsConstraintSet::compare(places.count,
                                           ValueBoundsConstraintSet::LE, step);
}

bool readsPart(Operation *op) {
  return isa<affine::AffineLoadOp, memref::AtomicRMWOp, memref::LoadOp,
             memref::SubViewOp, tensor::ExtractOp, tensor::ExtractSliceOp,
             vector::ExtractOp, vector::LoadOp, vector::TransferReadOp>(op);
}

bool isPrivateUpdate(Operation *loop, Operation *read, Operation *write) {
  auto counted = dyn_cast<LoopLikeOpInterface>(loop);
  std::optional<SmallVector<Value>> counters =
      counted ? counted.getLoopInductionVars() : std::nullopt;
  if (!counters ||
      (readsPart(write) && !isa<memref::AtomicRMWOp, memref::SubViewOp>(write)))
    return false;
  Indices indices(loop->getContext());
  SmallVector<Places> taken = indices.getPlaces(read);
  SmallVector<Places> given = indices.getPlaces(write);
  return taken.size() == given.size() &&
         llvm::all_of(*counters, [&](Value counter) {
           return llvm::any_of(llvm::zip_equal(taken, given), [&](auto pair) {
             auto &[from, to] = pair;
             return from.first == to.first &&
                    indices.separates(counter, from) &&
                    indices.separates(counter, to);
           });
         });
}

} // namespace halfulp::train
