// The names under which a caller sees arguments and results.

#ifndef HALFULP_SUPPORT_NAMES_H
#define HALFULP_SUPPORT_NAMES_H

#include "mlir/IR/BuiltinAttributes.h"

namespace halfulp {

/// Names an argument or a result.
inline constexpr llvm::StringLiteral kNameAttribute = "halfulp.name";

/// On a backward function, the name of the function that saves for it.
inline constexpr llvm::StringLiteral kForwardAttribute = "halfulp.forward";

/// The attributes of an argument or a result that has only `name`.
inline mlir::DictionaryAttr getNameDictionary(mlir::Attribute name) {
  return mlir::DictionaryAttr::get(name.getContext(),
                                   mlir::NamedAttribute(kNameAttribute, name));
}

} // namespace halfulp

#endif // HALFULP_SUPPORT_NAMES_H
