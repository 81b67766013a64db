// Evaluates a kernel's tensors at a position.

#ifndef HALFULP_CODEGEN_COMMON_ELEMENTS_H
#define HALFULP_CODEGEN_COMMON_ELEMENTS_H

#include "halfulp/Codegen/Common/Coordinate.h"
#include "halfulp/Codegen/Common/KernelScope.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace halfulp::codegen {

/// Emits the elements of any tensor in a kernel for one vector of lanes, by
/// following the ops that define it back to memory. This is what fuses: a back
/// end writes the loops of an anchor, and reads operands and writes outputs
/// through this class, whatever stands between them and the buffers.
///
/// It reuses what it has emitted, so make one for each loop body.
class Elements {
public:
  /// Lanes outside `mask` touch no memory and hold any value. Lane 0 of each
  /// position must be within its tensor.
  Elements(KernelScope &scope, int64_t width, mlir::Value mask = {})
      : scope(scope), builder(scope.getBuilder()), width(width), mask(mask) {}

  /// One that only finds its accesses. It touches no memory, follows no lookup,
  /// and gives zeros.
  static Elements rehearse(KernelScope &scope, int64_t width) {
    Elements elements(scope, width);
    elements.rehearses = true;
    return elements;
  }

  /// The lanes of `tensor` at `position`.
  mlir::Value read(mlir::Value tensor, llvm::ArrayRef<Coordinate> position);
  /// The lanes of `tensor` in `row`, from `column` on.
  mlir::Value read(mlir::Value tensor, Integer row, Integer column);
  /// The position of those lanes.
  Position locate(mlir::Value tensor, Integer row, Integer column);
  /// The position in an anchor's `result` of one in `getFollowed(result)`.
  Position unpermute(mlir::Value result, llvm::ArrayRef<Coordinate> position);
  /// The address of the lanes of `tensor` at `position`, if they stand in
  /// memory as they are, one after another. Otherwise null.
  mlir::Value getAddress(mlir::Value tensor,
                         llvm::ArrayRef<Coordinate> position);

  /// Gives the lanes of a tensor, such as the result of an `ordered` op, for
  /// wherever it is read.
  void bind(mlir::Value result, mlir::Value lanes) { bound[result] = lanes; }

  /// Computes and stores `output` in `row`, from `column` on.
  void write(const Kernel::Output &output, Integer row, Integer column);
  /// Given `lanes` of the anchor's `result` in `row` from `column` on, computes
  /// and stores each output that follows it.
  void finish(mlir::Value result, mlir::Value lanes, Integer row,
              Integer column);
  /// The same at a position whose lanes run along the columns of `result`, and
  /// within one row of `getFollowed(result)`. Only this one takes a result that
  /// is permuted.
  void finish(mlir::Value result, mlir::Value lanes,
              llvm::ArrayRef<Coordinate> position);
  /// With one lane: computes and stores a row kernel's outputs in `kPerRow`.
  void finishRow(Integer row);

  /// A load or a store.
  struct Access {
    mlir::Value tensor;
    Coordinate offset;
  };
  /// Those that were emitted so far.
  llvm::ArrayRef<Access> getAccesses() const { return accesses; }

private:
  /// Which lanes may touch memory. Either condition may be null.
  struct Guard {
    mlir::Value lanes;
    /// False if no lane may, when even a uniform coordinate can be wild.
    mlir::Value any;
    bool operator==(const Guard &) const = default;
  };
  struct Evaluated {
    Position position;
    Guard guard;
    mlir::Value lanes;
  };
  struct Located {
    Integer row;
    llvm::SmallVector<Integer, 4> sizes;
    Position position;
  };
  using PositionRef = llvm::ArrayRef<Coordinate>;

  /// These give a scalar where all lanes are equal.
  mlir::Value evaluate(mlir::Value tensor, PositionRef position, Guard guard);
  mlir::Value compute(mlir::Value tensor, PositionRef position, Guard guard);
  mlir::Value load(mlir::Value tensor, PositionRef position, Guard guard);
  mlir::Value compute(mlir::linalg::GenericOp op, PositionRef position,
                      Guard guard);
  mlir::Value compute(mlir::tensor::PadOp op, PositionRef position,
                      Guard guard);
  mlir::Value compute(mlir::tensor::ConcatOp op, PositionRef position,
                      Guard guard);

  Integer enterRow(mlir::Value tensor, PositionRef position);
  Position locateRow(Integer row, llvm::ArrayRef<Integer> sizes);
  mlir::Value enter(Coordinate &coordinate, Integer start, Integer size,
                    Guard &guard);
  void narrow(Guard &guard, mlir::Value condition);
  void check(mlir::Operation *assertion, mlir::Value condition, Guard guard);

  KernelScope &scope;
  KernelBuilder &builder;
  int64_t width;
  mlir::Value mask;
  bool rehearses = false;
  llvm::DenseMap<mlir::Value, mlir::Value> bound;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<Evaluated, 1>> evaluated;
  llvm::SmallVector<Located, 0> located;
  llvm::SmallVector<Access, 0> accesses;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_ELEMENTS_H
