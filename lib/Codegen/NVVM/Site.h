// The host's side of a GPU kernel: which launches it makes, in which order.

#ifndef HALFULP_LIB_CODEGEN_NVVM_SITE_H
#define HALFULP_LIB_CODEGEN_NVVM_SITE_H

#include "Gpu.h"
#include "halfulp/Codegen/Common/Library.h"

namespace halfulp::nvvm {

using codegen::Integer;

/// The `abi::Status` of a kernel's launches, unless it cannot be compiled.
using Launched = mlir::FailureOr<mlir::Value>;

/// Where a kernel's code goes. Host code is emitted where the host's builder
/// stands, so a `Device` is made within the callback that launches it.
struct Site {
  using Emit = llvm::function_ref<Launched()>;

  Gpu getGpu() const { return getUsualGpu(chip); }

  /// Runs each of `steps` unless one before it has failed.
  Launched inSequence(llvm::ArrayRef<Emit> steps) const;
  /// Runs `step` with each number below `count`, unless it has failed before.
  Launched repeat(Integer count,
                  llvm::function_ref<Launched(Integer)> step) const;
  /// Runs one of the two. A constant `condition` emits only that one.
  Launched choose(mlir::Value condition, Emit ifTrue, Emit ifFalse) const;
  /// Gives `emit` a buffer of each size, and fails the call if there is no
  /// memory. The buffers last until the next call of this.
  Launched
  withScratch(llvm::ArrayRef<Integer> bytes,
              llvm::function_ref<Launched(mlir::ValueRange)> emit) const;
  /// Emits a second variant if any of `tensors` has a dynamic number of
  /// columns. It runs where all those numbers are multiples of `multiple`, a
  /// power of two, and its devices know that.
  Launched
  chooseByAlignment(llvm::ArrayRef<mlir::Value> tensors, int64_t multiple,
                    llvm::function_ref<Launched(const Site &)> emit) const;

  codegen::Launcher &host;
  /// The body of the `gpu.module`.
  mlir::Block &functions;
  Chip chip;
  /// Whether the runtime is to time the ways to run a kernel.
  bool tunes;
  /// Sizes of the kernel, and what the host has found to divide them.
  llvm::SmallVector<std::pair<mlir::Value, int64_t>, 0> multiples = {};
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_SITE_H
