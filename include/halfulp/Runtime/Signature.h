// What a program says about itself.

#ifndef HALFULP_RUNTIME_SIGNATURE_H
#define HALFULP_RUNTIME_SIGNATURE_H

#include "halfulp/Runtime/Error.h"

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
  /// The optional instruction sets that its host code may use, as LLVM names
  /// them.
  std::vector<std::string> cpuFeatures;
  /// The public functions, in the module's order.
  std::vector<FunctionSignature> functions;

  bool operator==(const Signature &) const = default;
};

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_SIGNATURE_H
