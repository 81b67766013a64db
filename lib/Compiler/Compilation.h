// One module on its way through the stages.

#ifndef HALFULP_LIB_COMPILER_COMPILATION_H
#define HALFULP_LIB_COMPILER_COMPILATION_H

#include "Dump.h"
#include "halfulp/Compiler/Compiler.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "mlir/Pass/PassManager.h"

namespace halfulp {

/// Owns a context and a module. Each step needs those above it to have run, and
/// dumps its result if the options ask for that.
class Compilation {
public:
  explicit Compilation(const Options &options);
  Compilation(const Compilation &) = delete;

  /// Parses and verifies, makes every rounding explicit, and takes the
  /// signature.
  MaybeError legalize(Source source);
  /// Adds those that the options ask for, to the signature too.
  MaybeError insertProbes();
  MaybeError lowerToLinalg();
  MaybeError lowerToLLVM();
  /// For a GPU: replaces the kernels by their PTX, and returns it.
  Result<std::string> lowerToPtx();
  /// A shared library of the host code and the signature.
  Result<std::string> buildLibrary();

  mlir::ModuleOp getModule() const { return *module; }
  Chip getChip() const { return chip; }
  const runtime::Signature &getSignature() const { return signature; }

private:
  MaybeError parse(Source source);
  MaybeError takeSignature();
  MaybeError run(llvm::function_ref<void(mlir::OpPassManager &)> build);
  void record(mlir::Diagnostic &diagnostic);
  /// The errors that have been reported, as one.
  Error takeErrors(HalfulpErrorKind kind = HalfulpErrorInvalidProgram);

  Options options;
  Dump dump;
  std::vector<std::string> errors;
  mlir::MLIRContext context;
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Chip chip = Chip::Cpu;
  runtime::Signature signature;
};

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_COMPILATION_H
