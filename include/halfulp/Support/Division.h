// The integer ops that must not be given a zero.

#ifndef HALFULP_SUPPORT_DIVISION_H
#define HALFULP_SUPPORT_DIVISION_H

#include "mlir/Dialect/Arith/IR/Arith.h"

namespace halfulp {

/// Whether `op` divides integers by its second operand.
inline bool isIntegerDivision(mlir::Operation *op) {
  using namespace mlir::arith;
  return llvm::isa<CeilDivSIOp, CeilDivUIOp, DivSIOp, DivUIOp, FloorDivSIOp,
                   RemSIOp, RemUIOp>(op);
}

} // namespace halfulp

#endif // HALFULP_SUPPORT_DIVISION_H
