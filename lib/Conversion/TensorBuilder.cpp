#include "TensorBuilder.h"

#include "halfulp/Numerics/Random.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;

namespace halfulp::conversion {

static int64_t getRank(Value value) {
  return cast<RankedTensorType>(value.getType()).getRank();
}

Shape dropDimensions(ArrayRef<Extent> shape, ArrayRef<int64_t> dimensions) {
  Shape kept;
  for (auto [dimension, extent] : llvm::enumerate(shape))
    if (!llvm::is_contained(dimensions, static_cast<int64_t>(dimension)))
      kept.push_back(extent);
  return kept;
}

bool isEmpty(ArrayRef<Extent> shape) {
  return llvm::any_of(shape, [](Extent extent) { return extent.isSameAs(0); });
}

SmallVector<OpFoldResult> getMixedSizes(Builder &builder,
                                        ArrayRef<Extent> extents) {
  return llvm::map_to_vector(extents, [&](Extent extent) -> OpFoldResult {
    if (extent.isConstant())
      return builder.getIndexAttr(extent.getConstant());
    return extent.getValue();
  });
}

Scalar combine(ordered::Combiner combiner, Scalar lhs, Scalar rhs) {
  ImplicitLocOpBuilder &builder = lhs.getBuilder();
  return {builder, ordered::combine(builder, builder.getLoc(), combiner,
                                    lhs.getValue(), rhs.getValue())};
}

Scalar linearize(TensorBuilder &builder, ArrayRef<Scalar> coordinates,
                 ArrayRef<Extent> shape) {
  if (coordinates.empty())
    return builder.size(0);
  Scalar position = coordinates.front();
  for (auto [coordinate, extent] :
       llvm::drop_begin(llvm::zip_equal(coordinates, shape)))
    position =
        position * builder.size(extent).to(position.getType()) + coordinate;
  return position;
}

Shape getCommonShape(TensorBuilder &builder, ValueRange operands) {
  Shape common;
  for (Value operand : operands) {
    Shape shape = builder.shapeOf(operand);
    if (shape.size() > common.size())
      std::swap(shape, common);
    for (auto [known, extent] :
         llvm::zip(llvm::reverse(common), llvm::reverse(shape)))
      if (known.isSameAs(1))
        known = extent;
  }
  return common;
}

Extent TensorBuilder::product(ArrayRef<Extent> extents) {
  int64_t constant = 1;
  std::optional<Scalar> dynamic;
  for (Extent extent : extents) {
    if (extent.isConstant())
      constant *= extent.getConstant();
    else
      dynamic = dynamic ? *dynamic * size(extent) : size(extent);
  }
  if (!dynamic || constant == 0)
    return constant;
  return Extent(
      (constant == 1 ? *dynamic : *dynamic * size(constant)).getValue());
}

Extent TensorBuilder::add(Extent lhs, Extent rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return lhs.getConstant() + rhs.getConstant();
  return rhs.isSameAs(0) ? lhs : Extent((size(lhs) + size(rhs)).getValue());
}

Extent TensorBuilder::countBlocks(Extent length, int64_t block) {
  if (length.isConstant())
    return llvm::divideCeilSigned(length.getConstant(), block);
  return Extent((size(add(length, block - 1)) / size(block)).getValue());
}

Extent TensorBuilder::subtract(Extent lhs, Extent rhs) {
  if (lhs.isConstant() && rhs.isConstant())
    return lhs.getConstant() - rhs.getConstant();
  return rhs.isSameAs(0) ? lhs : Extent((size(lhs) - size(rhs)).getValue());
}

Scalar TensorBuilder::size(Extent extent) {
  return {*this, ShapeResolver::materialize(*this, getLoc(), extent)};
}

Value TensorBuilder::withShape(Value tensor, ArrayRef<Extent> shape) {
  Type type = getTensorType(shape, getElementTypeOrSelf(tensor));
  if (tensor.getType() != type)
    tensor = tensor::CastOp::create(*this, type, tensor);
  shapes.record(tensor, Shape(shape));
  return tensor;
}

Value TensorBuilder::castTo(Value tensor, Type type) {
  if (tensor.getType() == type)
    return tensor;
  Value result = tensor::CastOp::create(*this, type, tensor);
  shapes.record(result, shapeOf(tensor));
  return result;
}

Value TensorBuilder::empty(ArrayRef<Extent> shape, Type element) {
  return withShape(
      tensor::EmptyOp::create(*this, getMixedSizes(*this, shape), element),
      shape);
}

Value TensorBuilder::fill(ArrayRef<Extent> shape, TypedAttr element) {
  Value value = makeConstant(*this, element).getValue();
  Value init = empty(shape, element.getType());
  return withShape(linalg::FillOp::create(*this, value, init).getResult(0),
                   shape);
}

Value TensorBuilder::generate(ArrayRef<Extent> shape, Type working,
                              Formula formula) {
  // The body comes first, since it says what the inputs and the result are.
  Point point(*this, shape, working);
  Type element;
  {
    InsertionGuard guard(*this);
    Block *block = createBlock(&point.body);
    Value result = formula(point).getValue();
    element = result.getType();
    block->addArgument(element, getLoc());
    linalg::YieldOp::create(*this, result);
  }
  Value init = empty(shape, element);
  point.maps.push_back(getMultiDimIdentityMap(shape.size()));
  SmallVector<utils::IteratorType> iterators(shape.size(),
                                             utils::IteratorType::parallel);
  auto generic = linalg::GenericOp::create(*this, init.getType(), point.inputs,
                                           init, point.maps, iterators);
  generic.getRegion().takeBody(point.body);
  return withShape(generic.getResult(0), shape);
}

Value TensorBuilder::reduce(ordered::Combiner combiner, Value terms,
                            ArrayRef<int64_t> dimensions) {
  Type element = getElementTypeOrSelf(terms);
  Shape shape = dropDimensions(shapeOf(terms), dimensions);
  TypedAttr identity = ordered::getIdentity(combiner, element);
  // A lone term still meets the identity, so that no sum is -0 (N10).
  if (dimensions.empty())
    return generate(shape, element, [&](Point &at) {
      return combine(combiner, makeConstant(*this, identity), at(terms));
    });

  // Upstream wants the kept sizes static in both types or in neither.
  terms = withShape(terms, shapeOf(terms));
  auto reduction = linalg::ReduceOp::create(
      *this, terms, fill(shape, identity), dimensions,
      [&](OpBuilder &body, Location location, ValueRange pair) {
        linalg::YieldOp::create(
            body, location,
            ordered::combine(body, location, combiner, pair[1], pair[0]));
      });
  return withShape(reduction.getResult(0), shape);
}

Value TensorBuilder::contract(Value lhs, Value rhs, Type working,
                              int64_t segment) {
  Shape shape = shapeOf(lhs);
  shape.back() = shapeOf(rhs).back();
  Value init = empty(shape, working);
  return withShape(ordered::ContractOp::create(*this, init.getType(), lhs, rhs,
                                               /*chain_scales=*/{}, init,
                                               segment),
                   shape);
}

Value TensorBuilder::dot(Value lhs, Value rhs, Type working, int64_t segment) {
  Shape shape = dropDimensions(shapeOf(lhs), 0);
  Value init = empty(shape, working);
  return withShape(
      ordered::DotOp::create(*this, init.getType(), lhs, rhs, init, segment),
      shape);
}

Value TensorBuilder::convert(Value tensor, Type element) {
  if (getElementTypeOrSelf(tensor) == element)
    return tensor;
  return generate(shapeOf(tensor), element,
                  [&](Point &at) { return at(tensor); });
}

Value TensorBuilder::broadcast(Value tensor, ArrayRef<Extent> shape) {
  if (isSameShape(shapeOf(tensor), shape))
    return tensor;
  return generate(shape, getElementTypeOrSelf(tensor),
                  [&](Point &at) { return at(tensor); });
}

Value TensorBuilder::transpose(Value tensor, ArrayRef<int64_t> permutation) {
  if (isIdentityPermutation(permutation))
    return tensor;
  Shape shape = shapeOf(tensor);
  applyPermutationToVector(shape, permutation);
  return generate(shape, getElementTypeOrSelf(tensor), [&](Point &at) {
    return at.exact(tensor, invertPermutationVector(permutation));
  });
}

Value TensorBuilder::transposeMatrices(Value tensor) {
  Dimensions permutation = getDimensions(0, getRank(tensor));
  std::swap(permutation.end()[-2], permutation.back());
  return transpose(tensor, permutation);
}

Scalar TensorBuilder::extract(Value tensor, ArrayRef<Scalar> coordinates) {
  return {*this,
          tensor::ExtractOp::create(*this, tensor, getValues(coordinates))};
}

Scalar Point::exact(Value value) {
  if (!isa<RankedTensorType>(value.getType()))
    return {builder, value};
  return exact(value,
               getDimensions(shape.size() - getRank(value), shape.size()));
}

Scalar Point::exactLeading(Value tensor) {
  return exact(tensor, getDimensions(0, getRank(tensor)));
}

Scalar Point::across(int64_t dimension, Value tensor) {
  Dimensions dimensions = getDimensions(0, shape.size());
  dimensions.erase(dimensions.begin() + dimension);
  return exact(tensor, dimensions).to(working);
}

Scalar Point::exact(Value tensor, ArrayRef<int64_t> dimensions) {
  SmallVector<AffineExpr> subscripts;
  for (auto [extent, dimension] :
       llvm::zip_equal(builder.shapeOf(tensor), dimensions)) {
    bool repeats = extent.isSameAs(1) && !shape[dimension].isSameAs(1);
    subscripts.push_back(repeats ? builder.getAffineConstantExpr(0)
                                 : builder.getAffineDimExpr(dimension));
  }
  return exact(tensor, AffineMap::get(shape.size(), 0, subscripts,
                                      builder.getContext()));
}

Scalar Point::exact(Value tensor, AffineMap map) {
  for (auto [input, inputMap, element] :
       llvm::zip_equal(inputs, maps, body.getArguments()))
    if (input == tensor && inputMap == map)
      return {builder, element};
  inputs.push_back(tensor);
  maps.push_back(map);
  return {builder,
          body.addArgument(getElementTypeOrSelf(tensor), builder.getLoc())};
}

Scalar Point::keep(Value seed, uint32_t stream, double probability) {
  Scalar index =
      linearize(builder, coordinates(), shape).to(builder.getI64Type());
  numerics::Dropout dropout{exact(seed).getValue(), stream, probability};
  return {builder, dropout.buildKeep(builder, builder.getLoc(),
                                     index.getValue(), working)};
}

Scalar Point::coordinate(int64_t dimension) {
  return {builder, linalg::IndexOp::create(builder, dimension)};
}

SmallVector<Scalar> Point::coordinates(int64_t first) {
  return llvm::map_to_vector(
      getDimensions(first, shape.size()),
      [&](int64_t dimension) { return coordinate(dimension); });
}

} // namespace halfulp::conversion
