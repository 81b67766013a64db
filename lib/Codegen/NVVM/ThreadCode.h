// What a thread can do, whichever function it runs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_THREADCODE_H
#define HALFULP_LIB_CODEGEN_NVVM_THREADCODE_H

#include "Instructions.h"

namespace halfulp::nvvm {

using Integers = llvm::SmallVector<Integer>;

inline constexpr int64_t kWarpSize = 32;

/// The widest access that a thread can make.
inline constexpr int64_t kVectorBytes = 16;
/// The 16-byte chunks that the banks of shared memory serve at once.
inline constexpr int64_t kBankChunks = 8;

/// Builds a function's body: barriers, shuffles, and loops over registers.
class ThreadCode {
public:
  /// Appends to `body`.
  ThreadCode(mlir::Location location, mlir::Block &body)
      : builder(location, &body, body.end()) {}
  ThreadCode(const ThreadCode &) = delete;
  ThreadCode &operator=(const ThreadCode &) = delete;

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

  /// The low bits, as an i32.
  mlir::Value toWord(Integer integer);
  /// From an unsigned i32.
  Integer toInteger(mlir::Value word);
  /// The scalars of a scalar or a vector, and back.
  Values unpack(mlir::Value lanes);
  mlir::Value pack(mlir::ValueRange scalars);
  /// The point whose row-major number in `grid` is `number`.
  Integers findPoint(Integer number, llvm::ArrayRef<Integer> grid);

  KernelBuilder builder;

private:
  mlir::Value shuffle(mlir::Value value, mlir::Value operand, bool isButterfly);
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_THREADCODE_H
