#include "Site.h"

#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::nvvm {

using codegen::KernelBuilder;

static Value getStatus(KernelBuilder &builder, abi::Status status) {
  return builder.constant(builder.getI32IntegerAttr(status));
}

static Launched unlessFailed(const Site &site, Value status, Site::Emit next) {
  KernelBuilder &builder = site.host.scope.getBuilder();
  Value isGood =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, status,
                            getStatus(builder, abi::kSuccess));
  return site.choose(isGood, next, [&] { return status; });
}

Launched Site::inSequence(ArrayRef<Emit> steps) const {
  Launched status = steps.front()();
  if (failed(status) || steps.size() == 1)
    return status;
  return unlessFailed(*this, *status,
                      [&] { return inSequence(steps.drop_front()); });
}

Launched Site::repeat(Integer count,
                      function_ref<Launched(Integer)> step) const {
  KernelBuilder &builder = host.scope.getBuilder();
  bool compiles = true;
  Value last = builder.loop(
      0, count, 1, getStatus(builder, abi::kSuccess),
      [&](Integer number, ValueRange before) -> KernelBuilder::Values {
        Launched status =
            unlessFailed(*this, before[0], [&] { return step(number); });
        compiles = succeeded(status);
        return {status.value_or(before[0])};
      })[0];
  if (!compiles)
    return failure();
  return last;
}

Launched Site::choose(Value condition, Emit ifTrue, Emit ifFalse) const {
  if (APInt known; matchPattern(condition, m_ConstantInt(&known)))
    return known.isZero() ? ifFalse() : ifTrue();
  KernelBuilder &builder = host.scope.getBuilder();
  auto branch = scf::IfOp::create(builder, builder.getI32Type(), condition,
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [block, emit] : {std::pair(branch.thenBlock(), ifTrue),
                             std::pair(branch.elseBlock(), ifFalse)}) {
    builder.setInsertionPointToStart(block);
    Launched status = emit();
    if (failed(status))
      return failure();
    scf::YieldOp::create(builder, *status);
  }
  return branch.getResult(0);
}

Launched Site::withScratch(ArrayRef<Integer> bytes,
                           function_ref<Launched(ValueRange)> emit) const {
  KernelBuilder &builder = host.scope.getBuilder();
  SmallVector<Integer> offsets = {0};
  for (Integer size : bytes)
    offsets.push_back(offsets.back() + roundUp(size, abi::kAlignment));
  Value arena = host.services.scratch(offsets.pop_back_val());

  // Each service gives null if it fails.
  auto unlessNull = [&](ValueRange pointers, Emit next) {
    Value null = LLVM::ZeroOp::create(builder, builder.getPointerType()), valid;
    for (Value pointer : pointers)
      valid = builder.both(valid, LLVM::ICmpOp::create(builder,
                                                       LLVM::ICmpPredicate::ne,
                                                       pointer, null));
    return choose(valid, next,
                  [&] { return getStatus(builder, abi::kServiceFailed); });
  };
  return unlessNull(arena, [&] {
    SmallVector<Value> buffers;
    for (auto [offset, size] : llvm::zip_equal(offsets, bytes))
      buffers.push_back(host.services.carve(arena, offset, size));
    return unlessNull(buffers, [&] { return emit(buffers); });
  });
}

Launched
Site::chooseByAlignment(ArrayRef<Value> tensors, int64_t multiple,
                        function_ref<Launched(const Site &)> emit) const {
  KernelBuilder &builder = host.scope.getBuilder();
  Site aligned = *this;
  Integer bits;
  for (Value tensor : tensors) {
    std::optional<unsigned> dimension = codegen::getColumnDimension(tensor);
    if (!dimension)
      continue;
    Extent columns = host.scope.getKernel().shapeOf(tensor)[*dimension];
    if (columns.isConstant() ||
        llvm::is_contained(aligned.multiples,
                           std::pair(columns.getValue(), multiple)))
      continue;
    aligned.multiples.emplace_back(columns.getValue(), multiple);
    bits = bits | host.scope.getInteger(columns.getValue());
  }
  return choose(
      builder.equal(bits % multiple, 0), [&] { return emit(aligned); },
      [&] { return emit(*this); });
}

} // namespace halfulp::nvvm
