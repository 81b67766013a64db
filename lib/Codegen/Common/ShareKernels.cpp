// Upstream's duplicate-function-elimination would merge public functions too,
// and keeps apart functions that differ in a constant.

#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Codegen/Common/Quantize.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::codegen {

#define GEN_PASS_DEF_SHAREKERNELSPASS
#include "halfulp/Codegen/Common/Passes.h.inc"

namespace {
/// A kernel whose integer constants and stream are blanked, and what they were.
struct Candidate {
  explicit Candidate(func::FuncOp kernel) : kernel(kernel) {
    kernel.walk([&](arith::ConstantOp constant) {
      Type type = constant.getType();
      if (!type.isInteger(32) && !type.isInteger(64))
        return;
      constants.push_back(constant);
      values.push_back(constant.getValue());
      constant.setValueAttr(IntegerAttr::get(type, 0));
    });
    for (auto op : kernel.getOps<ordered::QuantizeOp>()) {
      quantize = op;
      stream =
          Builder(op).getI32IntegerAttr(static_cast<int32_t>(op.getStream()));
      op.setStream(0);
    }
  }

  func::FuncOp kernel;
  SmallVector<arith::ConstantOp> constants;
  SmallVector<TypedAttr> values;
  /// Both are null unless that is the anchor.
  ordered::QuantizeOp quantize;
  IntegerAttr stream;
};

/// Compares kernels by all but their names and locations.
struct KernelInfo : DenseMapInfo<Operation *> {
  static unsigned getHashValue(Operation *kernel) {
    llvm::hash_code hash =
        hash_value(cast<func::FuncOp>(kernel).getFunctionType());
    kernel->getRegion(0).walk([&](Operation *op) {
      hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
    });
    return hash;
  }

  static bool isEqual(Operation *lhs, Operation *rhs) {
    for (Operation *special : {getEmptyKey(), getTombstoneKey()})
      if (lhs == special || rhs == special)
        return lhs == rhs;
    auto left = cast<func::FuncOp>(lhs), right = cast<func::FuncOp>(rhs);
    return left.getFunctionType() == right.getFunctionType() &&
           left.getArgAttrsAttr() == right.getArgAttrsAttr() &&
           left.getResAttrsAttr() == right.getResAttrsAttr() &&
           OperationEquivalence::isRegionEquivalentTo(
               &left.getBody(), &right.getBody(),
               OperationEquivalence::IgnoreLocations);
  }
};
} // namespace

using Calls = llvm::StringMap<SmallVector<func::CallOp, 1>>;

/// Unless `get` gives the same number for all of `same`, makes that the first
/// one's first argument, and has each caller pass its own. Otherwise null.
static Value passIfDiffering(MutableArrayRef<Candidate> same, Calls &calls,
                             function_ref<TypedAttr(const Candidate &)> get) {
  if (llvm::all_equal(llvm::map_range(same, get)))
    return {};
  func::FuncOp kept = same.front().kernel;
  (void)kept.insertArgument(0, get(same.front()).getType(), {}, kept.getLoc());
  for (Candidate &candidate : same)
    for (func::CallOp call : calls[candidate.kernel.getName()]) {
      OpBuilder builder(call);
      Value value =
          arith::ConstantOp::create(builder, call.getLoc(), get(candidate));
      call->insertOperands(0, value);
    }
  return kept.getArgument(0);
}

/// Makes the first of `same` serve the callers of all.
static void share(MutableArrayRef<Candidate> same, Calls &calls) {
  Candidate &kept = same.front();
  for (auto [index, constant] : llvm::enumerate(kept.constants)) {
    if (Value argument =
            passIfDiffering(same, calls, [&](const Candidate &own) {
              return own.values[index];
            })) {
      constant.replaceAllUsesWith(argument);
      constant.erase();
    } else {
      constant.setValueAttr(kept.values[index]);
    }
  }
  if (passIfDiffering(same, calls,
                      [](const Candidate &own) { return own.stream; }))
    kept.kernel.setArgAttr(0, kStreamAttribute,
                           UnitAttr::get(kept.kernel.getContext()));
  else if (kept.quantize)
    kept.quantize.setStreamAttr(kept.stream);
  for (Candidate &candidate : same.drop_front()) {
    for (func::CallOp call : calls[candidate.kernel.getName()])
      call.setCallee(kept.kernel.getName());
    candidate.kernel.erase();
  }
}

namespace {
struct ShareKernels : impl::ShareKernelsPassBase<ShareKernels> {
  void runOnOperation() override {
    Calls calls;
    DenseMap<Operation *, size_t, KernelInfo> classOf;
    SmallVector<SmallVector<Candidate, 1>> classes;
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      for (auto call : function.getOps<func::CallOp>())
        calls[call.getCallee()].push_back(call);
      if (!function->hasAttr(kKernelAttribute))
        continue;
      Candidate candidate(function);
      auto [known, isNew] = classOf.try_emplace(function, classes.size());
      if (isNew)
        classes.emplace_back();
      classes[known->second].push_back(std::move(candidate));
    }
    for (MutableArrayRef<Candidate> same : classes)
      share(same, calls);
  }
};
} // namespace

} // namespace halfulp::codegen
