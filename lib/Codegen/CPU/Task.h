// What the emitters of CPU kernels work with.

#ifndef HALFULP_LIB_CODEGEN_CPU_TASK_H
#define HALFULP_LIB_CODEGEN_CPU_TASK_H

#include "halfulp/Codegen/Common/Elements.h"
#include "halfulp/Codegen/Common/Library.h"

namespace halfulp::cpu {

using codegen::Coordinate;
using codegen::Elements;
using codegen::Integer;
using codegen::Kernel;
using codegen::KernelBuilder;
using codegen::KernelScope;
using codegen::Launcher;
using codegen::Position;

inline constexpr int64_t kCacheLine = 64;

/// About how many elements are worth handing to a thread.
inline constexpr int64_t kElementsPerItem = 1 << 14;

struct Machine {
  /// 0 for scalar code.
  int64_t vectorBits;
  int64_t registers;

  /// Lanes of `element` to work on at once. Narrower elements are computed in
  /// 32 bits, so they get no more lanes.
  int64_t getWidth(mlir::Type element) const;
  /// Lanes of 32 bits.
  int64_t getWidth() const { return std::max<int64_t>(vectorBits / 32, 1); }
};

/// It cannot fault, so `address` may be anywhere.
void prefetchToSecondLevel(KernelBuilder &builder, mlir::Value address);

/// Asks for the memory of each vector among `accesses`, or for what lies
/// `bytes` after it.
void prefetch(KernelScope &scope, llvm::ArrayRef<Elements::Access> accesses,
              int64_t bytes = 0);

/// Lays out a thread's scratch memory.
class Scratch {
public:
  /// Returns the byte offset of room for `count` elements.
  Integer reserve(mlir::Type element, Integer count);
  Integer getBytes() const { return bytes; }

private:
  Integer bytes;
};

/// One work item, from the inside.
struct Task {
  KernelScope &scope;
  KernelBuilder &builder;
  Integer item;
  /// How many threads share the items.
  Integer threads;
  mlir::Value scratch;

  /// The address of what `Scratch::reserve` gave.
  mlir::Value getScratch(Integer offset) const;
};

/// Emits `body` as a task, and in the launcher the call that runs it `items`
/// times. Returns the status of that call.
mlir::Value launchTask(Launcher &launcher, Integer items,
                       const Scratch &scratch,
                       llvm::function_ref<void(const Task &)> body);

/// Launches a kernel that is a class with
///
/// - a constructor from a `KernelScope`, a thread count and `arguments`, which
///   works out sizes. It runs in the launcher and again in the task;
/// - members `items` and `scratch`;
/// - a method `emit(const Task &)`.
template <typename Emitter, typename... Arguments>
mlir::Value launch(Launcher &launcher, const Arguments &...arguments) {
  Emitter onHost(launcher.scope, launcher.services.getThreads(), arguments...);
  return launchTask(
      launcher, onHost.items, onHost.scratch, [&](const Task &task) {
        Emitter(task.scope, task.threads, arguments...).emit(task);
      });
}

/// A range of `size` positions from `first`.
struct Range {
  Integer first, size;

  Integer end() const { return first + size; }
  /// The at most `step` positions from `first` that lie before `total`.
  static Range clip(Integer first, Integer step, Integer total);
};

/// Rows and columns cut into tiles, one for each item.
class Tiling {
public:
  Tiling() = default;
  Tiling(Integer rows, Integer columns, Integer tileRows, Integer tileColumns);

  Integer getCount() const { return divideUp(rows, tileRows) * across; }
  /// The rows and the columns of a tile.
  std::pair<Range, Range> getTile(Integer number) const;

private:
  Integer rows, columns, tileRows, tileColumns, across;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_TASK_H
