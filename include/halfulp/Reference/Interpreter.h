// The reference interpreter: the oracle that compiled code matches bit for bit
// (N11).

#ifndef HALFULP_REFERENCE_INTERPRETER_H
#define HALFULP_REFERENCE_INTERPRETER_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Error.h"

#include <cstddef>
#include <vector>

namespace halfulp::reference {

/// A value on the host. A scalar has no sizes.
struct Tensor {
  mlir::Type elementType;
  llvm::SmallVector<int64_t> sizes;
  /// Dense and row-major, with one byte for an i1 and eight for an index.
  std::vector<std::byte> bytes;
};

/// Runs `function`, which is verified and in legal form, by the rules of its
/// module's target. It changes no IR, so threads may run one function at once
/// if its context is multithreaded.
///
/// Arguments that do not fit and failed checks (N13) are errors, whose messages
/// start with the `file:line: ` of the op at fault.
llvm::Expected<std::vector<Tensor>> interpret(mlir::func::FuncOp function,
                                              llvm::ArrayRef<Tensor> arguments);

} // namespace halfulp::reference

#endif // HALFULP_REFERENCE_INTERPRETER_H
