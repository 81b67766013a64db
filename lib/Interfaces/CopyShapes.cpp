#include "halfulp/Interfaces/CopyShapes.h"

#include "mlir/IR/TypeUtilities.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;

namespace halfulp {

FailureOr<Matrices> Matrices::of(ShapeContext &shapes, Value tensor,
                                 Value groupSizes) {
  Shape shape = shapes.shapeOf(tensor);
  if (shape.size() != 2 && (shape.size() != 3 || groupSizes))
    return shapes.reject(groupSizes ? "needs one matrix to cut into groups"
                                    : "needs a matrix, or a batch of rank 3");
  Matrices matrices = {Shape(ArrayRef(shape).drop_back(2)), shape.end()[-2],
                       shape.back(), std::nullopt};
  if (groupSizes)
    matrices.groups = shapes.shapeOf(groupSizes)[0];
  return matrices;
}

/// `runs` is the number of runs of terms, each of which is padded.
static SmallVector<Shape, 3> getCopy(ShapeContext &shapes,
                                     const Matrices &matrices,
                                     const Quantizer &quantizer, Extent lines,
                                     Extent terms, Extent runs) {
  int64_t multiple = quantizer.getTermMultiple();
  Extent blocks = shapes.divide(
      shapes.add(terms, shapes.multiply(runs, multiple - 1)), multiple);
  SmallVector<Shape, 3> parts = {matrices.batch};
  parts.back().append(
      {lines, shapes.multiply(blocks, multiple / quantizer.getTermsPerByte())});
  if (quantizer.hasBlockScales()) {
    if (int64_t block = quantizer.blockLines; block > 1)
      lines = shapes.divide(shapes.add(lines, block - 1), block);
    parts.emplace_back(matrices.batch).append({lines, blocks});
  }
  if (quantizer.hasTensorScale())
    parts.push_back(matrices.getEach());
  return parts;
}

SmallVector<Shape, 3> Matrices::getRowCopy(ShapeContext &shapes,
                                           const Quantizer &quantizer) const {
  return getCopy(shapes, *this, quantizer, rows, columns, 1);
}

SmallVector<Shape, 3>
Matrices::getColumnCopy(ShapeContext &shapes,
                        const Quantizer &quantizer) const {
  return getCopy(shapes, *this, quantizer, columns, rows, groups.value_or(1));
}

LogicalResult checkPartTypes(ShapeContext &shapes, ValueRange values,
                             ArrayRef<Type> elements, StringRef what) {
  auto getElement = [](Value value) { return getElementTypeOrSelf(value); };
  if (llvm::equal(llvm::map_range(values, getElement), elements))
    return success();
  auto names = llvm::map_to_vector(elements,
                                   [](Type type) { return debugString(type); });
  return shapes.reject("needs tensors of (" + llvm::join(names, ", ") +
                       ") as its " + what);
}

LogicalResult checkCopies(ShapeContext &shapes, const Matrices &matrices,
                          std::optional<Quantizer> rows,
                          std::optional<Quantizer> columns, bool hasSeed) {
  if (rows && rows->hadamard)
    return shapes.reject("has a Hadamard transform only for its column copy");
  bool draws = false;
  for (const std::optional<Quantizer> &copy : {rows, columns}) {
    draws |= copy && copy->stochastic;
    if (copy && copy->blockLines > 1 && (matrices.groups || copy->hadamard))
      return shapes.reject(
          "has square blocks only without groups and a Hadamard transform");
  }
  if (draws != hasSeed)
    return shapes.reject("takes a seed if, and only if, it rounds "
                         "stochastically");
  return success();
}

} // namespace halfulp
