// The size of an element in memory.

#ifndef HALFULP_SUPPORT_BYTEWIDTH_H
#define HALFULP_SUPPORT_BYTEWIDTH_H

#include "mlir/IR/TypeUtilities.h"

namespace halfulp {

/// The bytes of a scalar of `type`, or of one of its elements. An i1 takes one,
/// and an index or a pointer eight.
inline int64_t getByteWidth(mlir::Type type) {
  mlir::Type element = mlir::getElementTypeOrSelf(type);
  if (!element.isIntOrFloat())
    return sizeof(int64_t);
  return llvm::divideCeil(element.getIntOrFloatBitWidth(), 8);
}

} // namespace halfulp

#endif // HALFULP_SUPPORT_BYTEWIDTH_H
