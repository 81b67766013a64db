// How one op reads another's result, as far as fusion cares.

#ifndef HALFULP_LIB_CODEGEN_COMMON_READS_H
#define HALFULP_LIB_CODEGEN_COMMON_READS_H

#include "mlir/IR/Operation.h"
#include "llvm/ADT/MapVector.h"

namespace halfulp::codegen {

/// How a loop over rows and columns reads a tensor.
struct Read {
  enum Kind {
    /// At the loop's own row and column.
    Element,
    /// At the row-major offset that is the loop's row.
    Row,
    Other,
  };
  Kind kind = Element;
  /// Whether some element is read more than once.
  bool repeated = false;

  /// This read and `other`, by the same loop.
  Read join(Read other) const;
};

/// The op in a function's body that makes `use`, perhaps within its region.
mlir::Operation *getReader(mlir::OpOperand &use);

/// Whether `reshape` leaves the columns a dimension of their own.
bool keepsColumns(mlir::Operation *reshape);

/// How `use` is read when its reader's result is read as `outer`. An `ordered`
/// op has loops of its own, and ignores `outer`.
Read readThrough(mlir::OpOperand &use, Read outer);

/// How each tensor is read by a loop that evaluates `tensors` at its own
/// position, and follows their ops back as far as `isLeaf`.
llvm::MapVector<mlir::Value, Read>
traceReads(llvm::ArrayRef<mlir::Value> tensors,
           llvm::function_ref<bool(mlir::Value)> isLeaf);

/// Whether `op` reads each tensor at its result's row-major offset, or at the
/// only element.
bool ignoresShapes(mlir::Operation *op);

/// Whether `op` only picks elements of its operand, and at most converts them.
bool isViewOrCast(mlir::Operation *op);

/// Whether evaluating `op` again costs no more than loading its result.
bool isFreeToRepeat(mlir::Operation *op);

/// Whether `op` only converts to a type of fewer bytes.
bool isNarrowing(mlir::Operation *op);

/// Whether a vector of `op`'s result can span rows of its operand. Then the
/// operand has to be in memory, where those are adjacent. Windows are exempt:
/// in memory they would be many times their source.
bool crossesRows(mlir::Operation *op);

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_READS_H
