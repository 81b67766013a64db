// What an op requires of sizes, and the sizes that it gives.

#ifndef HALFULP_INTERFACES_SHAPERULE_H
#define HALFULP_INTERFACES_SHAPERULE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpDefinition.h"

namespace halfulp {

/// The size of a dimension: a constant, an `index` value, or unknown.
class Extent {
public:
  Extent() = default;
  /// `ShapedType::kDynamic` is the unknown extent.
  Extent(int64_t constant) : constant(constant) {}
  explicit Extent(mlir::Value value) : value(value) {}

  bool isConstant() const { return mlir::ShapedType::isStatic(constant); }
  /// The constant, or `ShapedType::kDynamic`.
  int64_t getConstant() const { return constant; }
  /// The value, or null.
  mlir::Value getValue() const { return value; }

  /// Whether the two are known to be equal.
  bool isSameAs(Extent other) const {
    return isConstant() ? constant == other.constant
                        : value && value == other.value;
  }

private:
  int64_t constant = mlir::ShapedType::kDynamic;
  mlir::Value value;
};

using Shape = llvm::SmallVector<Extent, 4>;

/// Whether the two are known to be equal.
inline bool isSameShape(llvm::ArrayRef<Extent> lhs,
                        llvm::ArrayRef<Extent> rhs) {
  return llvm::equal(lhs, rhs, std::mem_fn(&Extent::isSameAs));
}

/// Evaluates shape rules. This class knows what types and constants say; a
/// subclass knows more. What is found to be false is an error on the op.
class ShapeContext {
public:
  virtual ~ShapeContext() = default;

  /// The shapes of the results of `op`, which has a shape rule, checked against
  /// their types. Whatever can reject an op is for use within this call.
  mlir::FailureOr<llvm::SmallVector<Shape>> infer(mlir::Operation *op);

  /// The shape of a tensor. A scalar's is empty.
  virtual Shape shapeOf(mlir::Value value);
  /// The extent that an `index` value holds.
  virtual Extent extentOf(mlir::Value index);

  /// `constants`, with each dynamic entry taken from `values` in turn.
  Shape mix(llvm::ArrayRef<int64_t> constants, mlir::ValueRange values);
  /// The sizes of a new tensor of `type`, given one value for each dynamic one.
  mlir::FailureOr<Shape> sizesOf(mlir::Type type, mlir::ValueRange values);
  /// The shape that `values` broadcast to, without their last `ignored`
  /// dimensions. Only a missing dimension or a static 1 broadcasts.
  Shape broadcast(mlir::ValueRange values, unsigned ignored = 0);

  // These reject the op if a constant result overflows 64 bits.
  Extent add(Extent lhs, Extent rhs);
  Extent multiply(Extent lhs, Extent rhs);
  Extent product(llvm::ArrayRef<Extent> extents);
  /// The quotient, rounded down, of an extent that is not negative and a
  /// positive `divisor`.
  Extent divide(Extent lhs, int64_t divisor);

  /// Requires that the two are equal, and returns the better known. `what`
  /// names them in the plural, as in "contracted sizes".
  Extent requireEqual(Extent lhs, Extent rhs, const llvm::Twine &what);
  void requireEqual(llvm::ArrayRef<Extent> lhs, llvm::ArrayRef<Extent> rhs,
                    const llvm::Twine &what);
  /// Requires `lhs <= rhs`. `need` completes "needs ...".
  void requireAtMost(Extent lhs, Extent rhs, const llvm::Twine &need);
  /// Requires that `value` broadcasts to `shape`.
  void requireBroadcastable(mlir::Value value, llvm::ArrayRef<Extent> shape,
                            const llvm::Twine &what);
  /// Requires that the nonzero constants of `shape` have a product that fits
  /// 64 bits, since lowerings multiply them unchecked. `infer` sees to results;
  /// this is for an op's inner terms.
  llvm::LogicalResult requireCountable(llvm::ArrayRef<Extent> shape);
  /// Reports that the op is malformed, unless that has been reported already.
  /// `infer` then fails, even if the rule goes on.
  llvm::LogicalResult reject(const llvm::Twine &message);

protected:
  enum class Arithmetic { Add, Multiply, Divide };
  enum class Relation { Equal, AtMost };

  /// Called for what constants cannot settle.
  virtual Extent compute(Arithmetic, Extent, Extent) { return {}; }
  virtual void check(Relation, Extent lhs, Extent rhs,
                     const llvm::Twine &message) {}

  /// The op whose rule is being evaluated.
  mlir::Operation *getOp() const { return op; }

private:
  Extent rejectOverflow();

  mlir::Operation *op = nullptr;
  bool rejected = false;
};

namespace detail {
llvm::LogicalResult verifyShapeRule(mlir::Operation *op);
} // namespace detail

} // namespace halfulp

#include "halfulp/Interfaces/ShapeRule.h.inc"

#endif // HALFULP_INTERFACES_SHAPERULE_H
