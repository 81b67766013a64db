#include "Faults.h"

#include "halfulp/Support/GroupSizes.h"
#include "halfulp/Support/Location.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace halfulp::codegen {

/// On a check, the number of its message in the library.
static constexpr StringLiteral kFaultAttribute = "halfulp.fault";
/// On an op that checks its group sizes, what a `cf.assert` has as its own.
static constexpr StringLiteral kMessageAttribute = "halfulp.message";

static bool hasGroups(Operation *op) {
  auto quantize = dyn_cast<ordered::QuantizeOp>(op);
  return isa<ordered::GroupedContractOp>(op) ||
         (quantize && quantize.getGroupSizes());
}

void locateFaults(func::FuncOp function) {
  function.walk([](Operation *op) {
    if (auto assertion = dyn_cast<cf::AssertOp>(op))
      assertion.setMsg(locateMessage(op->getLoc(), assertion.getMsg()));
    else if (hasGroups(op))
      op->setAttr(kMessageAttribute,
                  StringAttr::get(op->getContext(),
                                  locateMessage(op->getLoc(), kBadGroupSizes)));
  });
}

/// Nothing if `op` is no check.
static std::optional<std::string> getMessage(Operation *op) {
  if (auto assertion = dyn_cast<cf::AssertOp>(op))
    return assertion.getMsg().str();
  if (!hasGroups(op))
    return std::nullopt;
  auto located = op->getAttrOfType<StringAttr>(kMessageAttribute);
  return located ? located.str() : kBadGroupSizes.str();
}

std::string numberFaults(ModuleOp module) {
  Builder builder(module);
  llvm::StringMap<int32_t> numbers;
  std::string messages;
  module.walk([&](Operation *op) {
    std::optional<std::string> message = getMessage(op);
    if (!message)
      return;
    llvm::replace(*message, '\0', ' ');
    if (message->empty())
      message = "a check failed";
    auto [known, isNew] = numbers.try_emplace(*message, numbers.size() + 1);
    if (isNew)
      messages += *message + '\0';
    op->setAttr(kFaultAttribute, builder.getI32IntegerAttr(known->second));
  });
  return messages;
}

IntegerAttr getFaultNumber(Operation *check) {
  return check->getAttrOfType<IntegerAttr>(kFaultAttribute);
}

void emitFault(KernelScope &scope, Operation *check) {
  KernelBuilder &builder = scope.getBuilder();
  Value fault = builder.constant(getFaultNumber(check));
  // Any number of threads may store here, and any of them may win.
  LLVM::StoreOp::create(builder, fault, scope.getFaultWord(), sizeof(int32_t),
                        /*isVolatile=*/true);
}

} // namespace halfulp::codegen
