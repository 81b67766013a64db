// Builds linalg and tensor ops whose sizes are known without asking a tensor.

#ifndef HALFULP_LIB_CONVERSION_TENSORBUILDER_H
#define HALFULP_LIB_CONVERSION_TENSORBUILDER_H

#include "Scalar.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "halfulp/Interfaces/ShapeResolver.h"

namespace halfulp::conversion {

class Point;

using Values = llvm::SmallVector<mlir::Value>;
using Dimensions = llvm::SmallVector<int64_t>;
/// Gives the element of a tensor at one point.
using Formula = llvm::function_ref<Scalar(Point &)>;

/// The dimensions from `first` up to `end`.
inline Dimensions getDimensions(int64_t first, int64_t end) {
  return llvm::to_vector(llvm::seq(first, end));
}

/// `shape` without `dimensions`.
Shape dropDimensions(llvm::ArrayRef<Extent> shape,
                     llvm::ArrayRef<int64_t> dimensions);

/// Whether a tensor of `shape` is known to have no elements.
bool isEmpty(llvm::ArrayRef<Extent> shape);

/// Why two shapes have equally many elements.
enum class SameCount {
  /// They would, whatever the sizes that they share.
  ByConstruction,
  /// That may be only because a size that they share is 0.
  ByCheck
};

/// Builds the replacement of one op, in front of it and at its location. It
/// tells the resolver the shape of each tensor that it makes.
class TensorBuilder : public mlir::ImplicitLocOpBuilder {
public:
  TensorBuilder(mlir::Operation *op, ShapeResolver &shapes)
      : ImplicitLocOpBuilder(op->getLoc(), op), op(op), shapes(shapes) {}

  mlir::Operation *getReplacedOp() const { return op; }

  Shape shapeOf(mlir::Value tensor) { return shapes.shapeOf(tensor); }
  Extent extentOf(mlir::Value index) { return shapes.extentOf(index); }
  Shape mix(llvm::ArrayRef<int64_t> constants, mlir::ValueRange values) {
    return shapes.mix(constants, values);
  }
  Extent product(llvm::ArrayRef<Extent> extents);
  Extent add(Extent lhs, Extent rhs);
  Extent subtract(Extent lhs, Extent rhs);
  /// How many blocks of `block` it takes to hold `length`.
  Extent countBlocks(Extent length, int64_t block);
  /// `extent` as an `index`.
  Scalar size(Extent extent);

  /// Says that `tensor` has `shape`, and puts that in its type.
  mlir::Value withShape(mlir::Value tensor, llvm::ArrayRef<Extent> shape);
  /// `tensor` as `type`, which differs at most in which sizes are static.
  mlir::Value castTo(mlir::Value tensor, mlir::Type type);

  mlir::Value empty(llvm::ArrayRef<Extent> shape, mlir::Type element);
  mlir::Value fill(llvm::ArrayRef<Extent> shape, mlir::TypedAttr element);
  mlir::Value zeros(llvm::ArrayRef<Extent> shape, mlir::Type element) {
    return fill(shape, getZeroAttr(element));
  }

  /// One all-parallel `linalg.generic`. `formula` reads its operands in the
  /// type `working`, and the elements have the type that it returns.
  mlir::Value generate(llvm::ArrayRef<Extent> shape, mlir::Type working,
                       Formula formula);
  /// A `linalg.reduce` of `dimensions`, which ascend.
  mlir::Value reduce(ordered::Combiner combiner, mlir::Value terms,
                     llvm::ArrayRef<int64_t> dimensions);
  /// `Σ formula` over `dimensions` of `shape`.
  mlir::Value sum(llvm::ArrayRef<Extent> shape,
                  llvm::ArrayRef<int64_t> dimensions, mlir::Type working,
                  Formula formula) {
    return reduce(ordered::Combiner::Add, generate(shape, working, formula),
                  dimensions);
  }
  /// An `ordered.contract` into the element type `working`.
  mlir::Value contract(mlir::Value lhs, mlir::Value rhs, mlir::Type working,
                       int64_t segment);

  /// An `ordered.dot` into the element type `working`.
  mlir::Value dot(mlir::Value lhs, mlir::Value rhs, mlir::Type working,
                  int64_t segment);

  // Each of these gives `tensor` itself if there is nothing to do.
  mlir::Value convert(mlir::Value tensor, mlir::Type element);
  mlir::Value broadcast(mlir::Value tensor, llvm::ArrayRef<Extent> shape);
  mlir::Value transpose(mlir::Value tensor,
                        llvm::ArrayRef<int64_t> permutation);
  /// Swaps the last two dimensions.
  mlir::Value transposeMatrices(mlir::Value tensor);
  mlir::Value reshape(mlir::Value tensor, llvm::ArrayRef<Extent> shape,
                      SameCount because = SameCount::ByConstruction);
  /// Makes one dimension of those from `first` up to `end`, which may be none.
  mlir::Value flatten(mlir::Value tensor, size_t first, size_t end);

  /// The element at `coordinates`, each an `index`.
  Scalar extract(mlir::Value tensor, llvm::ArrayRef<Scalar> coordinates);

private:
  mlir::Operation *op;
  ShapeResolver &shapes;
};

/// The point at which a formula is evaluated. Each tensor that it reads becomes
/// an input of the generic, and repeats along its static 1s.
class Point {
public:
  /// An element in its own type. Its dimensions are the point's last ones. A
  /// scalar is its own element.
  Scalar exact(mlir::Value value);
  /// The same, where the tensor's dimensions are the point's `dimensions`.
  Scalar exact(mlir::Value tensor, llvm::ArrayRef<int64_t> dimensions);
  /// The same, where they are the point's first ones.
  Scalar exactLeading(mlir::Value tensor);
  /// The element that `map` leads to from the point.
  Scalar exact(mlir::Value tensor, mlir::AffineMap map);

  // These three convert to the working type.
  Scalar operator()(mlir::Value value) { return exact(value).to(working); }
  Scalar leading(mlir::Value tensor) {
    return exactLeading(tensor).to(working);
  }
  /// An element of a tensor that has all the point's dimensions but one.
  Scalar across(int64_t dimension, mlir::Value tensor);

  Scalar constant(double number) {
    return makeConstant(builder, working, number);
  }
  /// `extent` in the working type.
  Scalar count(Extent extent) { return builder.size(extent).to(working); }
  /// The factor of `train.dropout` here.
  Scalar keep(mlir::Value seed, uint32_t stream, double probability);

  Scalar coordinate(int64_t dimension);
  /// The coordinates in the dimensions from `first` on.
  llvm::SmallVector<Scalar> coordinates(int64_t first = 0);
  llvm::ArrayRef<Extent> getShape() const { return shape; }

private:
  friend class TensorBuilder;
  Point(TensorBuilder &builder, llvm::ArrayRef<Extent> shape,
        mlir::Type working)
      : builder(builder), shape(shape), working(working) {}

  TensorBuilder &builder;
  llvm::ArrayRef<Extent> shape;
  mlir::Type working;
  mlir::Region body;
  llvm::SmallVector<mlir::Value> inputs;
  llvm::SmallVector<mlir::AffineMap> maps;
};

Scalar combine(ordered::Combiner combiner, Scalar lhs, Scalar rhs);

/// The row-major position of `coordinates` in `shape`.
Scalar linearize(TensorBuilder &builder, llvm::ArrayRef<Scalar> coordinates,
                 llvm::ArrayRef<Extent> shape);

/// The shape that the tensors `operands` broadcast to.
Shape getCommonShape(TensorBuilder &builder, mlir::ValueRange operands);

/// `extents` as the sizes that tensor ops take.
llvm::SmallVector<mlir::OpFoldResult>
getMixedSizes(mlir::Builder &builder, llvm::ArrayRef<Extent> extents);

} // namespace halfulp::conversion

#endif // HALFULP_LIB_CONVERSION_TENSORBUILDER_H
