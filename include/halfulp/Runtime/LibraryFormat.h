// How a library stores its signature, and the checksum by which the runtime
// refuses a damaged one.

#ifndef HALFULP_RUNTIME_LIBRARYFORMAT_H
#define HALFULP_RUNTIME_LIBRARYFORMAT_H

#include "halfulp/Runtime/Signature.h"

#include <string_view>

namespace halfulp::runtime {

/// Changes whenever the bytes of `encodeSignature` change their meaning.
inline constexpr int64_t kSignatureVersion = 1;

/// The ELF section that holds a library's encoded signature. It is a section,
/// not a symbol, so that a library can be refused before it is loaded.
inline constexpr std::string_view kSignatureSection = ".halfulp";

/// Where that section has the library's checksum, of eight bytes.
inline constexpr size_t kChecksumOffset = 16;

/// The signature behind `kSignatureVersion`, `abi::kVersion` and room for that.
std::string encodeSignature(const Signature &signature);

/// The error's message continues a sentence that starts with a file's name.
Result<Signature> decodeSignature(std::string_view bytes);

/// Writes the checksum into a library that has just been linked.
[[nodiscard]] MaybeError storeChecksum(std::string &library);

/// The optional instruction sets of this processor that Halfulp compiles for,
/// under LLVM's names.
std::vector<std::string> getHostFeatures();

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_LIBRARYFORMAT_H
