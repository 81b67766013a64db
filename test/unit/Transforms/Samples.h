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
/// `element`, and returns that op's results.
Module isolate(mlir::Operation *sample, mlir::Type element,
               mlir::Type accumulator);

mlir::func::FuncOp getFunction(const Module &module);

/// Gives the function the types of its block's arguments and of its return.
void updateSignature(const Module &module);

/// Legalizes `module`, and interprets it on inputs that depend only on their
/// types. Gives nothing after an error.
std::optional<Tensors> evaluate(const Module &module);

} // namespace halfulp::train::test

#endif // HALFULP_TEST_UNIT_TRANSFORMS_SAMPLES_H
