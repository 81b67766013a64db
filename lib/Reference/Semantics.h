// What each op does. A family of ops is one file, which adds them here.

#ifndef HALFULP_LIB_REFERENCE_SEMANTICS_H
#define HALFULP_LIB_REFERENCE_SEMANTICS_H

#include "Frame.h"
#include "halfulp/Dialect/Train/Dialect.h"

#include <functional>

namespace halfulp::reference {

/// An op that has a shape rule is evaluated once its sizes are checked and its
/// results are zeros. An evaluator returns nothing, or a `LogicalResult`.
class Semantics {
public:
  using Evaluator =
      std::function<mlir::LogicalResult(mlir::Operation *, Frame &)>;

  /// The evaluator of `op`, or null.
  static const Evaluator *lookup(mlir::Operation *op);

  /// `evaluate` takes the op and the `Frame`.
  template <typename... Ops, typename Evaluate>
  void add(Evaluate evaluate) {
    ((evaluators[mlir::TypeID::get<Ops>()] =
          [=](mlir::Operation *op, Frame &frame) {
            return call(evaluate, llvm::cast<Ops>(op), frame);
          }),
     ...);
  }

  /// `evaluate` takes the op and a `Working<float>` or `Working<double>`.
  template <typename... Ops, typename Evaluate>
  void addFloating(Evaluate evaluate) {
    add<Ops...>([=](auto op, Frame &frame) {
      return workInFloats(getWorkingType(op), evaluate, op, frame);
    });
  }

  /// `evaluate` takes a `Working<int64_t>` too.
  template <typename... Ops, typename Evaluate>
  void addNumeric(Evaluate evaluate) {
    add<Ops...>([=](auto op, Frame &frame) {
      return workIn(getWorkingType(op), evaluate, op, frame);
    });
  }

  /// For an op with a rule of its own for the working type.
  template <typename Evaluate, typename Op>
  static mlir::LogicalResult workIn(mlir::Type type, Evaluate evaluate, Op op,
                                    Frame &frame) {
    return type.isInteger() ? call(evaluate, op, Working<int64_t>(frame, type))
                            : workInFloats(type, evaluate, op, frame);
  }

private:
  static mlir::Type getWorkingType(mlir::Operation *op);

  template <typename Evaluate, typename Op>
  static mlir::LogicalResult workInFloats(mlir::Type type, Evaluate evaluate,
                                          Op op, Frame &frame) {
    return type.isF64() ? call(evaluate, op, Working<double>(frame, type))
                        : call(evaluate, op, Working<float>(frame, type));
  }

  template <typename Evaluate, typename Op, typename View>
  static mlir::LogicalResult call(Evaluate evaluate, Op op, View &&view) {
    if constexpr (std::is_void_v<decltype(evaluate(op, view))>) {
      evaluate(op, view);
      return mlir::success();
    } else {
      return evaluate(op, view);
    }
  }

  llvm::DenseMap<mlir::TypeID, Evaluator> evaluators;
};

void addActivationOps(Semantics &semantics);
void addAttentionOps(Semantics &semantics);
void addClassLossOps(Semantics &semantics);
void addContractOps(Semantics &semantics);
void addConvOps(Semantics &semantics);
void addDiscreteOps(Semantics &semantics);
void addElementwiseOps(Semantics &semantics);
void addEmbeddingOps(Semantics &semantics);
void addIndexOps(Semantics &semantics);
void addLogCumSumExpOps(Semantics &semantics);
void addNormOps(Semantics &semantics);
void addPointwiseLossOps(Semantics &semantics);
void addPoolOps(Semantics &semantics);
void addPrecisionOps(Semantics &semantics);
void addProbeOps(Semantics &semantics);
void addQuantizeOps(Semantics &semantics);
void addRandomOps(Semantics &semantics);
void addReduceOps(Semantics &semantics);
void addShapeOps(Semantics &semantics);
void addSoftmaxOps(Semantics &semantics);
void addSortOps(Semantics &semantics);
void addStatisticOps(Semantics &semantics);
void addTranscendentalOps(Semantics &semantics);
/// Constants, sizes, assertions and arithmetic on scalars.
void addUpstreamOps(Semantics &semantics);

/// Whether `result` is there, and anything reads it.
inline bool isUsed(mlir::Value result) { return result && !result.use_empty(); }

/// Fails, naming `op`, unless `index` is in [`first`, `end`) (N13).
mlir::LogicalResult checkIndex(mlir::Operation *op, int64_t index,
                               int64_t first, int64_t end);

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_SEMANTICS_H
