// The signatures of a module's public functions.

#ifndef HALFULP_LIB_COMPILER_REFLECTION_H
#define HALFULP_LIB_COMPILER_REFLECTION_H

#include "halfulp/Runtime/Signature.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp {

/// Reports an error if there is no public function, or if one takes or returns
/// something that a caller cannot pass.
mlir::FailureOr<std::vector<runtime::FunctionSignature>>
reflectFunctions(mlir::ModuleOp module);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_REFLECTION_H
