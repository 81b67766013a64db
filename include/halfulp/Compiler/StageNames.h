// The stages, as `halfulp-compile --emit` spells them.

#ifndef HALFULP_COMPILER_STAGENAMES_H
#define HALFULP_COMPILER_STAGENAMES_H

#include "halfulp/Compiler/Compiler.h"

namespace halfulp {

inline constexpr std::pair<llvm::StringRef, Output> kStageNames[] = {
    {"legal", Output::Legal}, {"linalg", Output::Linalg},
    {"llvm", Output::LLVM},   {"ptx", Output::Ptx},
    {"cubin", Output::Cubin}, {"library", Output::Library}};

} // namespace halfulp

#endif // HALFULP_COMPILER_STAGENAMES_H
