#include "../ReplaceOp.h"
#include "Decompositions.h"
#include "halfulp/Conversion/Passes.h"
#include "halfulp/Support/DeadOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp {

#define GEN_PASS_DEF_DECOMPOSEORDEREDPASS
#include "halfulp/Conversion/Passes.h.inc"

/// Upstream's --expand-strided-metadata crashes on a dimension that splits into
/// several dynamic ones, so such a split becomes a gather.
static void replaceDynamicSplit(tensor::ExpandShapeOp op) {
  using namespace conversion;
  RankedTensorType type = op.getResultType();
  auto groups = op.getReassociationIndices();
  if (llvm::all_of(groups, [&](ArrayRef<int64_t> group) {
        return llvm::count_if(
                   type.getShape().slice(group.front(), group.size()),
                   ShapedType::isDynamic) < 2;
      }))
    return;
  replaceOp(op, [&](TensorBuilder &builder) {
    Shape shape = builder.mix(op.getStaticOutputShape(), op.getOutputShape());
    return Values{
        builder.generate(shape, type.getElementType(), [&](Point &at) {
          Coordinates here = at.coordinates(), source;
          for (ArrayRef<int64_t> group : groups)
            source.push_back(linearize(
                builder, ArrayRef(here).slice(group.front(), group.size()),
                ArrayRef(shape).slice(group.front(), group.size())));
          return builder.extract(op.getSrc(), source);
        })};
  });
}

namespace {
struct DecomposeOrderedPass
    : impl::DecomposeOrderedPassBase<DecomposeOrderedPass> {
  void runOnOperation() override {
    getOperation().walk([](Operation *op) {
      TypeSwitch<Operation *>(op)
          .Case<
#define GET_OP_LIST
#include "halfulp/Dialect/Ordered/Ops.cpp.inc"
              >([](auto ordered) {
            conversion::replaceOp(
                ordered, [&](conversion::TensorBuilder &builder) {
                  return conversion::decompose(builder, ordered);
                });
          });
    });
    getOperation().walk(replaceDynamicSplit);
    eraseDeadOps(getOperation());
  }
};
} // namespace

} // namespace halfulp
