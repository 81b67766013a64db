// What both back ends ask of a kernel whose anchor is `ordered.quantize`.

#ifndef HALFULP_CODEGEN_COMMON_QUANTIZE_H
#define HALFULP_CODEGEN_COMMON_QUANTIZE_H

#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

/// On a kernel's i32 argument that adds to the `stream` of its
/// `ordered.quantize`. `--train-share-kernels` gives it.
inline constexpr llvm::StringLiteral kStreamAttribute = "halfulp.stream";

/// The argument that receives a result of the anchor. Each result has one,
/// which the back end writes itself.
mlir::Value getDestination(const KernelScope &scope, mlir::Value result);

/// The stream that `copy` draws from, as an i32.
mlir::Value getStream(KernelScope &scope,
                      const ordered::QuantizeOp::Copy &copy);

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_QUANTIZE_H
