#include "Ptx.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

static std::string getConstraint(Type type) {
  if (type.isF32())
    return "f";
  return type.isInteger(1)    ? "b"
         : type.isInteger(16) ? "h"
         : type.isInteger(32) ? "r"
                              : "l";
}

Values emitPtx(KernelBuilder &builder, const Twine &text, ValueRange inputs,
               ArrayRef<Value *> updated, TypeRange results) {
  SmallVector<Type> types(results);
  for (Value *value : updated)
    types.push_back(value->getType());
  SmallVector<std::string> constraints;
  for (Type type : types)
    constraints.push_back("=" + getConstraint(type));
  Values operands(inputs);
  for (Value input : inputs)
    constraints.push_back(getConstraint(input.getType()));
  for (auto [index, value] : llvm::enumerate(updated)) {
    operands.push_back(*value);
    constraints.push_back(std::to_string(results.size() + index));
  }
  constraints.push_back("~{memory}");

  Type type =
      types.size() > 1
          ? LLVM::LLVMStructType::getLiteral(builder.getContext(), types)
      : types.empty() ? Type()
                      : types.front();
  auto op = LLVM::InlineAsmOp::create(
      builder, type, operands, text.str(), llvm::join(constraints, ","),
      /*has_side_effects=*/true, /*is_align_stack=*/false,
      LLVM::tailcallkind::TailCallKind::None, LLVM::AsmDialectAttr(),
      ArrayAttr());
  Values values = types.size() > 1 ? getMembers(builder, op.getRes())
                                   : Values(op->getResults());
  for (auto [index, value] : llvm::enumerate(updated))
    *value = values[results.size() + index];
  values.truncate(results.size());
  return values;
}

std::string listOperands(int64_t first, int64_t count) {
  auto names =
      llvm::map_to_vector(llvm::seq(first, first + count), [](int64_t number) {
        return "$" + std::to_string(number);
      });
  return "{" + llvm::join(names, ", ") + "}";
}

Value getSharedAddress(KernelBuilder &builder, Value pointer) {
  return LLVM::PtrToIntOp::create(builder, builder.getI32Type(), pointer);
}

} // namespace halfulp::nvvm::hopper
