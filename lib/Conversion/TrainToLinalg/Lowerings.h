// How each op of the train dialect becomes linalg.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_LOWERINGS_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_LOWERINGS_H

#include "../TensorBuilder.h"
#include "halfulp/Dialect/Train/Dialect.h"

namespace halfulp::conversion {

/// A lowering follows its op's description step by step, and gives a tensor for
/// each result. The pass converts those to the results' types, and erases what
/// only an unused result needs.
using Lowering = std::function<Values(TensorBuilder &, mlir::Operation *)>;

class Lowerings {
public:
  /// `build` takes a builder and an `Op`, and gives a `Value` or `Values`.
  template <typename Op, typename Build>
  void add(Build build) {
    lowerings[mlir::TypeID::get<Op>()] = [build](TensorBuilder &builder,
                                                 mlir::Operation *op) {
      return Values{build(builder, llvm::cast<Op>(op))};
    };
  }

  /// Null if the op has no lowering.
  const Lowering *lookup(mlir::Operation *op) const {
    auto found = lowerings.find(op->getName().getTypeID());
    return found == lowerings.end() ? nullptr : &found->second;
  }

private:
  llvm::DenseMap<mlir::TypeID, Lowering> lowerings;
};

void addActivationLowerings(Lowerings &lowerings);
void addAttentionLowerings(Lowerings &lowerings);
void addCheckFiniteLowerings(Lowerings &lowerings);
void addClassLossLowerings(Lowerings &lowerings);
void addContractLowerings(Lowerings &lowerings);
void addConvLowerings(Lowerings &lowerings);
void addDiscreteLowerings(Lowerings &lowerings);
void addElementwiseLowerings(Lowerings &lowerings);
void addEmbeddingLowerings(Lowerings &lowerings);
void addGroupedLinearLowerings(Lowerings &lowerings);
void addIndexLowerings(Lowerings &lowerings);
void addLogCumSumExpLowerings(Lowerings &lowerings);
void addMeasureLowerings(Lowerings &lowerings);
void addNormLowerings(Lowerings &lowerings);
void addPointwiseLossLowerings(Lowerings &lowerings);
void addPoolLowerings(Lowerings &lowerings);
void addPrecisionLowerings(Lowerings &lowerings);
void addQuantizeLowerings(Lowerings &lowerings);
void addQuantizedMatmulLowerings(Lowerings &lowerings);
void addRandomLowerings(Lowerings &lowerings);
void addReduceLowerings(Lowerings &lowerings);
void addShapeLowerings(Lowerings &lowerings);
void addSoftmaxLowerings(Lowerings &lowerings);
void addSortLowerings(Lowerings &lowerings);
void addStatisticLowerings(Lowerings &lowerings);
void addTranscendentalLowerings(Lowerings &lowerings);

// Steps that several families share.

/// The type in which an op computes `result`. In legal IR that is its own.
inline mlir::Type getWorkingType(mlir::Value result) {
  return mlir::getElementTypeOrSelf(result);
}

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_LOWERINGS_H
