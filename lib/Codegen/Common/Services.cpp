#include "halfulp/Codegen/Common/Services.h"

#include "halfulp/Codegen/Common/Library.h"
#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace halfulp::codegen {

Value Services::getMember(Type type, size_t offset) {
  return builder.load(type,
                      builder.advance(context, builder.getI8Type(), offset), 0);
}

Value Services::call(size_t offset, Type result, ArrayRef<Value> arguments) {
  SmallVector<Value> operands = {getMember(builder.getPointerType(), offset),
                                 context};
  llvm::append_range(operands, arguments);
  auto type = LLVM::LLVMFunctionType::get(
      result, llvm::to_vector(ValueRange(operands).drop_front().getTypes()));
  return LLVM::CallOp::create(builder, type, operands).getResult();
}

Value Services::spill(ValueRange values) {
  Type word = builder.getI64Type();
  Value words = builder.allocate(word, values.size());
  for (auto [index, value] : llvm::enumerate(values))
    builder.store(value, builder.advance(words, word, index), 0);
  return words;
}

Value Services::spill(ArrayRef<Integer> integers) {
  return spill(llvm::map_to_vector(
      integers, [&](Integer integer) { return builder.get(integer); }));
}

Value Services::allocateResult(int64_t index, ArrayRef<Integer> sizes) {
  Value spilled = spill(sizes);
  return call(offsetof(abi::Context, allocateResult), builder.getPointerType(),
              {builder.get(index), spilled});
}

Value Services::workspace(Integer bytes) {
  return call(offsetof(abi::Context, workspace), builder.getPointerType(),
              builder.get(bytes));
}

Value Services::scratch(Integer bytes) {
  return call(offsetof(abi::Context, scratch), builder.getPointerType(),
              builder.get(bytes));
}

Value Services::carve(Value arena, Integer offset, Integer bytes) {
  return call(offsetof(abi::Context, carve), builder.getPointerType(),
              {builder.advance(arena, builder.getI8Type(), offset),
               builder.get(bytes)});
}

Value Services::parallelFor(Value task, ValueRange arguments, Integer items,
                            Integer scratchBytes) {
  return call(
      offsetof(abi::Context, parallelFor), builder.getI32Type(),
      {task, spill(arguments), builder.get(items), builder.get(scratchBytes)});
}

Value Services::launch(StringRef name, Integer blocks, Integer threadsPerBlock,
                       Integer sharedBytes, ValueRange parameters) {
  auto module =
      builder.getInsertionBlock()->getParent()->getParentOfType<ModuleOp>();
  std::string symbol = (name + "_name").str();
  if (!module.lookupSymbol(symbol))
    emitString(module, symbol, name, /*exported=*/false);

  Value words = spill(parameters);
  SmallVector<Value> addresses;
  for (int64_t index : llvm::seq<int64_t>(parameters.size()))
    addresses.push_back(
        tensorMaps.contains(parameters[index])
            ? parameters[index]
            : builder.advance(words, builder.getI64Type(), index));
  return call(
      offsetof(abi::Context, launch), builder.getI32Type(),
      {LLVM::AddressOfOp::create(builder, builder.getPointerType(), symbol),
       builder.get(blocks), builder.get(threadsPerBlock),
       builder.get(sharedBytes), spill(addresses)});
}

Value Services::getFaultWord() {
  return getMember(builder.getPointerType(), offsetof(abi::Context, fault));
}

Integer Services::getThreads() {
  return {builder,
          getMember(builder.getI64Type(), offsetof(abi::Context, threads))};
}

Value Services::describeTensor(Value data, int64_t elementBytes,
                               ArrayRef<MapDimension> dimensions) {
  SmallVector<Integer> words;
  for (auto [size, strideBytes, box] : dimensions)
    words.append({size, strideBytes, box});
  Value map = builder.allocate(builder.getI8Type(), abi::kTensorMapBytes);
  call(offsetof(abi::Context, describeTensor),
       builder.getType<LLVM::LLVMVoidType>(),
       {map, data, builder.get(elementBytes),
        builder.get(std::ssize(dimensions)), spill(words)});
  tensorMaps.insert(map);
  return map;
}

Integer Services::beginSearch(int64_t site, int64_t candidates, Integer guess,
                              ArrayRef<Integer> sizes) {
  return {builder,
          call(offsetof(abi::Context, beginSearch), builder.getI64Type(),
               {builder.get(site), builder.get(candidates), builder.get(guess),
                builder.get(std::ssize(sizes)), spill(sizes)})};
}

Integer Services::nextCandidate() {
  return {builder, call(offsetof(abi::Context, nextCandidate),
                        builder.getI64Type(), {})};
}

} // namespace halfulp::codegen
