// What is known, when compiling, of where a view's elements lie in memory.

#ifndef HALFULP_LIB_CODEGEN_COMMON_STRIDES_H
#define HALFULP_LIB_CODEGEN_COMMON_STRIDES_H

#include "halfulp/Interfaces/ShapeResolver.h"

namespace halfulp::codegen {

/// Follows a tensor in memory through views. All is counted in elements.
/// Upstream's strided layouts lose what divides a dynamic stride, and cannot
/// tell that two of them continue each other.
class Strides {
public:
  /// Of `tensor`, dense and row-major, with the dimension `padded` rounded up
  /// to a `multiple`.
  Strides(ShapeResolver &sizes, mlir::Value tensor,
          std::optional<unsigned> padded = std::nullopt, int64_t multiple = 1);

  /// Whether `op`, which may be null, is a view that `follow` takes.
  static bool canFollow(mlir::Operation *op);
  /// Moves on to the result of `view`, a view of the present tensor.
  void follow(mlir::Operation *view);

  /// Whether elements are consecutive along `lines`, one of the last two
  /// dimensions, in *lines* that are evenly spaced and all start at a
  /// `multiple`. With `digits`, either dimension may be joined from several
  /// even ones, if lines break only at a `multiple`, and resume at one.
  bool hasLines(unsigned lines, int64_t multiple, bool digits) const;

private:
  /// `constant` times the product of `factors`, which are sorted.
  struct Product {
    int64_t constant = 1;
    llvm::SmallVector<mlir::Value, 2> factors = {};

    Product operator*(const Product &other) const;
    bool operator==(const Product &) const = default;
  };
  /// Each offset along a dimension is a multiple of `stride`.
  struct Axis {
    Product stride = {0};
    /// Whether it is the position times `stride`.
    bool isEven = true;
    /// If it is not, but joins axes that are: a number of positions. So many
    /// at a time are consecutive in memory, from an offset that it divides.
    std::optional<int64_t> run = std::nullopt;
  };

  Product toProduct(Extent extent) const;
  /// Every `step`th position of `axis`.
  static Axis scale(const Axis &axis, const Product &step);
  /// Cuts `whole` into dimensions of `lengths`, and appends them.
  void split(Axis whole, llvm::ArrayRef<Product> lengths);
  llvm::SmallVector<Product> getLengths(mlir::Value tensor) const;
  static Axis merge(llvm::ArrayRef<Axis> parts,
                    llvm::ArrayRef<Product> lengths);

  ShapeResolver &sizes;
  mlir::Value tensor;
  llvm::SmallVector<Axis> axes;
  /// Divides the offset of the first element.
  int64_t start = 0;
};

} // namespace halfulp::codegen

#endif // HALFULP_LIB_CODEGEN_COMMON_STRIDES_H
