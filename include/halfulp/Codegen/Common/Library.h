// Turns planned functions and their kernels into a library's code.

#ifndef HALFULP_CODEGEN_COMMON_LIBRARY_H
#define HALFULP_CODEGEN_COMMON_LIBRARY_H

#include "halfulp/Codegen/Common/KernelScope.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::codegen {

/// On the `tensor.empty` that is a kernel's destination: the number of the
/// function's result that it is, or else of the workspace slot that it takes.
inline constexpr llvm::StringLiteral kResultAttribute = "halfulp.result";
inline constexpr llvm::StringLiteral kSlotAttribute = "halfulp.slot";

/// Calls the services of an `abi::Context` from generated host code.
class Services {
public:
  Services(KernelBuilder &builder, mlir::Value context)
      : builder(builder), context(context) {}

  mlir::Value allocateResult(int64_t index, llvm::ArrayRef<Integer> sizes);
  mlir::Value workspace(Integer bytes);
  mlir::Value scratch(Integer bytes);
  /// The buffer of `bytes` at `offset` in the workspace or the scratch.
  mlir::Value carve(mlir::Value arena, Integer offset, Integer bytes);
  /// `task` receives the address of `arguments`, each in eight bytes.
  mlir::Value parallelFor(mlir::Value task, mlir::ValueRange arguments,
                          Integer items, Integer scratchBytes);
  mlir::Value launch(llvm::StringRef name, Integer blocks,
                     Integer threadsPerBlock, Integer sharedBytes,
                     mlir::ValueRange parameters);
  mlir::Value getFaultWord();
  Integer getThreads();

  /// As `abi::MapDimension`.
  struct MapDimension {
    Integer size, strideBytes, box;
  };
  /// Gives the address of a tensor map, which `launch` passes by value.
  mlir::Value describeTensor(mlir::Value data, int64_t elementBytes,
                             llvm::ArrayRef<MapDimension> dimensions);
  Integer beginSearch(int64_t site, int64_t candidates, Integer guess,
                      llvm::ArrayRef<Integer> sizes);
  Integer nextCandidate();

private:
  mlir::Value getMember(mlir::Type type, size_t offset);
  mlir::Value call(size_t offset, mlir::Type result,
                   llvm::ArrayRef<mlir::Value> arguments);
  mlir::Value spill(mlir::ValueRange values);
  mlir::Value spill(llvm::ArrayRef<Integer> integers);

  KernelBuilder &builder;
  mlir::Value context;
  llvm::DenseSet<mlir::Value> tensorMaps;
};

/// The host function that runs one kernel, while a back end fills it in.
struct Launcher {
  /// Gives sizes on the host. Its builder is inside the launcher.
  KernelScope &scope;
  /// What a `KernelScope` on the device is to be made from.
  mlir::ValueRange flatArguments;
  Services &services;
};

/// Emits a kernel's device code and launches it. Returns the `abi::Status`.
using KernelEmitter =
    llvm::function_ref<mlir::FailureOr<mlir::Value>(Launcher &)>;

/// Replaces each kernel of `module` by its launcher, and each public function
/// by its `abi::Entry`. No tensor is left.
llvm::LogicalResult emitLibrary(mlir::ModuleOp module,
                                KernelEmitter emitKernel);

/// Adds a global `char[]` that holds `text` and a zero byte.
void emitString(mlir::ModuleOp module, llvm::StringRef symbol,
                llvm::StringRef text, bool exported);

/// Adds a function with an empty entry block, which is known only within the
/// library, and moves `builder` into it.
mlir::func::FuncOp emitInternalFunction(KernelBuilder &builder,
                                        mlir::ModuleOp module,
                                        const llvm::Twine &name,
                                        mlir::TypeRange arguments,
                                        mlir::TypeRange results);

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_LIBRARY_H
