// What generated host code may ask of the runtime.

#ifndef HALFULP_CODEGEN_COMMON_SERVICES_H
#define HALFULP_CODEGEN_COMMON_SERVICES_H

#include "halfulp/Codegen/Common/KernelBuilder.h"
#include "llvm/ADT/DenseSet.h"

namespace halfulp::codegen {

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

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_SERVICES_H
