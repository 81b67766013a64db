// Uses of the registered ops, for tests that walk them all.

#ifndef HALFULP_TEST_UNIT_TRANSFORMS_SAMPLES_H
#define HALFULP_TEST_UNIT_TRANSFORMS_SAMPLES_H

#include "Harness.h"

namespace halfulp::train::test {

using Module = mlir::OwningOpRef<mlir::ModuleOp>;

/// Calls `tryOut` on the uses of the op `name` in test/Dialect/Train and
/// test/Counting, a file at a time, until it can use one. Says whether it
/// could.
bool trySamples(llvm::StringRef name,
                llvm::function_ref<bool(mlir::Operation *)> tryOut);

/// A module whose function is a copy of `sample` on floating tensors of
/// `element`, or of its own types if that is null, and returns that op's
/// results.
Module isolate(mlir::Operation *sample, mlir::Type element,
               mlir::Type accumulator = {});

/// Makes an isolated op's function take its first result's gradient too, and
/// return only the gradients of the operands `wanted`.
Module askForGradients(Module module, llvm::ArrayRef<unsigned> wanted);

mlir::func::FuncOp getFunction(const Module &module);

/// Gives the function the types of its block's arguments and of its return.
void updateSignature(const Module &module);

/// Inputs that depend only on their types. Floating ones lie between 0 and 1.
Tensors drawArguments(const Module &module);

[[nodiscard]] bool legalize(const Module &module);

/// Runs a legal module. An error is a diagnostic, and gives nothing.
std::optional<Tensors> interpret(const Module &module,
                                 const Tensors &arguments);

/// Legalizes `module`, and interprets it on drawn arguments.
std::optional<Tensors> evaluate(const Module &module);

} // namespace halfulp::train::test

#endif // HALFULP_TEST_UNIT_TRANSFORMS_SAMPLES_H
