#include "Semantics.h"

using namespace mlir;

namespace halfulp::reference {

const Semantics::Evaluator *Semantics::lookup(Operation *op) {
  static const Semantics all = [] {
    Semantics semantics;
    for (auto addOps :
         {addActivationOps,   addAttentionOps,      addClassLossOps,
          addContractOps,     addConvOps,           addDiscreteOps,
          addElementwiseOps,  addEmbeddingOps,      addIndexOps,
          addLogCumSumExpOps, addNormOps,           addPointwiseLossOps,
          addPoolOps,         addPrecisionOps,      addProbeOps,
          addQuantizeOps,     addRandomOps,         addReduceOps,
          addShapeOps,        addSoftmaxOps,        addSortOps,
          addStatisticOps,    addTranscendentalOps, addUpstreamOps})
      addOps(semantics);
    return semantics;
  }();
  auto found = all.evaluators.find(op->getName().getTypeID());
  return found == all.evaluators.end() ? nullptr : &found->second;
}

Type Semantics::getWorkingType(Operation *op) {
  Type result = getElementTypeOrSelf(op->getResult(0));
  return result.isInteger() ? result
                            : train::getWorkingType(getCommonFloatType(op));
}

LogicalResult checkIndex(Operation *op, int64_t index, int64_t first,
                         int64_t end) {
  if (index >= first && index < end)
    return success();
  return op->emitOpError("has an index out of range: ")
         << index << " is not in [" << first << ", " << end << ") (N13)";
}

} // namespace halfulp::reference
