// Which way a tensor's dimensions run in the memory that it comes from. Only
// the lines of a factor are certain. The rest guides how kernels read.

#include "Decoding.h"
#include "LinearIndex.h"
#include "Placement.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::codegen {

/// Dimensions, the innermost first.
using Order = llvm::SmallSetVector<unsigned, 8>;

static RankedTensorType getType(Value tensor) {
  return cast<RankedTensorType>(tensor.getType());
}

/// Appends the loops of a generic from which its body computes `index`.
static void appendLoops(Order &order, Value index, Block *body) {
  llvm::SmallSetVector<Value, 8> sources;
  sources.insert(index);
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (auto loop = dyn_cast_if_present<linalg::IndexOp>(op))
      order.insert(loop.getDim());
    else if (op && op->getBlock() == body)
      sources.insert_range(op->getOperands());
  }
}

static size_t countVarying(Value tensor) {
  return llvm::count_if(getType(tensor).getShape(),
                        [](int64_t size) { return size != 1; });
}

static Order follow(linalg::GenericOp op) {
  Order order;
  SmallVector<OpOperand *> inputs = op.getDpsInputOperands();
  if (inputs.empty()) {
    auto reads = op.getBody()->getOps<tensor::ExtractOp>();
    if (reads.empty())
      return order;
    tensor::ExtractOp read = *reads.begin();
    for (unsigned dimension : getMemoryOrder(read.getTensor()))
      appendLoops(order, read.getIndices()[dimension], op.getBody());
    return order;
  }
  // An input that is broadcast says little, and stays in the cache.
  OpOperand *widest = *llvm::max_element(inputs, [](auto *a, auto *b) {
    return countVarying(a->get()) < countVarying(b->get());
  });
  AffineMap map = op.getMatchingIndexingMap(widest);
  // Of an image's windows and their taps, the longer is the one to run along.
  auto getLength = [&](LinearIndex::Term term) {
    return static_cast<uint64_t>(
        getType(op.getResult(0)).getDimSize(term.loop));
  };
  for (unsigned dimension : getMemoryOrder(widest->get())) {
    auto terms = LinearIndex::get(map.getResult(dimension)).terms;
    llvm::sort(terms, [&](auto a, auto b) {
      return std::pair(getLength(a), a.loop) < std::pair(getLength(b), b.loop);
    });
    for (LinearIndex::Term term : llvm::reverse(terms))
      order.insert(term.loop);
  }
  return order;
}

/// As much of the order of the result of `producer` as it tells.
static Order follow(Operation *producer) {
  if (auto generic = dyn_cast<linalg::GenericOp>(producer))
    return follow(generic);
  Order order;
  if (getRepeated(producer)) {
    order.insert_range(getMemoryOrder(producer->getOperand(0)));
    order.remove(getType(producer->getResult(0)).getRank());
    return order;
  }
  auto mapEach = [&](auto append) {
    llvm::for_each(getMemoryOrder(producer->getOperand(0)), append);
  };
  auto keep = [&](unsigned dimension) { order.insert(dimension); };
  TypeSwitch<Operation *>(producer)
      .Case([&](tensor::ExpandShapeOp op) {
        SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
        mapEach([&](unsigned dimension) {
          order.insert_range(llvm::reverse(groups[dimension]));
        });
      })
      .Case([&](tensor::CollapseShapeOp op) {
        SmallVector<ReassociationIndices> groups = op.getReassociationIndices();
        // Neighbours in a group differ in its last dimension that varies.
        mapEach([&](unsigned dimension) {
          unsigned group = llvm::count_if(
              groups, [&](auto &other) { return other.back() < dimension; });
          if (llvm::all_of(groups[group], [&](int64_t later) {
                return later <= dimension ||
                       op.getSrcType().getDimSize(later) == 1;
              }))
            order.insert(group);
        });
      })
      .Case([&](tensor::ExtractSliceOp op) {
        if (op.getDroppedDims().none())
          mapEach(keep);
      })
      .Case<tensor::CastOp, tensor::ConcatOp, tensor::PadOp>(
          [&](auto) { mapEach(keep); });
  return order;
}

SmallVector<unsigned> getMemoryOrder(Value tensor) {
  if (!getColumnDimension(tensor))
    return {};
  Order order;
  if (!isa<BlockArgument>(skipReshapes(tensor)))
    order = follow(tensor.getDefiningOp());
  RankedTensorType type = getType(tensor);
  order.insert_range(llvm::reverse(llvm::seq<unsigned>(type.getRank())));
  return llvm::filter_to_vector(order, [&](unsigned dimension) {
    return type.getDimSize(dimension) != 1;
  });
}

std::optional<unsigned> getContiguousDimension(Value tensor) {
  if (Operation *producer = tensor.getDefiningOp())
    if (auto lines = producer->getAttrOfType<IntegerAttr>(kLinesAttribute))
      return lines.getInt();
  SmallVector<unsigned> order = getMemoryOrder(tensor);
  return order.empty() ? std::nullopt : std::optional(order.front());
}

} // namespace halfulp::codegen
