// Tensors as safetensors, as NumPy's .npy, and as text. An error's message
// continues a sentence that starts with the file's name.

#ifndef HALFULP_TOOLS_RUN_FORMATS_H
#define HALFULP_TOOLS_RUN_FORMATS_H

#include "halfulp/Runtime/Tensor.h"
#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/raw_ostream.h"

#include <map>

namespace halfulp::tools {

/// A tensor in a file, which is copied out only if it is needed.
struct StoredTensor {
  /// As the file spells it.
  std::string typeName;
  /// Absent if Halfulp has no such type.
  std::optional<HalfulpElementType> type;
  std::vector<int64_t> sizes;
  llvm::StringRef bytes;
  bool isColumnMajor = false;
  bool isBigEndian = false;

  /// Dense, row-major, in the host's byte order, and with Booleans of 0 or 1.
  Result<runtime::Tensor> load() const;
};

/// How each format spells an element type.
struct ElementTypeNames {
  HalfulpElementType type;
  llvm::StringLiteral safetensors;
  /// NumPy has no bf16 or f8; ml_dtypes saves those as `V`, plain bytes.
  llvm::StringLiteral npy;
};

inline constexpr ElementTypeNames kElementTypeNames[] = {
    {HalfulpBool, "BOOL", "b1"},
    {HalfulpU8, "U8", "u1"},
    {HalfulpI8, "I8", "i1"},
    {HalfulpI16, "I16", "i2"},
    {HalfulpI32, "I32", "i4"},
    {HalfulpI64, "I64", "i8"},
    {HalfulpF8E4M3FN, "F8_E4M3", "V1"},
    {HalfulpF8E5M2, "F8_E5M2", "f1"},
    {HalfulpBF16, "BF16", "V2"},
    {HalfulpF16, "F16", "f2"},
    {HalfulpF32, "F32", "f4"},
    {HalfulpF64, "F64", "f8"},
    {HalfulpF8E8M0FNU, "F8_E8M0", "V1"}};

const ElementTypeNames &getElementTypeNames(HalfulpElementType type);

std::optional<HalfulpElementType>
findElementType(llvm::StringLiteral ElementTypeNames::*format,
                llvm::StringRef name);

inline Error makeFormatError(const llvm::Twine &problem) {
  return {HalfulpErrorFile, problem.str()};
}

inline constexpr llvm::StringLiteral kNpyMagic = "\x93NUMPY";

Result<StoredTensor> parseNpy(llvm::StringRef file);

/// What stands before the tensor's bytes.
std::string makeNpyHeader(const runtime::Tensor &tensor);

Result<std::map<std::string, StoredTensor>>
parseSafetensors(llvm::StringRef file);

/// What stands before the tensors' bytes, which follow in this order.
Result<std::string>
makeSafetensorsHeader(llvm::ArrayRef<llvm::StringRef> names,
                      llvm::ArrayRef<const runtime::Tensor *> tensors);

/// A line for each row. Numbers have the fewest digits that give back their
/// bits as an f32, or an f64; every NaN is `nan` (N1).
void printElements(const runtime::Tensor &tensor, llvm::raw_ostream &stream);

} // namespace halfulp::tools

#endif // HALFULP_TOOLS_RUN_FORMATS_H
