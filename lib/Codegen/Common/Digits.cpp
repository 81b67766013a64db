#include "halfulp/Codegen/Common/Digits.h"

#include "Locate.h"
#include "Placement.h"
#include "Views.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

bool hasDigits(Value factor) {
  return factor.getDefiningOp()->hasAttr(kDigitsAttribute);
}

/// Where `position` of `view` lies in its buffer.
static Integer getOffset(KernelScope &scope, Value view, Position position) {
  while (!scope.getBuffer(view)) {
    OpOperand *source = getViewSource(view.getDefiningOp());
    position = locateSource(scope, *source, position);
    view = source->get();
  }
  return linearize(scope.getBuilder(), position, scope.getSizes(view))
      .getBase();
}

/// The dimensions of the operand of `view` that make up `dimension`. None
/// unless it is made of whole ones.
static SmallVector<int64_t> findParts(Operation *view, unsigned dimension) {
  if (isa<tensor::CastOp>(view))
    return {dimension};
  if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(view))
    return llvm::to_vector(collapse.getReassociationIndices()[dimension]);
  if (auto generic = dyn_cast<linalg::GenericOp>(view))
    if (std::optional<unsigned> part =
            generic.getIndexingMapsArray()[0].getResultPosition(
                getAffineDimExpr(dimension, view->getContext())))
      return {*part};
  return {};
}

SmallVector<Digit> getDigits(KernelScope &scope, Value factor,
                             unsigned dimension) {
  SmallVector<Integer> sizes = scope.getSizes(factor);
  if (sizes[dimension].isSameAs(1))
    return {};
  SmallVector<Digit> digits;
  if (Operation *view = factor.getDefiningOp(); !scope.getBuffer(factor)) {
    SmallVector<int64_t> parts = findParts(view, dimension);
    for (int64_t part : llvm::reverse(parts))
      digits.append(getDigits(scope, view->getOperand(0), part));
  }
  if (!digits.empty())
    return digits;
  Position corner(sizes.size()), next = corner;
  next[dimension] = 1;
  Integer start = getOffset(scope, factor, corner);
  return {{sizes[dimension], getOffset(scope, factor, next) - start}};
}

} // namespace halfulp::codegen
