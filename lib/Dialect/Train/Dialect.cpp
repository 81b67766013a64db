#include "halfulp/Dialect/Train/Dialect.h"

#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Support/DialectVersion.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Transforms/InliningUtils.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

#include "halfulp/Dialect/Train/Dialect.cpp.inc"

namespace {
struct Inliner final : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;

  /// A `train.backward` must stay last in its own function.
  bool isLegalToInline(Operation *op, Region *, bool, IRMapping &) const final {
    return !isa<BackwardOp>(op);
  }
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
};
} // namespace

void TrainDialect::initialize() {
  registerAttributes();
  registerActivationOps();
  registerAttentionOps();
  registerClassLossOps();
  registerContractOps();
  registerConvOps();
  registerDiscreteOps();
  registerElementwiseOps();
  registerEmbeddingOps();
  registerIndexOps();
  registerNormOps();
  registerPointwiseLossOps();
  registerPoolOps();
  registerPrecisionOps();
  registerProbeOps();
  registerQuantizeOps();
  registerRandomOps();
  registerReduceOps();
  registerShapeOps();
  registerSoftmaxOps();
  registerSortOps();
  registerStatisticOps();
  registerTranscendentalOps();
  addInterfaces<Inliner>();
  addInterface<VersionedBytecode>(/*current=*/1);
}

LogicalResult TrainDialect::verifyOperationAttribute(Operation *op,
                                                     NamedAttribute attribute) {
  if (attribute.getName() == TargetAttr::kName && isa<ModuleOp>(op) &&
      isa<TargetAttr>(attribute.getValue()))
    return success();
  return op->emitError("cannot hold ")
         << attribute.getName()
         << "; the one such attribute is a module's train.target = "
            "#train.target<...>";
}

LogicalResult TrainDialect::verifyRegionArgAttribute(Operation *op, unsigned,
                                                     unsigned index,
                                                     NamedAttribute attribute) {
  if (attribute.getName() == SavedAttr::kName &&
      isa<SavedAttr>(attribute.getValue()))
    return success();
  return op->emitError("argument ")
         << index << " cannot hold " << attribute.getName()
         << "; the one such attribute is train.saved = #train.saved<...>";
}

LogicalResult TrainDialect::verifyRegionResultAttribute(
    Operation *op, unsigned, unsigned index, NamedAttribute attribute) {
  return op->emitError("result ")
         << index << " cannot hold " << attribute.getName();
}

Type train::getWorkingType(Type result) {
  Type element = getElementTypeOrSelf(result);
  if (isa<FloatType>(element) && !element.isF64())
    return Float32Type::get(result.getContext());
  return element;
}
