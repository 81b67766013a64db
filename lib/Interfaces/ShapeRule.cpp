#include "halfulp/Interfaces/ShapeRule.h"

#include "mlir/IR/Matchers.h"

#include "halfulp/Interfaces/ShapeRule.cpp.inc"

using namespace mlir;
using namespace halfulp;

static ArrayRef<int64_t> getStaticShape(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? tensor.getShape() : ArrayRef<int64_t>();
}

FailureOr<SmallVector<Shape>> ShapeContext::infer(Operation *next) {
  op = next;
  rejected = false;
  SmallVector<Shape> results;
  if (failed(cast<ShapeRuleOpInterface>(op).inferShapes(*this, results)) ||
      rejected)
    return failure();
  if (results.size() != op->getNumResults())
    return reject("needs " + Twine(results.size()) + " results, but has " +
                  Twine(op->getNumResults()));
  for (auto [shape, type] : llvm::zip_equal(results, op->getResultTypes())) {
    ArrayRef<int64_t> declared = getStaticShape(type);
    if (shape.size() != declared.size())
      return reject("gives a result of rank " + Twine(shape.size()) +
                    ", but its type has rank " + Twine(declared.size()));
    for (auto [extent, size] : llvm::zip_equal(shape, declared))
      if (ShapedType::isStatic(size))
        extent = requireEqual(extent, size, "computed and declared sizes");
    if (failed(requireCountable(shape)))
      return failure();
  }
  if (rejected)
    return failure();
  return results;
}

Shape ShapeContext::shapeOf(Value value) {
  return Shape(getStaticShape(value.getType()));
}

Extent ShapeContext::extentOf(Value index) {
  APInt constant;
  if (matchPattern(index, m_ConstantInt(&constant)))
    return constant.getSExtValue();
  return {};
}

Shape ShapeContext::mix(ArrayRef<int64_t> constants, ValueRange values) {
  Shape shape;
  auto next = values.begin();
  for (int64_t constant : constants) {
    if (ShapedType::isStatic(constant))
      shape.push_back(constant);
    else
      shape.push_back(next == values.end() ? Extent() : extentOf(*next++));
  }
  size_t wanted = llvm::count_if(constants, ShapedType::isDynamic);
  if (wanted != values.size())
    (void)reject("needs a value for each of its " + Twine(wanted) +
                 " dynamic sizes, but has " + Twine(values.size()));
  return shape;
}

FailureOr<Shape> ShapeContext::sizesOf(Type type, ValueRange values) {
  Shape shape = mix(getStaticShape(type), values);
  for (Extent extent : shape)
    requireAtMost(0, extent, "sizes that are not negative");
  if (rejected)
    return failure();
  return shape;
}

Shape ShapeContext::broadcast(ValueRange values, unsigned ignored) {
  // Dimensions align at the end, so this is built in reverse.
  SmallVector<std::optional<Extent>> reversed;
  for (Value value : values) {
    ArrayRef<int64_t> declared =
        getStaticShape(value.getType()).drop_back(ignored);
    Shape shape = shapeOf(value);
    reversed.resize(std::max(reversed.size(), declared.size()));
    for (auto [dimension, size] : llvm::enumerate(declared)) {
      if (size == 1)
        continue;
      std::optional<Extent> &known = reversed[declared.size() - 1 - dimension];
      known = known ? requireEqual(*known, shape[dimension],
                                   "sizes where neither is a static 1")
                    : shape[dimension];
    }
  }
  Shape result;
  for (const std::optional<Extent> &extent : llvm::reverse(reversed))
    result.push_back(extent.value_or(1));
  return result;
}

/// Gives a harmless size, since the wrapped one may read as unknown.
Extent ShapeContext::rejectOverflow() {
  (void)reject("has a size that overflows 64 bits");
  return 1;
}

Extent ShapeContext::add(Extent lhs, Extent rhs) {
  if (lhs.isConstant() && rhs.isConstant()) {
    int64_t sum;
    if (llvm::AddOverflow(lhs.getConstant(), rhs.getConstant(), sum))
      return rejectOverflow();
    return sum;
  }
  if (lhs.isSameAs(0) || rhs.isSameAs(0))
    return lhs.isSameAs(0) ? rhs : lhs;
  return compute(Arithmetic::Add, lhs, rhs);
}

Extent ShapeContext::multiply(Extent lhs, Extent rhs) {
  if (lhs.isConstant() && rhs.isConstant()) {
    int64_t product;
    if (llvm::MulOverflow(lhs.getConstant(), rhs.getConstant(), product))
      return rejectOverflow();
    return product;
  }
  if (lhs.isSameAs(1) || rhs.isSameAs(1))
    return lhs.isSameAs(1) ? rhs : lhs;
  return compute(Arithmetic::Multiply, lhs, rhs);
}

Extent ShapeContext::divide(Extent lhs, int64_t divisor) {
  assert(divisor > 0 && "a rule checks its attributes first");
  if (lhs.isConstant())
    return lhs.getConstant() / divisor;
  return divisor == 1 ? lhs : compute(Arithmetic::Divide, lhs, divisor);
}

Extent ShapeContext::product(ArrayRef<Extent> extents) {
  // Constants go last, so that equal products tend to be the same value.
  Extent dynamic = 1, constant = 1;
  for (Extent extent : extents) {
    Extent &part = extent.isConstant() ? constant : dynamic;
    part = multiply(part, extent);
  }
  return multiply(dynamic, constant);
}

Extent ShapeContext::requireEqual(Extent lhs, Extent rhs, const Twine &what) {
  if (lhs.isSameAs(rhs))
    return lhs;
  if (lhs.isConstant() && rhs.isConstant())
    (void)reject("needs equal " + what + ", but has " +
                 Twine(lhs.getConstant()) + " and " + Twine(rhs.getConstant()));
  else
    check(Relation::Equal, lhs, rhs, "needs equal " + what);
  return rhs.isConstant() ? rhs : lhs;
}

void ShapeContext::requireEqual(ArrayRef<Extent> lhs, ArrayRef<Extent> rhs,
                                const Twine &what) {
  if (lhs.size() != rhs.size()) {
    (void)reject("needs equal " + what + ", but their ranks are " +
                 Twine(lhs.size()) + " and " + Twine(rhs.size()));
    return;
  }
  for (auto [left, right] : llvm::zip_equal(lhs, rhs))
    requireEqual(left, right, what);
}

void ShapeContext::requireAtMost(Extent lhs, Extent rhs, const Twine &need) {
  if (lhs.isSameAs(rhs))
    return;
  if (!lhs.isConstant() || !rhs.isConstant())
    check(Relation::AtMost, lhs, rhs, "needs " + need);
  else if (lhs.getConstant() > rhs.getConstant())
    (void)reject("needs " + need + ", but " + Twine(lhs.getConstant()) +
                 " exceeds " + Twine(rhs.getConstant()));
}

void ShapeContext::requireBroadcastable(Value value, ArrayRef<Extent> shape,
                                        const Twine &what) {
  ArrayRef<int64_t> declared = getStaticShape(value.getType());
  if (declared.size() > shape.size()) {
    (void)reject("cannot broadcast " + what + " from rank " +
                 Twine(declared.size()) + " to rank " + Twine(shape.size()));
    return;
  }
  for (auto [size, from, to] : llvm::zip_equal(
           declared, shapeOf(value), shape.take_back(declared.size())))
    if (size != 1)
      requireEqual(from, to, "sizes to broadcast " + what);
}

LogicalResult ShapeContext::requireCountable(ArrayRef<Extent> shape) {
  Extent elements = 1;
  for (Extent extent : shape)
    if (extent.isConstant() && extent.getConstant() != 0)
      elements = multiply(elements, extent);
  return failure(rejected);
}

LogicalResult ShapeContext::reject(const Twine &message) {
  // What follows from the first fault would only hide it.
  if (!std::exchange(rejected, true))
    op->emitOpError(message);
  return failure();
}

LogicalResult halfulp::detail::verifyShapeRule(Operation *op) {
  return ShapeContext().infer(op);
}
