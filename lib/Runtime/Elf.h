// Looks into a shared library without loading it.

#ifndef HALFULP_LIB_RUNTIME_ELF_H
#define HALFULP_LIB_RUNTIME_ELF_H

#include "halfulp/Runtime/Error.h"

#include <string_view>

namespace halfulp::runtime {

/// The encoded signature in `file`, if that is a whole Halfulp library for this
/// architecture. The loader would crash on a cut file. The error's message
/// continues a sentence that starts with the file's name.
Result<std::string_view> findSignatureSection(std::string_view file);

/// `signature` is what that found in `file`, and it has been decoded.
MaybeError verifyChecksum(std::string_view file, std::string_view signature);

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_ELF_H
