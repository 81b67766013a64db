// Evaluates the body of a linalg op at all points at once, but for its running
// results.

#include "../Bounds.h"
#include "Reductions.h"
#include "halfulp/Support/AffineMaps.h"
#include "mlir/Dialect/Affine/Utils.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace halfulp::conversion {

AffineMap mapToLoops(linalg::LinalgOp op, ArrayRef<int64_t> loops) {
  SmallVector<AffineExpr> counters(op.getNumLoops(),
                                   getAffineConstantExpr(0, op.getContext()));
  for (auto [dimension, loop] : llvm::enumerate(loops))
    counters[loop] = getAffineDimExpr(dimension, op.getContext());
  return AffineMap::get(loops.size(), 0, counters, op.getContext());
}

SmallVector<Scalar> getSubscripts(TensorBuilder &builder, Point &at,
                                  AffineMap map) {
  SmallVector<Value> counters = getValues(at.coordinates());
  return llvm::map_to_vector(map.getResults(), [&](AffineExpr subscript) {
    return Scalar(builder, affine::expandAffineExpr(builder, builder.getLoc(),
                                                    subscript, counters, {}));
  });
}

static Scalar readOperand(TensorBuilder &builder, Point &at,
                          linalg::LinalgOp op, OpOperand &operand,
                          AffineMap toLoops) {
  if (op.isScalar(&operand))
    return at.exact(operand.get());
  AffineMap map = op.getMatchingIndexingMap(&operand).compose(toLoops);
  if (llvm::all_of(map.getResults(), [&](AffineExpr subscript) {
        return getCoefficients(subscript, map.getNumDims()).has_value();
      }))
    return at.exact(operand.get(), map);

  // A back end takes only linear maps, so any other becomes a gather.
  Scalar element =
      builder.extract(operand.get(), getSubscripts(builder, at, map));
  checkBounds(element.getValue().getDefiningOp<tensor::ExtractOp>(), op);
  return element;
}

/// Emits all of the body that depends on no running result.
static IRMapping evaluateBody(TensorBuilder &builder, Point &at,
                              Reduction &reduction, AffineMap toLoops) {
  linalg::LinalgOp op = reduction.op;
  IRMapping values;
  for (OpOperand *operand : op.getOpOperandsMatchingBBargs())
    if (Value element = op.getMatchingBlockArgument(operand);
        !element.use_empty() && !reduction.partial.contains(element))
      values.map(element,
                 readOperand(builder, at, op, *operand, toLoops).getValue());

  auto isPartial = [&](Value value) {
    return reduction.partial.contains(value);
  };
  for (Operation &step : op.getBlock()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      values.map(index.getResult(),
                 getSubscripts(builder, at, toLoops.getSubMap(index.getDim()))
                     .front()
                     .getValue());
    else if (llvm::none_of(step.getOperands(), isPartial) &&
             llvm::none_of(step.getResults(), isPartial))
      builder.clone(step, values);
  }
  return values;
}

/// All that the running result takes at one point, as one term.
static Scalar collectTerm(TensorBuilder &builder, Reduction &reduction,
                          const IRMapping &values, unsigned factor) {
  Type element = reduction.getElementType();
  Scalar nothing =
      reduction.skipsNan()
          ? makeConstant(builder, element, std::nan(""))
          : makeConstant(builder, ordered::getIdentity(reduction.getCombiner(),
                                                       element));
  DenseMap<Value, Value> taken = {{reduction.getRunning(), nothing.getValue()}};
  auto lookup = [&](Value value) {
    return Scalar(builder,
                  taken.lookup_or(value, values.lookupOrDefault(value)));
  };
  auto collect = [&](Operation &step) {
    SmallVector<Scalar> operands =
        llvm::map_to_vector(step.getOperands(), lookup);
    if (isa<arith::SelectOp>(step))
      return select(operands[0], operands[1], operands[2]);
    if (isa<math::FmaOp>(step))
      return operands[factor];
    unsigned side = taken.contains(step.getOperand(0)) ? 0 : 1;
    Scalar term = isa<arith::SubFOp, arith::SubIOp>(step) ? -operands[1]
                                                          : operands[!side];
    return step.getOperand(side) == reduction.getRunning()
               ? term
               : reduction.take(operands[side], term);
  };
  for (Operation &step : reduction.op.getBlock()->without_terminator())
    if (step.getNumResults() &&
        reduction.continuing.contains(step.getResult(0))) {
      Value term = collect(step).getValue();
      taken[step.getResult(0)] = term;
    }
  return lookup(reduction.getNext());
}

/// The input that holds the terms just as `loops` want them, or null.
static Value findTerms(Reduction &reduction, ArrayRef<int64_t> loops) {
  linalg::LinalgOp op = reduction.op;
  Operation &step = op.getBlock()->front();
  if (!llvm::hasNItems(*op.getBlock(), 2) || reduction.step == Step::None ||
      isa<arith::SubFOp, arith::SubIOp, math::FmaOp>(step))
    return {};
  for (OpOperand *input : op.getDpsInputOperands())
    if (AffineMap map = op.getMatchingIndexingMap(input);
        op.payloadUsesValueFromOperand(input) && !op.isScalar(input) &&
        llvm::is_contained(step.getOperands(),
                           op.getMatchingBlockArgument(input)) &&
        map.isPermutation() && ArrayRef(getLoops(map)) == loops)
      return input->get();
  return {};
}

Value buildTerms(TensorBuilder &builder, Reduction &reduction,
                 ArrayRef<Extent> extents, ArrayRef<int64_t> loops,
                 unsigned factor) {
  if (Value terms = findTerms(reduction, loops))
    return terms;
  return builder.generate(
      getExtents(extents, loops), reduction.getElementType(), [&](Point &at) {
        IRMapping values = evaluateBody(builder, at, reduction,
                                        mapToLoops(reduction.op, loops));
        if (reduction.step == Step::None)
          return Scalar(builder, values.lookupOrDefault(reduction.getNext()));
        return collectTerm(builder, reduction, values, factor);
      });
}

} // namespace halfulp::conversion
