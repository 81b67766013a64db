// The steps of `train.quantize` in IR.

#ifndef HALFULP_NUMERICS_QUANTIZE_H
#define HALFULP_NUMERICS_QUANTIZE_H

#include "halfulp/Support/Quantizer.h"
#include "mlir/IR/Builders.h"

namespace halfulp::numerics {

/// One block of Philox gives the draws of this many consecutive terms.
inline constexpr int64_t kDrawsPerBlock = 8;

/// Builds branch-free `arith` ops. The operands of a step are all scalars, or
/// all vectors of one shape. Terms, multipliers and every `amax` are f32. A
/// *code* is the bits of an 8-bit or 4-bit number, in an i32 that is otherwise
/// zero.
class QuantizeSteps {
public:
  QuantizeSteps(mlir::OpBuilder &builder, mlir::Location location)
      : builder(builder), location(location) {}

  /// The bits of `|term|`, as an i32. Their integer maximum, which starts at 0,
  /// is exact in any order, and NaN wins it.
  mlir::Value getMagnitude(mlir::Value term);
  mlir::Value getLarger(mlir::Value magnitude, mlir::Value other);
  /// A magnitude as the f32 that it is.
  mlir::Value getAmax(mlir::Value magnitude);

  struct Scale {
    mlir::Value multiplier, stored;
  };
  /// `s`, or `G` under the rule `e4m3`, and the tensor scale. `delayed` is the
  /// `s` of that rule, and null under any other.
  Scale getTensorScale(const Quantizer &quantizer, mlir::Value amax,
                       mlir::Value delayed = {});
  /// `s` and the block scale, which is a code if the quantizer folds its
  /// scales. `whole` is `G` under the rule `e4m3`, and null under any other.
  Scale getBlockScale(const Quantizer &quantizer, mlir::Value amax,
                      mlir::Value whole = {});

  /// The code of `term * multiplier`. It rounds stochastically if given a
  /// `draw`.
  mlir::Value getCode(Format format, mlir::Value term, mlir::Value multiplier,
                      mlir::Value draw = {});

  /// The draw of the term at `position`, as an i32 below 2^16. `seed` and
  /// `position` are i64.
  mlir::Value getDraw(mlir::Value seed, uint32_t stream, mlir::Value position);
  /// Those of the terms from `kDrawsPerBlock * block` on, for the price of one.
  /// `stream` is an i32.
  std::array<mlir::Value, kDrawsPerBlock>
  getDraws(mlir::Value seed, mlir::Value stream, mlir::Value block);

  /// Replaces `kHadamardTerms` consecutive terms by their Hadamard transform.
  void transform(llvm::MutableArrayRef<mlir::Value> terms);

private:
  mlir::OpBuilder &builder;
  mlir::Location location;
};

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_QUANTIZE_H
