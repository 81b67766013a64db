// From MLIR text to a program that runs, or to any stage on the way.

#ifndef HALFULP_COMPILER_COMPILER_H
#define HALFULP_COMPILER_COMPILER_H

#include "halfulp/Compiler/Options.h"
#include "halfulp/Runtime/Program.h"

namespace halfulp {

/// A module in the train dialect, or in plain linalg on tensors.
struct Source {
  llvm::StringRef text;
  /// Stands for the text in messages.
  llvm::StringRef name;
};

enum class Output {
  /// What the precision passes decided, for people.
  Report,
  /// The same for programs.
  JsonReport,
  /// The train dialect with every rounding explicit.
  Legal,
  /// linalg and the ordered dialect, as the back ends take them.
  Linalg,
  /// The LLVM dialect, with the NVVM dialect for a GPU.
  LLVM,
  Ptx,
  /// The PTX, assembled by the `ptxas` on PATH.
  Cubin,
  /// A shared library for `runtime::loadLibrary`. It is cached on disk.
  Library,
};

/// The text or bytes of `output`. The executor plays no part.
Result<std::string> emit(Source source, const Options &options, Output output);

/// A program that runs `source` on the options' executor.
Result<std::unique_ptr<runtime::Program>> compile(Source source,
                                                  const Options &options);

} // namespace halfulp

#endif // HALFULP_COMPILER_COMPILER_H
