// One device function: its parameters, grid, shared memory and launch.

#ifndef HALFULP_LIB_CODEGEN_NVVM_DEVICE_H
#define HALFULP_LIB_CODEGEN_NVVM_DEVICE_H

#include "Site.h"
#include "ThreadCode.h"
#include "halfulp/Codegen/Common/Elements.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace halfulp::nvvm {

using codegen::Coordinate;
using codegen::Elements;
using codegen::Kernel;
using codegen::KernelScope;
using codegen::Position;

/// The lanes of a thread's vectors: at most `limit`, and such that `size` is a
/// whole number of vectors. So no vector needs a mask.
inline int64_t chooseWidth(Integer size, int64_t limit) {
  return std::min(size.getAlignment(), limit);
}

/// Builds a function that each thread of a one-dimensional grid runs.
class Device : public ThreadCode {
public:
  /// `kind` begins the function's name. A block has at most `threads`.
  Device(const Site &site, llvm::StringRef kind, int64_t threads);

  Gpu getGpu() const { return site.getGpu(); }

  /// Code emitted through this runs on the host, before the launch.
  KernelScope &getHostScope() const { return site.host.scope; }
  /// The parameter that receives a value of the host, added if need be. A
  /// pointer must be aligned as a tensor is, and reach memory that no other
  /// parameter does.
  mlir::Value pass(mlir::Value onHost);
  Integer pass(Integer onHost);
  /// The address of a parameter that holds a tensor map, which the host makes.
  mlir::Value
  passTensorMap(mlir::Value data, int64_t elementBytes,
                llvm::ArrayRef<codegen::Services::MapDimension> dimensions);
  /// Makes each `blocks` consecutive blocks a cluster.
  void formClusters(int64_t blocks);

  /// Asks for a block at each point of a grid, and gives this block's point.
  /// `getGrid` is called for the host and for the device.
  Integers spreadBlocks(llvm::function_ref<Integers(KernelScope &)> getGrid);
  /// The same for a grid that only the host knows.
  Integers spreadBlocks(llvm::ArrayRef<Integer> hostGrid);
  /// Asks for a thread for each point of a grid, and runs `body` on its point.
  void spreadItems(llvm::function_ref<Integers(KernelScope &)> getGrid,
                   llvm::function_ref<void(llvm::ArrayRef<Integer>)> body);
  /// Ends the function, and launches it from the host. `hostThreads` is for a
  /// block that may be smaller than the largest.
  Launched launch(std::optional<Integer> hostThreads = std::nullopt);
  /// Launches the ended function again, with its largest block, and with
  /// `onHost` for a `parameter` that `pass` gave.
  Launched launchAgain(mlir::Value parameter, mlir::Value onHost);
  /// Erases the function instead.
  void discard() { function.erase(); }

  mlir::Value allocateShared(mlir::Type element, int64_t count);
  /// Makes the next allocation start at a multiple of `bytes`.
  void alignShared(int64_t bytes);
  /// The block's last allocation, whose size the host computes.
  mlir::Value allocateLastShared(Integer hostBytes);
  /// How much shared memory is allocated now.
  int64_t getSharedBytes() const { return sharedBytes; }
  /// Waits for the block, and frees all shared memory for another use.
  void releaseShared();

  /// Keeps ptxas from unrolling the loops built so far. It does that even where
  /// tiles leave it too few registers, and then spills.
  void keepLoopsRolled();

  const int64_t threads;
  KernelScope scope;
  /// The thread's number in its block, its warp's, and its own in that warp.
  const Integer thread, warp, lane;

private:
  Device(const Site &site, mlir::LLVM::LLVMFuncOp function, int64_t threads);

  Integer getBlock(Integer hostBlocks);
  mlir::BlockArgument addParameter(mlir::Value onHost);
  mlir::LLVM::GlobalOp getSharedSymbol();

  Site site;
  mlir::LLVM::LLVMFuncOp function;
  Values parameters;
  Integer hostBlocks, hostSharedBytes;
  int64_t sharedBytes = 0, peakSharedBytes = 0;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_DEVICE_H
