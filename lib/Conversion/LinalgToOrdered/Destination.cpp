#include "../Lookup.h"
#include "Reductions.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::conversion {

static bool startsFromIdentity(Reduction &reduction) {
  Value init = reduction.init->get();
  if (auto fill = init.getDefiningOp<linalg::FillOp>())
    init = fill.getInputs().front();
  Attribute start;
  if (reduction.skipsNan() || !matchPattern(init, m_Constant(&start)))
    return false;
  if (auto splat = dyn_cast<SplatElementsAttr>(start))
    start = splat.getSplatValue<Attribute>();
  return start == ordered::getIdentity(reduction.getCombiner(),
                                       reduction.getElementType());
}

/// Combines the elements of `combined` into those of the destination that the
/// op's map names, in row-major order.
static Value scatterByMap(TensorBuilder &builder, Reduction &reduction,
                          const Combined &combined) {
  Value init = reduction.init->get();
  Shape from = builder.shapeOf(combined.tensor), to = builder.shapeOf(init);
  Value places = builder.generate(from, builder.getI64Type(), [&](Point &at) {
    SmallVector<Scalar> subscripts =
        getSubscripts(builder, at,
                      reduction.op.getMatchingIndexingMap(reduction.init)
                          .compose(mapToLoops(reduction.op, combined.loops)));
    for (auto [subscript, size] : llvm::zip_equal(subscripts, to))
      require(builder, (subscript >= 0.0) & (subscript < builder.size(size)),
              "has an index out of range");
    return linearize(builder, subscripts, to).to(builder.getI64Type());
  });
  places = builder.flatten(places, 0, from.size());

  Type element = reduction.getElementType();
  Type working = element.isInteger() ? Type(builder.getI64Type())
                 : element.isF64()   ? element
                                     : builder.getF32Type();
  auto asColumn = [&](Value tensor) {
    return builder.reshape(builder.convert(tensor, working),
                           {builder.product(builder.shapeOf(tensor)), 1});
  };
  Value updates = asColumn(combined.tensor), start = asColumn(init);
  Value result = scatter(builder, reduction.getCombiner(), places, updates,
                         builder.shapeOf(start).front(), start);
  return builder.convert(builder.reshape(result, to), element);
}

Value joinDestination(TensorBuilder &builder, Reduction &reduction,
                      const Combined &combined) {
  linalg::LinalgOp op = reduction.op;
  std::optional<Dimensions> covering = getCoveringLoops(op, *reduction.init);
  if (!covering)
    return scatterByMap(builder, reduction, combined);

  Value init = reduction.init->get();
  Value result = builder.transpose(combined.tensor,
                                   getPositions(combined.loops, *covering));
  if (!op.getMatchingIndexingMap(reduction.init).isProjectedPermutation())
    result = builder.reshape(result, builder.shapeOf(init));
  if (reduction.step == Step::None || startsFromIdentity(reduction))
    return result;
  return builder.generate(
      builder.shapeOf(result), reduction.getElementType(),
      [&](Point &at) { return reduction.take(at(init), at(result)); });
}

} // namespace halfulp::conversion
