// Shape rules for the upstream ops that the back ends take. Upstream can reify
// these ops' sizes, but does not say what they require of their operands'.

#include "LinearIndex.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Interfaces/ShapeRule.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace halfulp;

/// Requires that `index` lies within `extent` at each point of `loops`.
static void requireWithin(const codegen::LinearIndex &index,
                          ArrayRef<Extent> loops, Extent extent,
                          ShapeContext &shapes) {
  Extent least = index.constant, greatest = index.constant;
  for (auto [loop, scale] : index.terms) {
    Extent &end = scale < 0 ? least : greatest;
    end = shapes.add(end, shapes.multiply(shapes.add(loops[loop], -1), scale));
  }
  shapes.requireAtMost(0, least, "indices that are not negative");
  shapes.requireAtMost(shapes.add(greatest, 1), extent,
                       "indices within its operands");
}

/// Every result has this shape, since each output map is the identity.
static Shape inferShape(linalg::GenericOp op, ShapeContext &shapes) {
  Shape loops = shapes.shapeOf(op.getDpsInits().front());
  for (OpOperand *input : op.getDpsInputOperands()) {
    for (auto [index, extent] :
         llvm::zip_equal(op.getMatchingIndexingMap(input).getResults(),
                         shapes.shapeOf(input->get()))) {
      if (auto loop = dyn_cast<AffineDimExpr>(index))
        shapes.requireEqual(loops[loop.getPosition()], extent,
                            "sizes for each loop");
      else
        requireWithin(codegen::LinearIndex::get(index), loops, extent, shapes);
    }
  }
  return loops;
}

static Shape inferSizes(Value result, ValueRange sizes, ShapeContext &shapes) {
  return shapes.sizesOf(result.getType(), sizes).value_or(Shape());
}

static Shape inferShape(tensor::EmptyOp op, ShapeContext &shapes) {
  return inferSizes(op, op.getDynamicSizes(), shapes);
}

static Shape inferShape(tensor::SplatOp op, ShapeContext &shapes) {
  return inferSizes(op, op.getDynamicSizes(), shapes);
}

static Shape inferShape(tensor::CastOp op, ShapeContext &shapes) {
  return shapes.shapeOf(op.getSource());
}

template <typename Op>
static Shape collapse(Op op, ArrayRef<Extent> shape, ShapeContext &shapes) {
  Shape collapsed;
  for (const ReassociationIndices &group : op.getReassociationIndices())
    collapsed.push_back(
        shapes.product(shape.slice(group.front(), group.size())));
  return collapsed;
}

static Shape inferShape(tensor::CollapseShapeOp op, ShapeContext &shapes) {
  return collapse(op, shapes.shapeOf(op.getSrc()), shapes);
}

static Shape inferShape(tensor::ExpandShapeOp op, ShapeContext &shapes) {
  Shape shape = shapes.mix(op.getStaticOutputShape(), op.getOutputShape());
  for (Extent extent : shape)
    shapes.requireAtMost(0, extent, "sizes that are not negative");
  shapes.requireEqual(shapes.shapeOf(op.getSrc()), collapse(op, shape, shapes),
                      "numbers of elements");
  return shape;
}

static Shape inferShape(tensor::ExtractSliceOp op, ShapeContext &shapes) {
  llvm::SmallBitVector dropped = op.getDroppedDims();
  Shape shape;
  for (auto [dimension, extent, offset, size, stride] :
       llvm::enumerate(shapes.shapeOf(op.getSource()),
                       shapes.mix(op.getStaticOffsets(), op.getOffsets()),
                       shapes.mix(op.getStaticSizes(), op.getSizes()),
                       shapes.mix(op.getStaticStrides(), op.getStrides()))) {
    for (Extent part : {offset, size, stride})
      shapes.requireAtMost(0, part, "a range that is not negative");
    Extent last =
        shapes.add(offset, shapes.multiply(shapes.add(size, -1), stride));
    shapes.requireAtMost(shapes.add(last, 1), extent,
                         "a range that ends within its source");
    if (!dropped[dimension])
      shape.push_back(size);
  }
  return shape;
}

static Shape inferShape(tensor::PadOp op, ShapeContext &shapes) {
  Shape shape = shapes.shapeOf(op.getSource());
  for (const Shape &side : {shapes.mix(op.getStaticLow(), op.getLow()),
                            shapes.mix(op.getStaticHigh(), op.getHigh())}) {
    for (auto [extent, amount] : llvm::zip_equal(shape, side)) {
      shapes.requireAtMost(0, amount, "padding that is not negative");
      extent = shapes.add(extent, amount);
    }
  }
  return shape;
}

static Shape inferShape(tensor::ConcatOp op, ShapeContext &shapes) {
  Shape shape = shapes.shapeOf(op.getInputs().front());
  for (Value input : op.getInputs().drop_front())
    for (auto [dimension, extent, next] :
         llvm::enumerate(shape, shapes.shapeOf(input)))
      extent = dimension == op.getDim()
                   ? shapes.add(extent, next)
                   : shapes.requireEqual(extent, next,
                                         "sizes off the joined dimension");
  return shape;
}

namespace {
template <typename Op>
struct Rule : ShapeRuleOpInterface::ExternalModel<Rule<Op>, Op> {
  LogicalResult inferShapes(Operation *op, ShapeContext &shapes,
                            SmallVectorImpl<Shape> &results) const {
    results.push_back(inferShape(cast<Op>(op), shapes));
    return success();
  }
};
} // namespace

template <typename... Ops>
static void attachRules(MLIRContext *context) {
  (Ops::template attachInterface<Rule<Ops>>(*context), ...);
}

void codegen::registerKernelDialects(DialectRegistry &registry) {
  registry
      .insert<arith::ArithDialect, cf::ControlFlowDialect, func::FuncDialect,
              linalg::LinalgDialect, LLVM::LLVMDialect, math::MathDialect,
              scf::SCFDialect, tensor::TensorDialect, vector::VectorDialect>();
  registry.addExtension(+[](MLIRContext *context, linalg::LinalgDialect *,
                            tensor::TensorDialect *) {
    attachRules<linalg::GenericOp, tensor::CastOp, tensor::CollapseShapeOp,
                tensor::ConcatOp, tensor::EmptyOp, tensor::ExpandShapeOp,
                tensor::ExtractSliceOp, tensor::PadOp, tensor::SplatOp>(
        context);
  });
}
