// Everything that a caller can choose about a compilation.

#ifndef HALFULP_COMPILER_OPTIONS_H
#define HALFULP_COMPILER_OPTIONS_H

#include "halfulp/Runtime/Error.h"
#include "halfulp/Support/Target.h"

namespace halfulp {

enum class Executor { Native, Reference, Simulator };

enum class Accumulator {
  /// The module's, else the target's.
  Default,
  F64,
};

struct Options {
  /// If absent: the module's target, else the CPU.
  std::optional<Chip> target;
  Executor executor = Executor::Native;
  Accumulator accumulator = Accumulator::Default;
  /// Whether a call fails at the first op that makes an infinity or a NaN.
  bool checkFinite = false;
  /// Whether each function has a last result with the error of each op.
  bool measure = false;
  bool fuse = true;
  /// Whether a first call times the ways to run each of Hopper's products.
  bool tune = false;
  /// If absent: the host's width. 0 is scalar code.
  std::optional<int> vectorBits;
  /// If not empty, the folder that gets each stage's IR.
  std::string dumpDirectory;

  /// Sets an option from text, as `halfulpOptionsSet` describes.
  [[nodiscard]] MaybeError set(llvm::StringRef name, llvm::StringRef value);

  /// What runs a compiled library; the reference executor runs none.
  HalfulpExecutor getLibraryExecutor() const {
    return executor == Executor::Simulator ? HalfulpSimulator : HalfulpNative;
  }

  bool operator==(const Options &) const = default;
};

} // namespace halfulp

#endif // HALFULP_COMPILER_OPTIONS_H
