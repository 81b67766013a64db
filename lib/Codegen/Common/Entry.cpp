#include "Entry.h"

#include "Faults.h"
#include "Prepared.h"
#include "ScalarOps.h"
#include "halfulp/Codegen/Common/Services.h"
#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

/// No allocation of this size succeeds, and many of them add without overflow.
static constexpr uint64_t kTooManyBytes = uint64_t(1) << 47;

namespace {
class EntryEmitter {
public:
  EntryEmitter(func::FuncOp function, func::FuncOp entry)
      : body(function.front()), sizes(resolveSizes(function)),
        builder(function.getLoc(), function.getContext()),
        context(entry.addEntryBlock()->getArgument(0)),
        services(builder, context), exit(entry.addBlock()) {
    builder.setInsertionPointToStart(exit);
    func::ReturnOp::create(
        builder, exit->addArgument(builder.getI32Type(), builder.getLoc()));
    builder.setInsertionPointToStart(&entry.front());
    loadArguments(entry.getArgument(1));
  }

  void run() {
    // Resolving an argument's sizes adds the `tensor.dim`s that read them.
    for (Value argument : body.getArguments())
      sizes.shapeOf(argument);
    for (Operation &op : body.without_terminator())
      if (llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>))
        emitScalar(&op);
    allocateResults();
    allocateWorkspace();
    Value faultWord = services.getFaultWord();
    for (auto call : body.getOps<func::CallOp>())
      launch(call, faultWord);
    cf::BranchOp::create(builder, exit, getStatus(abi::kSuccess));
  }

private:
  Value getStatus(int32_t status) {
    return builder.constant(builder.getI32IntegerAttr(status));
  }

  void returnUnless(Value condition, Value status) {
    Block *next = new Block;
    next->insertBefore(exit);
    cf::CondBranchOp::create(builder, condition, next, exit, status);
    builder.setInsertionPointToStart(next);
  }

  Value requireMemory(Value pointer) {
    Value null = LLVM::ZeroOp::create(builder, pointer.getType());
    Value given =
        LLVM::ICmpOp::create(builder, LLVM::ICmpPredicate::ne, pointer, null);
    returnUnless(given, getStatus(abi::kServiceFailed));
    return pointer;
  }

  void loadArguments(Value arguments) {
    auto loadMember = [&](BlockArgument argument, size_t member) {
      size_t offset = argument.getArgNumber() * sizeof(abi::Argument) + member;
      return builder.load(builder.getPointerType(), arguments,
                          offset / sizeof(void *));
    };
    for (BlockArgument argument : body.getArguments()) {
      Value data = loadMember(argument, offsetof(abi::Argument, data));
      if (!isa<TensorType>(argument.getType())) {
        values.map(argument, builder.load(argument.getType(), data, 0));
        continue;
      }
      values.map(argument, data);
      argumentSizes[argument] =
          loadMember(argument, offsetof(abi::Argument, sizes));
    }
  }

  void emitScalar(Operation *op) {
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      values.map(dim.getResult(),
                 builder.load(builder.getI64Type(),
                              argumentSizes.at(dim.getSource()),
                              *dim.getConstantIndex()));
      return;
    }
    auto operands = llvm::map_to_vector(op->getOperands(), [&](Value operand) {
      return values.lookup(operand);
    });
    if (isa<cf::AssertOp>(op))
      returnUnless(operands.front(), builder.constant(getFaultNumber(op)));
    else
      values.map(op->getResults(), emitScalarOp(builder, op, operands));
  }

  SmallVector<Integer> getSizes(Value tensor) {
    SmallVector<Integer> result;
    for (Extent extent : sizes.shapeOf(tensor))
      result.push_back(
          extent.isConstant()
              ? Integer(extent.getConstant())
              : Integer(builder, values.lookup(extent.getValue())));
    return result;
  }

  /// The bytes of `tensor`, saturating at `kTooManyBytes`.
  Integer getBytes(Value tensor) {
    Integer bytes = getByteWidth(getElementTypeOrSelf(tensor));
    for (Integer size : getSizes(tensor))
      bytes = min(min(size, kTooManyBytes / bytes + 1) * bytes, kTooManyBytes);
    return bytes;
  }

  void allocateResults() {
    for (OpOperand &result : body.getTerminator()->getOpOperands()) {
      Value memory = requireMemory(services.allocateResult(
          result.getOperandNumber(), getSizes(result.get())));
      results.push_back(memory);
      if (!isa<TensorType>(result.get().getType()))
        builder.store(values.lookup(result.get()), memory, 0);
    }
  }

  void allocateWorkspace() {
    SmallVector<Integer> bytes;
    for (auto destination : body.getOps<tensor::EmptyOp>()) {
      auto slot = destination->getAttrOfType<IntegerAttr>(kSlotAttribute);
      if (!slot)
        continue;
      size_t number = slot.getInt();
      bytes.resize(std::max(bytes.size(), number + 1));
      bytes[number] = max(bytes[number], getBytes(destination));
    }
    if (bytes.empty())
      return;
    slots = {0};
    for (Integer size : bytes)
      slots.push_back(slots.back() + roundUp(size, abi::kAlignment));
    workspace = requireMemory(services.workspace(slots.pop_back_val()));
  }

  void launch(func::CallOp call, Value faultWord) {
    for (auto [result, destination] :
         llvm::zip_equal(call.getResults(),
                         call.getOperands().take_back(call.getNumResults()))) {
      Operation *empty = destination.getDefiningOp();
      auto slot = empty->getAttrOfType<IntegerAttr>(kSlotAttribute);
      Value memory =
          slot ? services.carve(
                     workspace, slots[slot.getInt()],
                     product(getSizes(destination)) *
                         getByteWidth(getElementTypeOrSelf(destination)))
               : results[empty->getAttrOfType<IntegerAttr>(kResultAttribute)
                             .getInt()];
      values.map(destination, memory);
      values.map(result, memory);
    }
    SmallVector<Value> arguments = {context, faultWord};
    for (Value operand : call.getOperands()) {
      arguments.push_back(builder.toBits(values.lookup(operand)));
      if (auto type = dyn_cast<RankedTensorType>(operand.getType()))
        for (auto [dimension, size] : llvm::enumerate(getSizes(operand)))
          if (type.isDynamicDim(dimension))
            arguments.push_back(builder.get(size));
    }
    Value status = func::CallOp::create(builder, call.getCallee(),
                                        builder.getI32Type(), arguments)
                       .getResult(0);
    returnUnless(arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                                       status, getStatus(abi::kSuccess)),
                 status);
  }

  Block &body;
  ShapeResolver sizes;
  KernelBuilder builder;
  Value context;
  Services services;
  Block *exit;
  /// Each scalar's value, and each tensor's address.
  IRMapping values;
  DenseMap<Value, Value> argumentSizes;
  SmallVector<Value> results;
  Value workspace;
  /// Where each slot starts in the workspace.
  SmallVector<Integer> slots;
};
} // namespace

void emitEntry(func::FuncOp function, const Twine &name) {
  KernelBuilder builder(function.getLoc(), function);
  Type pointer = builder.getPointerType();
  auto entry = func::FuncOp::create(
      builder, name.str(),
      builder.getFunctionType({pointer, pointer}, builder.getI32Type()));
  EntryEmitter(function, entry).run();
}

} // namespace halfulp::codegen
