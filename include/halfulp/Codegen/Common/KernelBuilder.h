// Loops, vectors and memory accesses in generated code.

#ifndef HALFULP_CODEGEN_COMMON_KERNELBUILDER_H
#define HALFULP_CODEGEN_COMMON_KERNELBUILDER_H

#include "halfulp/Codegen/Common/Integer.h"
#include "halfulp/Support/ByteWidth.h"

namespace halfulp::codegen {

/// The type as which an element is stored.
mlir::Type getMemoryType(mlir::Type element);

/// `element` for one lane, else a vector of it.
mlir::Type getLanesType(mlir::Type element, int64_t width);

/// The number of lanes of a scalar or a vector.
int64_t getWidth(mlir::Value value);

/// Builds the code of a kernel. A value of `width` lanes is a vector, or a
/// scalar if `width` is 1. A mask is such a value of i1, or null for all lanes.
///
/// Narrow floats move as integers, since LLVM takes vectors of them apart.
class KernelBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;
  using Values = llvm::SmallVector<mlir::Value>;

  mlir::Type getPointerType();

  mlir::Value get(Integer integer) { return integer.materialize(*this); }
  mlir::Value less(Integer lhs, Integer rhs);
  mlir::Value equal(Integer lhs, Integer rhs);
  /// Whether `0 <= value < size`, for a scalar or a vector of i64.
  mlir::Value within(mlir::Value value, Integer size);
  /// The conjunction of two conditions, either of which may be null.
  mlir::Value both(mlir::Value lhs, mlir::Value rhs);
  /// Neither of these takes null.
  mlir::Value either(mlir::Value lhs, mlir::Value rhs);
  mlir::Value negate(mlir::Value condition);
  /// Whether any lane holds.
  mlir::Value any(mlir::Value mask);

  mlir::Value constant(mlir::TypedAttr scalar, int64_t width = 1);
  mlir::Value constant(mlir::Type element, double value, int64_t width = 1);
  /// `value` with `width` lanes. It has one, or that many already.
  mlir::Value splat(mlir::Value value, int64_t width);
  /// The i64 lanes `first`, `first + 1`, ...
  mlir::Value sequence(Integer first, int64_t width);
  /// The mask of the first `count` lanes.
  mlir::Value firstLanes(Integer count, int64_t width);
  /// Splats its operands as needed. A null condition holds.
  mlir::Value select(mlir::Value condition, mlir::Value onTrue,
                     mlir::Value onFalse);
  /// Widens or rounds floating lanes to `element`.
  mlir::Value convert(mlir::Value value, mlir::Type element);

  /// Says that `pointer` is a multiple of `bytes`. Pointers advanced from it
  /// keep what their offsets allow. Any other is aligned only to its element.
  void assumeAligned(mlir::Value pointer, int64_t bytes);
  int64_t getAlignment(mlir::Value pointer) const;

  mlir::Value advance(mlir::Value pointer, mlir::Type element, Integer offset);
  /// Reads consecutive elements. Lanes outside the mask read nothing and are 0.
  mlir::Value load(mlir::Type element, mlir::Value pointer, Integer offset,
                   int64_t width = 1, mlir::Value mask = {});
  /// Reads an element at each of a vector of `offsets`.
  mlir::Value gather(mlir::Type element, mlir::Value pointer,
                     mlir::Value offsets, mlir::Value mask);
  void store(mlir::Value value, mlir::Value pointer, Integer offset,
             mlir::Value mask = {});
  /// Memory on the stack of the function being built.
  mlir::Value allocate(mlir::Type element, int64_t count);

  /// Runs `body` if `condition` holds or is null.
  void when(mlir::Value condition, llvm::function_ref<void()> body);
  void branch(mlir::Value condition, llvm::function_ref<void()> onTrue,
              llvm::function_ref<void()> onFalse);
  /// The value of the one of them that runs.
  mlir::Value choose(mlir::Value condition,
                     llvm::function_ref<mlir::Value()> onTrue,
                     llvm::function_ref<mlir::Value()> onFalse);
  /// `body`'s value if `condition` holds or is null, else zero.
  mlir::Value orZero(mlir::Value condition, mlir::Type type,
                     llvm::function_ref<mlir::Value()> body);
  void loop(Integer begin, Integer end, Integer step,
            llvm::function_ref<void(Integer)> body);
  /// A loop that carries values.
  Values loop(Integer begin, Integer end, Integer step,
              mlir::ValueRange initial,
              llvm::function_ref<Values(Integer, mlir::ValueRange)> body);
  /// Covers `[0, count)` with whole vectors and then a masked one, so `body` is
  /// emitted twice unless `count` is known to need only one of them. It gets
  /// the first lane's position and the mask.
  void vectorLoop(Integer count, int64_t width,
                  llvm::function_ref<void(Integer, mlir::Value)> body);

  /// A narrow float as the integer that it moves as, and back. Other values
  /// stay.
  mlir::Value toBits(mlir::Value value);
  mlir::Value fromBits(mlir::Value value, mlir::Type element);

  /// Keeps LLVM from seeing the masks of integer stores. When LLVM 22 finds
  /// that an AVX-512 store which truncates has one lane, it writes that lane
  /// whole.
  void hideStoreMasks() { hidesStoreMasks = true; }
  /// Says that each lane takes instructions of its own, as on a GPU. Lanes that
  /// are equal should then be one value.
  void setScalarLanes() { scalarLanes = true; }
  bool hasScalarLanes() const { return scalarLanes; }

private:
  mlir::Value hide(mlir::Value mask);
  mlir::Value fromMemory(mlir::Value value, mlir::Type element);

  llvm::DenseMap<mlir::Value, int64_t> alignments;
  bool hidesStoreMasks = false, scalarLanes = false;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_KERNELBUILDER_H
