#include "Instructions.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

using namespace mlir;

namespace halfulp::nvvm {

Value getWord(KernelBuilder &builder, int64_t bits) {
  return builder.constant(
      builder.getI32IntegerAttr(static_cast<int32_t>(bits)));
}

Value callIntrinsic(KernelBuilder &builder, const Twine &name, Type result,
                    ValueRange operands) {
  return LLVM::CallIntrinsicOp::create(builder, result,
                                       builder.getStringAttr(name), operands)
      .getResult(0);
}

Value permuteBytes(KernelBuilder &builder, Value low, Value high,
                   Value selector) {
  return NVVM::PermuteOp::create(builder, low.getType(), low, high, selector,
                                 NVVM::PermuteMode::DEFAULT);
}

Values loadMatrices(KernelBuilder &builder, Value address, bool transposes) {
  auto words = LLVM::LLVMStructType::getLiteral(
      builder.getContext(),
      SmallVector<Type>(kMatricesAtOnce, builder.getI32Type()));
  Value loaded = NVVM::LdMatrixOp::create(
      builder, words, address, kMatricesAtOnce,
      transposes ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      builder.getAttr<NVVM::LdStMatrixShapeAttr>(kMatrixSide, kMatrixSide),
      NVVM::LdStMatrixEltType::B16);
  return getMembers(builder, loaded);
}

Values getMembers(KernelBuilder &builder, Value structure) {
  auto type = cast<LLVM::LLVMStructType>(structure.getType());
  Values members;
  for (int64_t index : llvm::seq<int64_t>(std::ssize(type.getBody())))
    members.push_back(LLVM::ExtractValueOp::create(builder, structure, index));
  return members;
}

StringRef getPtxName(Type element) {
  if (getByteWidth(element) == 2)
    return element.isF16() ? "f16" : "bf16";
  return isa<Float8E5M2Type>(element) ? "e5m2" : "e4m3";
}

Integer getBytesBetween(KernelBuilder &builder, Value first, Value last) {
  auto toInteger = [&](Value pointer) {
    return Integer(builder, LLVM::PtrToIntOp::create(
                                builder, builder.getI64Type(), pointer));
  };
  return toInteger(last) - toInteger(first);
}

} // namespace halfulp::nvvm
