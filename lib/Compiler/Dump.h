// The files of `dump_dir`.

#ifndef HALFULP_LIB_COMPILER_DUMP_H
#define HALFULP_LIB_COMPILER_DUMP_H

#include "halfulp/Runtime/Error.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp {

/// The text of a module that has been verified.
std::string printModule(mlir::ModuleOp module, bool withLocations);

/// Writes into a folder, which it creates. With no folder it does nothing.
class Dump {
public:
  explicit Dump(std::string directory) : directory(std::move(directory)) {}

  MaybeError writeText(llvm::StringRef file, llvm::StringRef text) const;

  /// `name.mlir`, with locations.
  MaybeError writeModule(llvm::StringRef name, mlir::ModuleOp module) const;

  /// For each public function, a module that compiles on its own.
  MaybeError writeFunctions(mlir::ModuleOp module) const;

private:
  std::string directory;
};

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_DUMP_H
