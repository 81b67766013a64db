// What a program says about itself, and how a library stores that.

#ifndef HALFULP_RUNTIME_SIGNATURE_H
#define HALFULP_RUNTIME_SIGNATURE_H

#include "halfulp/Runtime/Error.h"

#include <string_view>
#include <vector>

namespace halfulp::runtime {

/// An argument or a result. `HalfulpValueInfo` describes the members.
struct ValueSignature {
  std::string name;
  HalfulpElementType elementType = HalfulpF32;
  bool isScalar = false;
  std::vector<int64_t> sizes;
  HalfulpSavedFrom savedFrom = HalfulpNotSaved;
  size_t savedIndex = 0;

  /// The type as MLIR writes it.
  std::string formatType() const;

  bool operator==(const ValueSignature &) const = default;
};

struct FunctionSignature {
  std::string name;
  std::vector<ValueSignature> arguments;
  std::vector<ValueSignature> results;

  bool operator==(const FunctionSignature &) const = default;
};

struct Signature {
  /// "cpu", or the name of a GPU.
  std::string target;
  /// The entries of `getHostFeatures` that the library's host code may use.
  std::vector<std::string> cpuFeatures;
  /// The public functions, in the module's order.
  std::vector<FunctionSignature> functions;

  bool operator==(const Signature &) const = default;
};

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

/// The optional instruction sets of this processor that Halfulp compiles for,
/// under LLVM's names.
std::vector<std::string> getHostFeatures();

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_SIGNATURE_H
