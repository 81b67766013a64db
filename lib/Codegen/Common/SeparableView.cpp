#include "halfulp/Codegen/Common/SeparableView.h"

#include "LinearIndex.h"
#include "Locate.h"
#include "Reads.h"
#include "halfulp/Codegen/Common/Elements.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::codegen {

namespace {
/// Follows, towards memory, whether each coordinate depends on the matrix's
/// row, its column, or both. All views but a collapse are linear, so only that
/// can mix the two inseparably.
class Dependences {
public:
  explicit Dependences(int64_t rank) : dimensions(rank) {
    dimensions.end()[-2] = kRow;
    dimensions.back() = kColumn;
  }

  void follow(Operation *view) {
    SmallVector<unsigned> inSource(
        cast<ShapedType>(view->getOperand(0).getType()).getRank());
    TypeSwitch<Operation *>(view)
        .Case<linalg::GenericOp, tensor::CollapseShapeOp, tensor::ExpandShapeOp,
              tensor::ExtractSliceOp>([&](auto op) { follow(op, inSource); })
        .Default([&](Operation *) { inSource = dimensions; });
    dimensions = std::move(inSource);
  }

  bool divides = false, mixes = false;

private:
  static constexpr unsigned kRow = 1, kColumn = 2;

  void follow(linalg::GenericOp op, MutableArrayRef<unsigned> inSource) {
    for (auto [on, index] :
         llvm::zip_equal(inSource, op.getIndexingMapsArray()[0].getResults()))
      for (LinearIndex::Term term : LinearIndex::get(index).terms)
        on |= dimensions[term.loop];
  }

  void follow(tensor::ExtractSliceOp op, MutableArrayRef<unsigned> inSource) {
    ArrayRef<unsigned> kept = dimensions;
    llvm::SmallBitVector dropped = op.getDroppedDims();
    for (auto [dimension, on] : llvm::enumerate(inSource))
      on = dropped[dimension] ? 0 : kept.consume_front();
  }

  void follow(tensor::ExpandShapeOp op, MutableArrayRef<unsigned> inSource) {
    for (auto [on, group] : llvm::zip(inSource, op.getReassociationIndices()))
      for (int64_t dimension : group)
        on |= dimensions[dimension];
  }

  void follow(tensor::CollapseShapeOp op, MutableArrayRef<unsigned> inSource) {
    for (auto [on, group] :
         llvm::zip_equal(dimensions, op.getReassociationIndices())) {
      unsigned varying = 0;
      for (int64_t dimension : group) {
        inSource[dimension] = on;
        varying += op.getSrcType().getDimSize(dimension) != 1;
      }
      divides |= on && varying > 1;
      mixes |= on == (kRow | kColumn) && varying > 1;
    }
  }

  SmallVector<unsigned> dimensions;
};
} // namespace

std::optional<SeparableView> SeparableView::find(KernelScope &scope,
                                                 Value tensor) {
  Dependences dependences(cast<ShapedType>(tensor.getType()).getRank());
  Value source = tensor;
  for (; !scope.getBuffer(source);
       source = source.getDefiningOp()->getOperand(0)) {
    if (!isViewOrCast(source.getDefiningOp()))
      return std::nullopt;
    dependences.follow(source.getDefiningOp());
  }
  if (!dependences.divides || dependences.mixes)
    return std::nullopt;
  return SeparableView(scope, tensor, source);
}

Coordinate SeparableView::locate(ArrayRef<Coordinate> position) const {
  Position at(position);
  for (Value view = tensor; view != source;
       view = view.getDefiningOp()->getOperand(0))
    at = locateSource(*scope, view.getDefiningOp()->getOpOperand(0), at);
  return linearize(scope->getBuilder(), at, scope->getSizes(source));
}

Value SeparableView::convert(Value lanes) const {
  Elements elements(*scope, getWidth(lanes));
  elements.bind(source, lanes);
  return elements.read(tensor, Position(scope->getSizes(tensor).size()));
}

} // namespace halfulp::codegen
