// Which file holds which argument, and which result.

#ifndef HALFULP_TOOLS_RUN_TENSORFILES_H
#define HALFULP_TOOLS_RUN_TENSORFILES_H

#include "halfulp/Runtime/Signature.h"
#include "halfulp/Runtime/Tensor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace halfulp::tools {

/// Appends `list` to `paths`: `a.npy,b.npy` is two files, but `a,b.npy` is one.
void appendPaths(llvm::StringRef list, std::vector<std::string> &paths);

/// A safetensors file gives arguments by name, and may hold more. A .npy file
/// gives the argument that it is named after, else the first that is left.
Result<std::vector<runtime::Tensor>>
readArguments(const runtime::FunctionSignature &function,
              llvm::ArrayRef<std::string> paths);

/// `paths` must be one safetensors file, or a .npy file for each result.
MaybeError checkResultPaths(const runtime::FunctionSignature &function,
                            llvm::ArrayRef<std::string> paths);

/// No file changes unless all could be written. With none, prints the results.
MaybeError writeResults(const runtime::FunctionSignature &function,
                        llvm::ArrayRef<runtime::Tensor> results,
                        llvm::ArrayRef<std::string> paths);

} // namespace halfulp::tools

#endif // HALFULP_TOOLS_RUN_TENSORFILES_H
