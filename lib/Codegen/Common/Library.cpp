#include "halfulp/Codegen/Common/Library.h"

#include "Entry.h"
#include "Faults.h"
#include "Prepared.h"
#include "Views.h"
#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

void emitString(ModuleOp module, StringRef symbol, StringRef text,
                bool exported) {
  auto builder = OpBuilder::atBlockBegin(module.getBody());
  std::string bytes = text.str() + '\0';
  LLVM::GlobalOp::create(
      builder, module.getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
      /*isConstant=*/true,
      exported ? LLVM::Linkage::External : LLVM::Linkage::Internal, symbol,
      builder.getStringAttr(bytes));
}

func::FuncOp emitInternalFunction(KernelBuilder &builder, ModuleOp module,
                                  const Twine &name, TypeRange arguments,
                                  TypeRange results) {
  builder.setInsertionPointToEnd(module.getBody());
  auto function = func::FuncOp::create(
      builder, name.str(), builder.getFunctionType(arguments, results));
  function.setPrivate();
  function->setAttr(
      "llvm.linkage",
      LLVM::LinkageAttr::get(builder.getContext(), LLVM::Linkage::Internal));
  builder.setInsertionPointToStart(function.addEntryBlock());
  return function;
}

static LogicalResult replaceByLauncher(func::FuncOp function,
                                       KernelEmitter emitKernel) {
  KernelBuilder builder(function.getLoc(), function.getContext());
  SmallVector<Type> arguments = KernelScope::getFlatTypes(function);
  arguments.insert(arguments.begin(), builder.getPointerType());
  func::FuncOp host =
      emitInternalFunction(builder, function->getParentOfType<ModuleOp>(),
                           function.getName(), arguments, builder.getI32Type());
  host.setNoInline(true);

  Kernel kernel(function);
  ValueRange flatArguments = host.getArguments().drop_front();
  KernelScope scope(kernel, builder, flatArguments);
  Services services(builder, host.getArgument(0));
  Launcher launcher{scope, flatArguments, services};
  FailureOr<Value> status = emitKernel(launcher);
  if (failed(status))
    return failure();
  func::ReturnOp::create(builder, *status);
  function.erase();
  return success();
}

/// Whether the passes of `buildKernelPipeline` have had `function`.
static bool isPlanned(func::FuncOp function) {
  auto isPlanned = [](Operation &op) {
    if (isa<tensor::EmptyOp>(op))
      return op.hasAttr(kResultAttribute) || op.hasAttr(kSlotAttribute);
    return isReshape(&op) || isa<func::CallOp>(op) ||
           llvm::none_of(op.getResultTypes(), llvm::IsaPred<TensorType>);
  };
  return function.getBody().hasOneBlock() &&
         llvm::all_of(function.front(), isPlanned);
}

/// Rejects a function that is marked as a kernel, but does not have the form.
static LogicalResult checkKernel(func::FuncOp kernel) {
  if (failed(checkPrepared(kernel)))
    return failure();
  ArrayRef<Type> results = kernel.getResultTypes();
  auto isOutput = [&](unsigned number) {
    return isa<RankedTensorType>(results[number]) &&
           kernel.getResultAttrOfType<IntegerAttr>(number, kSpaceAttribute);
  };
  if (!results.empty() &&
      kernel.getArgumentTypes().take_back(results.size()) == results &&
      llvm::all_of(llvm::seq(kernel.getNumResults()), isOutput))
    return success();
  return kernel.emitOpError("needs a space and a destination for each result; "
                            "only --train-fuse-kernels makes kernels");
}

LogicalResult emitLibrary(ModuleOp module, KernelEmitter emitKernel) {
  SmallVector<func::FuncOp> functions, kernels;
  for (Operation &op : *module.getBody()) {
    auto function = dyn_cast<func::FuncOp>(op);
    if (function && function->hasAttr(kKernelAttribute))
      kernels.push_back(function);
    else if (function && function.isPublic() && isPlanned(function))
      functions.push_back(function);
    else if (function || !isa<SymbolOpInterface>(op) ||
             op.getName().getDialectNamespace() != "gpu")
      return op.emitOpError(
          "cannot be compiled here; a library holds public functions, after "
          "--train-fuse-kernels and --train-plan-buffers");
  }

  if (llvm::any_of(kernels, [](func::FuncOp kernel) {
        return failed(checkKernel(kernel));
      }))
    return failure();

  std::string faults = numberFaults(module);
  for (auto [number, function] : llvm::enumerate(functions)) {
    emitEntry(function, abi::kEntryPrefix + Twine(number));
    function.erase();
  }
  emitString(module, abi::kFaultsSymbol, faults, /*exported=*/true);
  for (func::FuncOp kernel : kernels)
    if (failed(replaceByLauncher(kernel, emitKernel)))
      return failure();
  return success();
}

} // namespace halfulp::codegen
