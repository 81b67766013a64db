// Combines the elements of a pool's windows, and gathers their gradients.

#ifndef HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLWINDOWS_H
#define HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLWINDOWS_H

#include "PoolAxis.h"

namespace halfulp::conversion {

/// A tap of a window, or a window that holds a position.
struct Neighbour {
  /// In all dimensions, and safe to read at.
  llvm::SmallVector<Scalar> coordinates;
  /// Whether there is one. That is left out where there always is.
  std::optional<Scalar> exists;

  /// `value` if there is one, and else `otherwise`.
  Scalar choose(Scalar value, Operand otherwise) const {
    return exists ? select(*exists, value, otherwise) : value;
  }
};

/// The windows of a pool, in the last dimensions of `input` and `output`.
///
/// A few neighbours are written out in one formula, so that vectors run along
/// the result. Many, or an unknown number, are a dimension of a tensor of terms
/// that never takes memory.
class PoolWindows {
public:
  /// The term that `neighbour` gives to the result at `coordinates`.
  using Term = llvm::function_ref<Scalar(
      Point &, llvm::ArrayRef<Scalar> coordinates, const Neighbour &)>;

  PoolWindows(TensorBuilder &builder, Shape input, Shape output,
              llvm::SmallVector<PoolAxis> axes)
      : input(std::move(input)), output(std::move(output)), builder(builder),
        axes(std::move(axes)) {}

  /// Whether there is one window, which is all of the pooled dimensions.
  bool isGlobal() const {
    return llvm::all_of(axes, std::mem_fn(&PoolAxis::isWhole));
  }
  /// The taps of the window at `point`, if they are few enough to write out.
  bool hasFewTaps() const;
  llvm::SmallVector<Neighbour> listTaps(Point &point) const;

  /// Combines a term for each tap of each window, in the order of `Σ`.
  mlir::Value reduce(ordered::Combiner combiner, mlir::Type working,
                     Term term) const;
  /// `Σ x` over each window.
  mlir::Value sum(mlir::Value x, mlir::Type working) const;
  /// For each position of the input, +0 plus a term for each window that holds
  /// it, by ascending window.
  mlir::Value gather(mlir::Type working, Term term) const;

  /// How many taps the window at `point` has inside the input or, with
  /// `padded`, inside its padding.
  Scalar countInside(Point &point, bool padded) const;
  /// The row-major position of the input's `coordinates` in its pooled
  /// dimensions.
  Scalar getPosition(llvm::ArrayRef<Scalar> coordinates) const;

  const Shape input, output;

private:
  size_t getFirstPooled() const { return input.size() - axes.size(); }
  Size multiply(Size (PoolAxis::*count)() const) const;
  llvm::SmallVector<Size> getPooled(llvm::ArrayRef<Scalar> coordinates) const;
  Neighbour findTap(llvm::ArrayRef<Scalar> window, Extent number) const;
  Neighbour findWindow(llvm::ArrayRef<Scalar> position, Extent number) const;

  TensorBuilder &builder;
  llvm::SmallVector<PoolAxis> axes;
};

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TRAINTOLINALG_POOLWINDOWS_H
