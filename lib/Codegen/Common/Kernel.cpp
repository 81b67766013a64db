#include "halfulp/Codegen/Common/Kernel.h"

#include "MergedColumns.h"
#include "Placement.h"
#include "Prepared.h"
#include "Reads.h"
#include "Views.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

std::optional<unsigned> getColumnDimension(Value tensor) {
  auto type = cast<RankedTensorType>(tensor.getType());
  for (int64_t dimension : llvm::reverse(llvm::seq(type.getRank())))
    if (type.getDimSize(dimension) != 1)
      return dimension;
  return std::nullopt;
}

bool isRowReduction(Operation *op) {
  auto reduce = dyn_cast<ordered::ReduceOp>(op);
  return reduce &&
         getColumnDimension(reduce.getInput()) == reduce.getDimension();
}

Value getFollowed(Value result) {
  for (Value view = result; view.hasOneUse();) {
    Operation *reader = *view.user_begin();
    if (!getViewSource(reader))
      break;
    view = reader->getResult(0);
    if (isPermuted(reader))
      return view;
  }
  return result;
}

bool hasAlignedFactors(Operation *op) {
  auto isAligned = [](OpOperand &factor) {
    Operation *view = factor.get().getDefiningOp();
    return view && view->hasAttrOfType<IntegerAttr>(kLinesAttribute);
  };
  auto product = dyn_cast<ordered::MatrixProductOpInterface>(op);
  return !product || llvm::all_of(product.getFactors(), isAligned);
}

/// Has `output` written in the layout that its op would only copy it to.
static void absorbLayout(Kernel::Output &output) {
  Operation *layout = output.value.getDefiningOp();
  output.value = layout->getOperand(0);
  if (auto transpose = dyn_cast<linalg::GenericOp>(layout)) {
    AffineMap map = inversePermutation(transpose.getIndexingMapsArray()[0]);
    for (unsigned dimension : llvm::seq(map.getNumResults() - 1))
      output.order.push_back(map.getDimPosition(dimension));
  }
}

Kernel::Kernel(func::FuncOp function) : function(function) {
  Block &body = function.front();
  // What an op requires of sizes holds from the start, since the host checks it
  // before any kernel runs. So shapes are read once all is known.
  ShapeResolver resolver = resolveSizes(function);
  SmallVector<Value> tensors(body.getArguments());
  bool reducesRows =
      llvm::any_of(llvm::make_pointer_range(body), isRowReduction);
  for (Operation &op : body) {
    if (isa<ordered::OrderedDialect>(op.getDialect()) && !isRowReduction(&op)) {
      if (reducesRows && isa<ordered::ReduceOp>(op))
        columnReductions.push_back(cast<ordered::ReduceOp>(op));
      else
        anchor = &op;
    }
    flat &= ignoresShapes(&op);
    llvm::append_range(tensors, op.getResults());
  }
  for (Value tensor : tensors)
    shapes[tensor] = resolver.shapeOf(tensor);

  bool hasLayout = false;
  auto destinations = body.getArguments().take_back(function.getNumResults());
  for (OpOperand &result : body.getTerminator()->getOpOperands()) {
    unsigned number = result.getOperandNumber();
    auto space =
        function.getResultAttrOfType<IntegerAttr>(number, kSpaceAttribute);
    outputs.push_back({result.get(), destinations[number],
                       static_cast<unsigned>(space.getInt())});
    Operation *op = result.get().getDefiningOp();
    if (op && isLayout(op)) {
      absorbLayout(outputs.back());
      flat = false;
      hasLayout = true;
    }
  }
  if (!flat && !anchor && !hasLayout)
    merged = reducesRows ? findMergedRuns(*this) : findMergedColumns(*this);
}

SmallVector<Kernel::Stage> Kernel::getStages() const {
  // A value's depth is the length of the longest chain of reductions before it.
  DenseMap<Value, unsigned> depths;
  SmallVector<ordered::ReduceOp> reductions;
  unsigned deepest = 0;
  for (Operation &op : getFunction().front()) {
    unsigned depth = 0;
    op.walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        depth = std::max(depth, depths.lookup(operand));
    });
    if (isRowReduction(&op)) {
      reductions.push_back(cast<ordered::ReduceOp>(op));
      deepest = std::max(deepest, ++depth);
    }
    for (Value result : op.getResults())
      depths[result] = depth;
  }

  auto getColumns = [&](Value tensor) {
    std::optional<unsigned> dimension = getColumnDimension(tensor);
    return dimension ? shapeOf(tensor)[*dimension] : Extent(1);
  };
  SmallVector<Stage> stages;
  for (unsigned depth : llvm::seq_inclusive(0u, deepest)) {
    size_t first = stages.size();
    auto getStage = [&](Value tensor) -> Stage & {
      // Without reductions, outputs are fused only for having one space.
      for (Stage &stage : llvm::drop_begin(stages, first))
        if (!deepest || getColumns(stage.space).isSameAs(getColumns(tensor)))
          return stage;
      return stages.emplace_back(Stage{tensor, {}, {}});
    };
    for (ordered::ReduceOp reduction : reductions)
      if (depths.lookup(reduction.getInput()) == depth)
        getStage(reduction.getInput()).reductions.push_back(reduction);
    for (const Output &output : outputs)
      if (output.space == kPerElement && depths.lookup(output.value) == depth)
        getStage(output.value).outputs.push_back(output);
  }
  return stages;
}

static bool isOutOfOrder(Value tensor) {
  return getContiguousDimension(tensor) != getColumnDimension(tensor);
}

/// The operand of `op` if that is its only one, and it reads no element twice.
static Value getOnlySource(Operation *op) {
  auto generic = dyn_cast_if_present<linalg::GenericOp>(op);
  bool hasOne =
      generic ? generic.getNumDpsInputs() == 1 : op && isReshapeOrSlice(op);
  bool readsOnce = hasOne ? !readThrough(op->getOpOperand(0), {}).repeated
                          : isa_and_present<tensor::PadOp>(op);
  return readsOnce ? op->getOperand(0) : nullptr;
}

/// Whether `tensor` is a transpose or a lookup across memory, with nothing else
/// joined to it afterwards.
static bool isTransposed(Value tensor) {
  if (!isOutOfOrder(tensor))
    return false;
  while (Value source = getOnlySource(tensor.getDefiningOp()))
    tensor = source;
  auto generic = tensor.getDefiningOp<linalg::GenericOp>();
  return !isOutOfOrder(tensor) || (generic && !generic.getNumDpsInputs());
}

SmallVector<Value> Kernel::getTransposedReads() const {
  auto values = llvm::map_to_vector(outputs, std::mem_fn(&Output::value));
  // Another view may read one of these elsewhere, which a tile cannot serve.
  auto allReads = traceReads(values, [](Value) { return false; });
  SmallVector<Value> found;
  for (auto [tensor, read] : traceReads(values, isTransposed))
    if (allReads.lookup(tensor).kind == Read::Element && isTransposed(tensor))
      found.push_back(tensor);
  return found;
}

SmallVector<Value> Kernel::getRereadArguments() const {
  auto isReduced = [](Value tensor) {
    return isRowReduction(tensor.getDefiningOp());
  };
  llvm::MapVector<Value, SmallVector<Read::Kind>> kinds;
  for (const Stage &stage : getStages()) {
    auto tensors =
        llvm::map_to_vector(stage.outputs, std::mem_fn(&Output::value));
    for (ordered::ReduceOp reduction : stage.reductions)
      tensors.push_back(reduction.getInput());
    for (auto [tensor, read] : traceReads(tensors, isReduced))
      if (isa<BlockArgument>(tensor))
        kinds[tensor].push_back(read.kind);
  }
  SmallVector<Value> found;
  for (auto &[argument, reads] : kinds)
    if (reads.size() > 1 && llvm::all_equal(reads) && reads[0] == Read::Element)
      found.push_back(argument);
  return found;
}

SmallVector<Value> Kernel::getJoinedRuns(const Stage &stage) {
  SmallVector<Value> terms, found;
  for (ordered::ReduceOp reduction : stage.reductions)
    terms.push_back(reduction.getInput());
  auto isLeaf = [](Value tensor) {
    return isRowReduction(tensor.getDefiningOp()) ||
           isa<BlockArgument>(skipReshapes(tensor));
  };
  for (auto [tensor, read] : traceReads(terms, isLeaf))
    if (read.kind == Read::Element && tensor.getDefiningOp() &&
        !isLeaf(tensor) && crossesRows(tensor.getDefiningOp()))
      found.push_back(tensor);
  return found;
}

} // namespace halfulp::codegen
