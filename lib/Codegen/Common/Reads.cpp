#include "Reads.h"

#include "Decoding.h"
#include "LinearIndex.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Support/ByteWidth.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

#include <queue>

using namespace mlir;

namespace halfulp::codegen {

/// No back end evaluates more lanes at once.
static constexpr int64_t kWidestVector = 16;

static constexpr Read kOnce = {Read::Other, false};
static constexpr Read kRepeated = {Read::Other, true};

Read Read::join(Read other) const {
  if (kind != other.kind || kind == Other)
    return kRepeated;
  return {kind, repeated || other.repeated};
}

Operation *getReader(OpOperand &use) {
  return use.get().getParentBlock()->findAncestorOpInBlock(*use.getOwner());
}

static ArrayRef<int64_t> getShape(Value tensor) {
  return cast<RankedTensorType>(tensor.getType()).getShape();
}

static Read readThroughGeneric(linalg::GenericOp op, OpOperand &use,
                               Read outer) {
  // A static 1 has one position, so it does not matter what indexes it.
  SmallVector<AffineExpr> loops, indices;
  for (auto [loop, size] : llvm::enumerate(getShape(op.getResult(0))))
    if (size != 1)
      loops.push_back(getAffineDimExpr(loop, op.getContext()));
  for (auto [index, size] : llvm::zip_equal(
           op.getMatchingIndexingMap(&use).getResults(), getShape(use.get())))
    if (size != 1)
      indices.push_back(index);

  if (indices == loops)
    return outer;
  if (outer.kind == Read::Element && !loops.empty() &&
      ArrayRef(loops).drop_back() == ArrayRef(indices))
    return {Read::Row, true};
  bool broadcasts = !llvm::all_of(loops, [&](AffineExpr loop) {
    return llvm::is_contained(indices, loop);
  });
  return {Read::Other, outer.repeated || broadcasts};
}

/// Whether `groups` leave the columns of `expanded` a dimension of their own.
static bool keepsColumns(Value expanded, Value collapsed,
                         ArrayRef<ReassociationIndices> groups) {
  std::optional<unsigned> columns = getColumnDimension(collapsed);
  if (!columns)
    return !getColumnDimension(expanded);
  return llvm::all_of(groups[*columns],
                      [&](int64_t dimension) {
                        return getShape(expanded)[dimension] == 1 ||
                               dimension == getColumnDimension(expanded);
                      }) &&
         llvm::is_contained(groups[*columns], getColumnDimension(expanded));
}

bool keepsColumns(Operation *reshape) {
  Value source = reshape->getOperand(0), result = reshape->getResult(0);
  if (auto expand = dyn_cast<tensor::ExpandShapeOp>(reshape))
    return keepsColumns(result, source, expand.getReassociationIndices());
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape))
    return keepsColumns(source, result, collapse.getReassociationIndices());
  return getColumnDimension(source) == getColumnDimension(result);
}

Read readThrough(OpOperand &use, Read outer) {
  Operation *reader = getReader(use);
  if (reader != use.getOwner())
    return kRepeated;
  if (isReshape(reader))
    return outer.kind == Read::Element && !keepsColumns(reader)
               ? Read{Read::Other, outer.repeated}
               : outer;
  if (isRowReduction(reader))
    return {};
  return TypeSwitch<Operation *, Read>(reader)
      .Case([&](linalg::GenericOp op) {
        return readThroughGeneric(op, use, outer);
      })
      .Case([&](tensor::ExtractSliceOp) {
        return Read{Read::Other, outer.repeated};
      })
      .Case<ordered::DotOp, ordered::ReduceOp, ordered::ScanOp,
            ordered::SortOp>([](auto) { return kOnce; })
      .Case([&](ordered::ScatterOp op) {
        return &use == &op.getIndicesMutable() ? kRepeated : kOnce;
      })
      .Case([&](ordered::QuantizeOp op) {
        // A tile reads its multiplier again, which is nothing beside its terms.
        if (llvm::is_contained(op.getMultipliers(), use.get()))
          return kOnce;
        return &use == &op.getInputMutable() ? Read() : kRepeated;
      })
      .Case<ordered::AttentionOp, ordered::AttentionBackwardOp>([&](auto op) {
        return use.get() == op.getBias() ? kOnce : kRepeated;
      })
      .Default(kRepeated);
}

llvm::MapVector<Value, Read> traceReads(ArrayRef<Value> tensors,
                                        function_ref<bool(Value)> isLeaf) {
  llvm::MapVector<Value, Read> reads;
  // The latest op goes first, since all its readers are known by then.
  auto isEarlier = [](Operation *a, Operation *b) {
    return a->isBeforeInBlock(b);
  };
  std::priority_queue<Operation *, std::vector<Operation *>,
                      decltype(isEarlier)>
      pending(isEarlier);
  auto add = [&](Value tensor, Read read) {
    auto [known, isNew] = reads.try_emplace(tensor, read);
    if (!isNew)
      known->second = known->second.join(read);
    else if (tensor.getDefiningOp() && !isLeaf(tensor))
      pending.push(tensor.getDefiningOp());
  };
  for (Value tensor : tensors)
    add(tensor, {});
  while (!pending.empty()) {
    Operation *op = pending.top();
    pending.pop();
    Read outer = reads.lookup(op->getResult(0));
    op->walk([&](Operation *nested) {
      for (OpOperand &use : nested->getOpOperands())
        if (isa<TensorType>(use.get().getType()) &&
            !use.get().getDefiningOp<tensor::EmptyOp>())
          add(use.get(), readThrough(use, outer));
    });
  }
  return reads;
}

bool ignoresShapes(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  if (!generic)
    return isReshape(op) || isa<func::ReturnOp, tensor::DimOp>(op) ||
           llvm::none_of(op->getOperandTypes(), llvm::IsaPred<TensorType>);
  return llvm::none_of(*generic.getBody(),
                       llvm::IsaPred<linalg::IndexOp, tensor::ExtractOp>) &&
         llvm::all_of(generic.getDpsInputOperands(), [&](OpOperand *input) {
           return !getColumnDimension(input->get()) ||
                  readThrough(*input, {}).kind == Read::Element;
         });
}

/// Whether `op` is a generic of one input, which it at most converts.
static bool onlyConverts(Operation *op) {
  auto generic = dyn_cast<linalg::GenericOp>(op);
  return generic && generic.getNumDpsInputs() == 1 &&
         llvm::all_of(generic.getBody()->without_terminator(),
                      llvm::IsaPred<CastOpInterface>);
}

bool isNarrowing(Operation *op) {
  return onlyConverts(op) &&
         getByteWidth(getElementTypeOrSelf(op->getResult(0))) <
             getByteWidth(getElementTypeOrSelf(op->getOperand(0)));
}

bool isViewOrCast(Operation *op) {
  return isReshape(op) || isa<tensor::ExtractSliceOp>(op) || onlyConverts(op);
}

bool isFreeToRepeat(Operation *op) {
  if (isa<arith::ConstantOp, tensor::EmptyOp, tensor::SplatOp>(op) ||
      isDecoding(op))
    return true;
  if (auto generic = dyn_cast<linalg::GenericOp>(op);
      generic && !generic.getNumDpsInputs())
    return llvm::all_of(
        generic.getBody()->without_terminator(),
        llvm::IsaPred<arith::ConstantOp, CastOpInterface, linalg::IndexOp>);
  if (!isNarrowing(op))
    return isViewOrCast(op);
  // Repeating a rounding would keep the wide tensor in memory, which is free
  // only if it is there anyway.
  while (op && isViewOrCast(op))
    op = op->getOperand(0).getDefiningOp();
  return !op;
}

/// Whether `tensor` is a view in which elements of its source appear in several
/// windows.
static bool hasWindows(Value tensor) {
  for (Operation *op = tensor.getDefiningOp(); op && isViewOrCast(op);
       op = op->getOperand(0).getDefiningOp())
    if (auto generic = dyn_cast<linalg::GenericOp>(op))
      for (AffineExpr index : generic.getIndexingMapsArray()[0].getResults())
        if (LinearIndex::get(index).terms.size() > 1)
          return true;
  return false;
}

bool crossesRows(Operation *op) {
  auto collapse = dyn_cast<tensor::CollapseShapeOp>(op);
  if (!collapse || keepsColumns(op) || hasWindows(collapse.getSrc()) ||
      getRepeated(op))
    return false;
  std::optional<unsigned> columns = getColumnDimension(collapse.getSrc());
  int64_t length = columns ? getShape(collapse.getSrc())[*columns] : 1;
  return ShapedType::isDynamic(length) || length % kWidestVector;
}

} // namespace halfulp::codegen
