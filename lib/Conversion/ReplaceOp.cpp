// Upstream's reifyResultShapes goes one op back at a time, through tensor.dim
// and affine.apply, and needs the greedy driver to finish (N4).

#include "ReplaceOp.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::conversion {

static Extent traceSize(TensorBuilder &builder, Value tensor,
                        int64_t dimension) {
  auto type = cast<RankedTensorType>(tensor.getType());
  if (!type.isDynamicDim(dimension))
    return type.getDimSize(dimension);
  auto result = dyn_cast<OpResult>(tensor);
  if (!result)
    return builder.shapeOf(tensor)[dimension];

  auto trace = [&](Value source) {
    return traceSize(builder, source, dimension);
  };
  auto pick = [&](ArrayRef<int64_t> constants, ValueRange values) {
    return builder.mix(constants, values)[dimension];
  };
  return TypeSwitch<Operation *, Extent>(result.getOwner())
      .Case([&](DestinationStyleOpInterface op) {
        return trace(op.getTiedOpOperand(result)->get());
      })
      .Case([&](tensor::CastOp op) {
        return isa<RankedTensorType>(op.getSource().getType())
                   ? trace(op.getSource())
                   : builder.shapeOf(tensor)[dimension];
      })
      .Case([&](tensor::ExpandShapeOp op) {
        return pick(op.getStaticOutputShape(), op.getOutputShape());
      })
      .Case([&](tensor::CollapseShapeOp op) {
        Shape merged;
        for (int64_t source :
             ReassociationIndices(op.getReassociationIndices()[dimension]))
          merged.push_back(traceSize(builder, op.getSrc(), source));
        return builder.product(merged);
      })
      .Case([&](tensor::ExtractSliceOp op) {
        Dimensions dropped;
        llvm::SmallBitVector isDropped = op.getDroppedDims();
        llvm::append_range(dropped, isDropped.set_bits());
        return dropDimensions(builder.mix(op.getStaticSizes(), op.getSizes()),
                              dropped)[dimension];
      })
      .Case([&](tensor::PadOp op) {
        Extent size = builder.add(trace(op.getSource()),
                                  pick(op.getStaticLow(), op.getLow()));
        return builder.add(size, pick(op.getStaticHigh(), op.getHigh()));
      })
      .Case([&](tensor::ConcatOp op) {
        Extent size = trace(op.getInputs().front());
        if (static_cast<int64_t>(op.getDim()) == dimension)
          for (Value input : op.getInputs().drop_front())
            size = builder.add(size, trace(input));
        return size;
      })
      .Default([&](Operation *) { return builder.shapeOf(tensor)[dimension]; });
}

void replaceOp(Operation *op, function_ref<Values(TensorBuilder &)> build) {
  ShapeResolver shapes(op->getContext(), ShapeResolver::Checks::Omit);
  TensorBuilder builder(op, shapes);
  for (Value operand : op->getOperands())
    if (auto type = dyn_cast<RankedTensorType>(operand.getType()))
      shapes.record(operand,
                    llvm::map_to_vector<4>(getDimensions(0, type.getRank()),
                                           [&](int64_t dimension) {
                                             return traceSize(builder, operand,
                                                              dimension);
                                           }));

  for (auto [result, tensor] :
       llvm::zip_equal(op->getResults(), build(builder)))
    result.replaceAllUsesWith(builder.castTo(tensor, result.getType()));
  op->erase();
}

} // namespace halfulp::conversion
