// One device function, while it is built.

#ifndef HALFULP_LIB_CODEGEN_NVVM_DEVICE_H
#define HALFULP_LIB_CODEGEN_NVVM_DEVICE_H

#include "Instructions.h"
#include "Site.h"
#include "halfulp/Codegen/Common/Elements.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace halfulp::nvvm {

using codegen::Coordinate;
using codegen::Elements;
using codegen::Kernel;
using codegen::KernelScope;
using codegen::Position;
using Integers = llvm::SmallVector<Integer>;

inline constexpr int64_t kWarpSize = 32;

/// The widest access that a thread can make.
inline constexpr int64_t kVectorBytes = 16;

/// The lanes of a thread's vectors: at most `limit`, and such that `size` is a
/// whole number of vectors. So no vector needs a mask.
inline int64_t chooseWidth(Integer size, int64_t limit) {
  return std::min(size.getAlignment(), limit);
}

/// Builds a function that each thread of a one-dimensional grid runs.
class Device {
public:
  /// `kind` begins the function's name. A block has at most `threads`.
  Device(const Site &site, llvm::StringRef kind, int64_t threads);
  Device(const Device &) = delete;
  Device &operator=(const Device &) = delete;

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
  /// Waits for the block, whose writes to shared memory are then visible.
  void synchronize();
  /// The same for the warp.
  void synchronizeWarp();

  /// `value` of the thread whose lane differs from this one's by `bits`.
  mlir::Value exchange(mlir::Value value, int64_t bits);
  /// `value` of the thread in `source`, a lane of this warp.
  mlir::Value fetch(mlir::Value value, Integer source);
  /// An i32 with a bit for each lane of the warp in which `condition` holds.
  mlir::Value ballot(mlir::Value condition);
  /// Whether `condition` holds in any lane of the warp.
  mlir::Value any(mlir::Value condition);

  /// A loop that carries each of `state`, which `body` updates in place.
  void loop(Integer begin, Integer end, Integer step,
            llvm::ArrayRef<Values *> state,
            llvm::function_ref<void(Integer)> body);
  /// The same for a branch. A null `condition` holds.
  void branch(mlir::Value condition, llvm::ArrayRef<Values *> state,
              llvm::function_ref<void()> onTrue,
              llvm::function_ref<void()> onFalse);
  /// Keeps ptxas from unrolling the loops built so far. It does that even where
  /// tiles leave it too few registers, and then spills.
  void keepLoopsRolled();

  /// The low bits, as an i32.
  mlir::Value toWord(Integer integer);
  /// From an unsigned i32.
  Integer toInteger(mlir::Value word);
  /// The scalars of a scalar or a vector, and back.
  Values unpack(mlir::Value lanes);
  mlir::Value pack(mlir::ValueRange scalars);

private:
  Site site;
  mlir::LLVM::LLVMFuncOp function;

public:
  const int64_t threads;
  KernelBuilder builder;
  KernelScope scope;
  /// The thread's number in its block, its warp's, and its own in that warp.
  const Integer thread, warp, lane;

private:
  Integers split(Integer index, llvm::ArrayRef<Integer> sizes);
  Integer getBlock(Integer hostBlocks);
  mlir::BlockArgument addParameter(mlir::Value onHost);
  mlir::LLVM::GlobalOp getSharedSymbol();
  mlir::Value shuffle(mlir::Value value, mlir::Value operand, bool isButterfly);

  Values parameters;
  Integer hostBlocks, hostSharedBytes;
  int64_t sharedBytes = 0, peakSharedBytes = 0;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_DEVICE_H
