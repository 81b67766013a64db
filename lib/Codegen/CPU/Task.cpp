#include "Task.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace halfulp::cpu {

int64_t Machine::getWidth(Type element) const {
  int64_t bytes = std::max<int64_t>(getByteWidth(element), 4);
  return std::max<int64_t>(vectorBits / 8 / bytes, 1);
}

void prefetchToSecondLevel(KernelBuilder &builder, Value address) {
  LLVM::Prefetch::create(builder, address, /*rw=*/0, /*hint=*/2, /*cache=*/1);
}

void prefetch(KernelScope &scope, ArrayRef<Elements::Access> accesses,
              int64_t bytes) {
  // Smaller tensors, such as a norm's weights, stay in the cache anyway.
  constexpr int64_t kLeastElements = 1 << 16;
  KernelBuilder &builder = scope.getBuilder();
  llvm::SmallDenseSet<Value> seen;
  for (const auto &[tensor, offset] : accesses) {
    auto type = cast<RankedTensorType>(tensor.getType());
    Value buffer = scope.getBuffer(tensor);
    if (!offset.isConsecutive() || !seen.insert(buffer).second ||
        (type.hasStaticShape() && type.getNumElements() < kLeastElements))
      continue;
    Value address =
        builder.advance(buffer, type.getElementType(), offset.getBase());
    prefetchToSecondLevel(builder,
                          builder.advance(address, builder.getI8Type(), bytes));
  }
}

Integer Scratch::reserve(Type element, Integer count) {
  Integer size = roundUp(count * getByteWidth(element), kCacheLine);
  return std::exchange(bytes, bytes + size);
}

Value Task::getScratch(Integer offset) const {
  return builder.advance(scratch, builder.getI8Type(), offset);
}

Range Range::clip(Integer first, Integer step, Integer total) {
  if (step.getConstant().value_or(0) && total.isMultipleOf(*step.getConstant()))
    return {first, step};
  if (step.isSameAs(total))
    return {first, total};
  return {first, min(step, total - first)};
}

Tiling::Tiling(Integer rows, Integer columns, Integer tileRows,
               Integer tileColumns)
    : rows(rows), columns(columns), tileRows(tileRows),
      tileColumns(tileColumns),
      across(tileColumns.isSameAs(columns) ? 1
                                           : divideUp(columns, tileColumns)) {}

std::pair<Range, Range> Tiling::getTile(Integer number) const {
  Range tileOfRows = Range::clip(number / across * tileRows, tileRows, rows);
  return {tileOfRows,
          Range::clip(number % across * tileColumns, tileColumns, columns)};
}

Value launchTask(Launcher &launcher, Integer items, const Scratch &scratch,
                 function_ref<void(const Task &)> body) {
  KernelBuilder &host = launcher.scope.getBuilder();
  const Kernel &kernel = launcher.scope.getKernel();
  func::FuncOp function = kernel.getFunction();
  auto module = function->getParentOfType<ModuleOp>();
  Type pointer = host.getPointerType(), word = host.getI64Type();

  SmallVector<Value> shared(launcher.flatArguments);
  shared.push_back(host.get(launcher.services.getThreads()));
  SmallVector<Type> types(ValueRange(shared).getTypes());
  types.append({word, pointer});

  // The work is in a function of its own, since only an argument can be
  // `noalias`. No buffer that a kernel writes overlaps another.
  KernelBuilder builder(host.getLoc(), host.getContext());
  builder.hideStoreMasks();
  func::FuncOp work = codegen::emitInternalFunction(
      builder, module, function.getName() + "_work", types, {});
  work.setNoInline(true);
  for (BlockArgument argument : work.getArguments().drop_front())
    if (argument.getType() == pointer)
      work.setArgAttr(argument.getArgNumber(),
                      LLVM::LLVMDialect::getNoAliasAttrName(),
                      builder.getUnitAttr());
  ValueRange own = work.getArguments().take_back(3);
  KernelScope scope(kernel, builder, work.getArguments().drop_back(own.size()));
  body({scope, builder, {builder, own[1]}, {builder, own[0]}, own[2]});
  func::ReturnOp::create(builder);

  func::FuncOp task = codegen::emitInternalFunction(
      builder, module, function.getName() + "_task", {pointer, word, pointer},
      {});
  SmallVector<Value> operands;
  for (auto [index, value] : llvm::enumerate(shared))
    operands.push_back(builder.load(
        value.getType(), builder.advance(task.getArgument(0), word, index), 0));
  llvm::append_range(operands, task.getArguments().drop_front());
  func::CallOp::create(builder, work, operands);
  func::ReturnOp::create(builder);

  Value reference =
      func::ConstantOp::create(host, task.getFunctionType(), task.getName());
  Value address =
      UnrealizedConversionCastOp::create(host, pointer, reference).getResult(0);
  return launcher.services.parallelFor(address, shared, items,
                                       scratch.getBytes());
}

} // namespace halfulp::cpu
