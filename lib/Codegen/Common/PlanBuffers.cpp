#include "Entry.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Support/ByteWidth.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_PLANBUFFERSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

namespace {
/// Hands out workspace slots in the order in which kernels run.
class Slots {
public:
  unsigned take(tensor::EmptyOp destination) {
    Size size = getSize(destination);
    // The closest in size among those that grow as this one does; of equals the
    // last released, which may still be in cache.
    auto distance = [&](unsigned slot) {
      double ratio = (sizes[slot].bytes + 1) / (size.bytes + 1);
      return sizes[slot].factors == size.factors ? std::max(ratio, 1 / ratio)
                                                 : HUGE_VAL;
    };
    auto *best = llvm::min_element(free, [&](unsigned a, unsigned b) {
      return distance(a) < distance(b);
    });
    if (best == free.end() || distance(*best) == HUGE_VAL) {
      sizes.push_back(size);
      return sizes.size() - 1;
    }
    unsigned slot = *best;
    free.erase(best);
    sizes[slot].bytes = std::max(sizes[slot].bytes, size.bytes);
    return slot;
  }

  void release(unsigned slot) { free.insert(free.begin(), slot); }

private:
  /// `bytes` times the product of `factors`.
  struct Size {
    double bytes;
    SmallVector<Value> factors;
  };

  static Size getSize(tensor::EmptyOp destination) {
    RankedTensorType type = destination.getType();
    Size size{static_cast<double>(getByteWidth(type.getElementType())), {}};
    for (int64_t extent : type.getShape())
      size.bytes *= ShapedType::isStatic(extent) ? extent : 1;
    SmallVector<Value> pending(destination.getDynamicSizes());
    while (!pending.empty()) {
      Value factor = pending.pop_back_val();
      if (auto multiply = factor.getDefiningOp<arith::MulIOp>())
        llvm::append_range(pending, multiply.getOperands());
      else if (std::optional<int64_t> constant = getConstantIntValue(factor))
        size.bytes *= *constant;
      else
        size.factors.push_back(factor);
    }
    llvm::sort(size.factors,
               [](Value a, Value b) { return a.getImpl() < b.getImpl(); });
    return size;
  }

  SmallVector<Size> sizes;
  SmallVector<unsigned> free;
};

struct PlanBuffers : impl::PlanBuffersPassBase<PlanBuffers> {
  void runOnOperation() override {
    func::FuncOp function = getOperation();
    if (function->hasAttr(kKernelAttribute) ||
        !function.getBody().hasOneBlock())
      return;
    Builder builder(function);
    DenseMap<Value, unsigned> resultNumbers;
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      resultNumbers[skipReshapes(result.get())] = result.getOperandNumber();

    Slots slots;
    DenseMap<Operation *, SmallVector<unsigned>> releasedAfter;
    for (auto call : function.getOps<func::CallOp>()) {
      for (auto [result, operand] :
           llvm::zip(call.getResults(),
                     call.getOperands().take_back(call.getNumResults()))) {
        auto destination = operand.getDefiningOp<tensor::EmptyOp>();
        if (!destination || !destination->hasOneUse()) {
          call.emitOpError("needs a tensor.empty of its own for each result; "
                           "run --train-fuse-kernels just before");
          return signalPassFailure();
        }
        if (resultNumbers.contains(result)) {
          destination->setAttr(kResultAttribute, builder.getI64IntegerAttr(
                                                     resultNumbers[result]));
          continue;
        }
        unsigned slot = slots.take(destination);
        destination->setAttr(kSlotAttribute, builder.getI64IntegerAttr(slot));
        Operation *last = call;
        for (Operation *user : result.getUsers())
          if (last->isBeforeInBlock(user))
            last = user;
        releasedAfter[last].push_back(slot);
      }
      for (unsigned slot : releasedAfter.lookup(call))
        slots.release(slot);
    }
  }
};
} // namespace

} // namespace halfulp::codegen
