// Builds one linalg.generic whose points are the iterations of a nest of loops.

#ifndef HALFULP_LIB_CONVERSION_LOOPSTOLINALG_POINTBUILDER_H
#define HALFULP_LIB_CONVERSION_LOOPSTOLINALG_POINTBUILDER_H

#include "Nest.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

namespace halfulp::conversion {

/// An `index` in the generic's body.
struct Index {
  mlir::Value value;
  /// The same in terms of the generic's loops, or null if it is not affine.
  mlir::AffineExpr formula;

  bool operator==(const Index &other) const {
    return formula ? formula == other.formula : value == other.value;
  }
};
using Place = llvm::SmallVector<Index>;

class PointBuilder : public mlir::ImplicitLocOpBuilder {
public:
  /// Starts with the loops and the conditions around `op`.
  PointBuilder(Nest &nest, mlir::Operation *op);

  // Each of these adds loops to the generic.
  void enter(mlir::scf::ForOp loop);
  Place enter(mlir::linalg::LinalgOp op);
  Place addLoopsOver(mlir::Value tensor);
  llvm::ArrayRef<mlir::OpFoldResult> getLengths() const { return lengths; }

  /// From here on a point counts only if `condition` is `wanted`.
  void require(mlir::Value condition, bool wanted);
  /// Says that the generic's destination has the element at `place` of `state`.
  void bindDestination(mlir::Value state, const Place &place);
  /// The generic that puts `element` into `destination`, at `place` after the
  /// counters of the loops that the builder started with.
  mlir::Value finish(mlir::Value element, Place place, mlir::Value destination);

  /// A scalar of the nest, at this point.
  mlir::Value evaluate(mlir::Value scalar) { return getElement(scalar, {}); }
  mlir::Value getElement(mlir::Value tensor, const Place &place);
  /// Where `map` leads from `place`.
  Place apply(mlir::AffineMap map, const Place &place);
  /// Where the element at `place` of a part is in the whole.
  Place locate(mlir::tensor::InsertOp insert, const Place &place);
  template <typename SliceOp>
  Place locate(SliceOp slice, const Place &place) {
    return locateSlice(slice, slice.getDroppedDims(), place);
  }

private:
  /// The part of a destination that the points reach, and their map into it. A
  /// loop that is a subscript by itself must be as long as that dimension.
  struct Slice {
    llvm::SmallVector<mlir::OpFoldResult> offsets, sizes, strides;
    mlir::AffineMap map;
  };

  Index addLoop(mlir::OpFoldResult length, mlir::Location location);
  Slice findSlice(const Place &place, llvm::ArrayRef<mlir::OpFoldResult> whole);
  mlir::Value createGeneric(mlir::Value destination, mlir::AffineMap map);

  Index getIndex(mlir::OpFoldResult index);
  Place getPlace(mlir::ValueRange indices);
  /// `formula`, whose dimensions and then symbols are `operands`.
  Index combine(mlir::AffineExpr formula, llvm::ArrayRef<Index> operands,
                unsigned symbols = 0);
  Place locateSlice(mlir::OffsetSizeAndStrideOpInterface slice,
                    const llvm::SmallBitVector &dropped,
                    llvm::ArrayRef<Index> place);
  Place locateSource(mlir::tensor::CollapseShapeOp op, const Place &place);
  Place locateSource(mlir::tensor::ExpandShapeOp op, const Place &place);

  mlir::Value compute(mlir::Value value, const Place &place);
  mlir::Value computeArgument(mlir::BlockArgument argument);
  mlir::Value computeLinalg(mlir::OpResult result, const Place &place);
  mlir::Value computeBranches(mlir::OpResult result, const Place &place);
  mlir::Value computeArithmetic(mlir::OpResult result, const Place &place);
  mlir::Value readRaised(mlir::OpResult result, const Place &place);
  mlir::Value readStart(mlir::Value state, const Place &place);
  mlir::Value read(mlir::Value tensor, const Place &place);
  mlir::Value getDestination(mlir::Type element);
  mlir::Value refuse(mlir::Value value, const llvm::Twine &reason);

  Nest &nest;
  mlir::Region body;
  /// Each loop's counter and length, and whether that is only a bound.
  Place loops;
  llvm::SmallVector<mlir::OpFoldResult> lengths;
  llvm::SmallVector<bool> isRagged;
  size_t outerLoops = 0;
  /// Whether an inner result took an element for one that no point has changed.
  bool mustVisitOnce = false;
  /// The condition under which a point counts, or null.
  mlir::Value guard;
  /// The counters of the nest's loops and linalg ops that the point is in.
  llvm::DenseMap<mlir::Operation *, Place> counters;
  llvm::DenseMap<mlir::Value, Place> bound;
  llvm::DenseMap<mlir::Value,
                 llvm::SmallVector<std::pair<Place, mlir::Value>, 1>>
      known;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_LOOPSTOLINALG_POINTBUILDER_H
