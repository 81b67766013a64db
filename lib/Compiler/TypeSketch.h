// What can be told of types from their text, before MLIR has parsed it. What
// is in doubt has no sketch.

#ifndef HALFULP_LIB_COMPILER_TYPESKETCH_H
#define HALFULP_LIB_COMPILER_TYPESKETCH_H

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

#include <optional>

namespace halfulp {

struct TypeSketch {
  enum Kind { Float, Integer, Bool, Index, Complex, IntegerComplex, Other };

  bool isInteger() const { return kind == Integer || kind == Bool; }
  bool isReal() const { return kind == Float || isInteger(); }
  bool isComplex() const { return kind == Complex || kind == IntegerComplex; }

  /// Of the type, or of its elements if it is ranked.
  Kind kind;
  /// Whether it is a ranked tensor or memref.
  bool isRanked = false;
  /// The product of its static sizes.
  uint64_t count = 1;
};

using TypeAliases = llvm::StringMap<std::optional<TypeSketch>>;

/// Of the type that starts `text`.
std::optional<TypeSketch> sketchType(llvm::StringRef text,
                                     const TypeAliases &aliases);

/// Of a linalg op's `ins` and `outs`, where `text` follows the op's name.
std::optional<llvm::SmallVector<TypeSketch>>
sketchOperands(llvm::StringRef text, const TypeAliases &aliases);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_TYPESKETCH_H
