#include "halfulp/Interfaces/ShapeResolver.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace halfulp;

RankedTensorType halfulp::getTensorType(ArrayRef<Extent> shape, Type element) {
  return RankedTensorType::get(
      llvm::map_to_vector(shape, std::mem_fn(&Extent::getConstant)), element);
}

LogicalResult ShapeResolver::resolve(Operation *op) {
  builder.setInsertionPoint(op);
  FailureOr<SmallVector<Shape>> results = infer(op);
  if (failed(results))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *results))
    record(result, std::move(shape));
  return success();
}

void ShapeResolver::record(Value value, Shape shape) {
  shapes[value] = std::move(shape);
}

void ShapeResolver::bypass(tensor::DimOp dim) {
  Extent extent = extentOf(dim);
  if (extent.getValue() == dim)
    return;
  OpBuilder at(dim);
  dim.replaceAllUsesWith(materialize(at, dim.getLoc(), extent));
}

Shape ShapeResolver::shapeOf(Value value) {
  if (auto known = shapes.find(value); known != shapes.end())
    return llvm::map_to_vector<4>(known->second, [&](Extent extent) {
      return getRepresentative(extent);
    });

  Shape shape = ShapeContext::shapeOf(value);
  auto empty = value.getDefiningOp<tensor::EmptyOp>();
  OpBuilder afterValue(value.getContext());
  afterValue.setInsertionPointAfterValue(value);
  for (auto [dimension, extent] : llvm::enumerate(shape)) {
    if (extent.isConstant())
      continue;
    extent = empty ? extentOf(empty.getDynamicSize(dimension))
                   : Extent(tensor::DimOp::create(afterValue, value.getLoc(),
                                                  value, dimension));
  }
  record(value, shape);
  return shape;
}

Extent ShapeResolver::extentOf(Value index) {
  if (Extent constant = ShapeContext::extentOf(index); constant.isConstant())
    return constant;
  if (auto dim = index.getDefiningOp<tensor::DimOp>()) {
    Shape shape = shapeOf(dim.getSource());
    std::optional<int64_t> dimension = dim.getConstantIndex();
    if (dimension && static_cast<uint64_t>(*dimension) < shape.size())
      return shape[*dimension];
  }
  return getRepresentative(Extent(index));
}

Value ShapeResolver::materialize(OpBuilder &at, Location location,
                                 Extent extent) {
  if (extent.isConstant())
    return arith::ConstantIndexOp::create(at, location, extent.getConstant());
  return extent.getValue();
}

SmallVector<Value> ShapeResolver::materializeDynamic(OpBuilder &at,
                                                     Location location,
                                                     RankedTensorType type,
                                                     ArrayRef<Extent> shape) {
  SmallVector<Value> sizes;
  for (auto [size, extent] : llvm::zip_equal(type.getShape(), shape))
    if (ShapedType::isDynamic(size))
      sizes.push_back(materialize(at, location, extent));
  return sizes;
}

Extent ShapeResolver::getRepresentative(Extent extent) const {
  while (extent.getValue() && equals.contains(extent.getValue()))
    extent = equals.at(extent.getValue());
  return extent;
}

Value ShapeResolver::getValue(Extent extent) {
  if (!extent.isConstant())
    return extent.getValue();
  Value &constant = constants[extent.getConstant()];
  if (!constant)
    constant = materialize(builder, getOp()->getLoc(), extent);
  return constant;
}

/// Whether `sum`, of `lhs` and `rhs`, has not wrapped.
static Value isExactSum(ImplicitLocOpBuilder &builder, Value sum, Value lhs,
                        Value rhs) {
  Value zero = arith::ConstantIndexOp::create(builder, 0);
  Value fell =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, sum, lhs);
  Value subtracts =
      arith::CmpIOp::create(builder, arith::CmpIPredicate::slt, rhs, zero);
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, fell,
                               subtracts);
}

/// Whether the product of `lhs` and `rhs` fits in 64 bits.
static Value isExactProduct(ImplicitLocOpBuilder &builder, Value lhs,
                            Value rhs) {
  auto product = arith::MulSIExtendedOp::create(builder, lhs, rhs);
  Value signBit = arith::ConstantIndexOp::create(builder, 63);
  Value sign = arith::ShRSIOp::create(builder, product.getLow(), signBit);
  return arith::CmpIOp::create(builder, arith::CmpIPredicate::eq,
                               product.getHigh(), sign);
}

static void emitAssertion(OpBuilder &builder, Operation *op, Value condition,
                          const Twine &message) {
  cf::AssertOp::create(
      builder, op->getLoc(), condition,
      ("'" + op->getName().getStringRef() + "' " + message).str());
}

Extent ShapeResolver::compute(Arithmetic kind, Extent lhs, Extent rhs) {
  Value left = getValue(getRepresentative(lhs));
  Value right = getValue(getRepresentative(rhs));
  Value &result = computed[{kind, left, right}];
  if (result)
    return getRepresentative(Extent(result));

  ImplicitLocOpBuilder at(getOp()->getLoc(), builder);
  if (kind == Arithmetic::Divide) {
    result = arith::DivSIOp::create(at, left, right);
    return Extent(result);
  }
  bool adds = kind == Arithmetic::Add;
  if (adds)
    result = arith::AddIOp::create(at, left, right);
  else
    result = arith::MulIOp::create(at, left, right);
  // A size that wrapped could pass the checks that keep reads in bounds (N13).
  if (checks == Checks::Emit)
    emitAssertion(at, getOp(),
                  adds ? isExactSum(at, result, left, right)
                       : isExactProduct(at, left, right),
                  "has a size that overflows 64 bits");
  return Extent(result);
}

void ShapeResolver::check(Relation relation, Extent lhs, Extent rhs,
                          const Twine &message) {
  lhs = getRepresentative(lhs);
  rhs = getRepresentative(rhs);
  if (lhs.isSameAs(rhs))
    return;
  if (relation == Relation::Equal && rhs.getValue())
    equals[rhs.getValue()] = lhs;
  else if (relation == Relation::Equal && lhs.getValue())
    equals[lhs.getValue()] = rhs;
  if (checks == Checks::Omit)
    return;

  Value left = getValue(lhs), right = getValue(rhs);
  if (relation == Relation::AtMost && !ordered.insert({left, right}).second)
    return;
  Location location = getOp()->getLoc();
  auto predicate = relation == Relation::Equal ? arith::CmpIPredicate::eq
                                               : arith::CmpIPredicate::sle;
  emitAssertion(
      builder, getOp(),
      arith::CmpIOp::create(builder, location, predicate, left, right),
      message);
}
