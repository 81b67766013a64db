// Gives a sum's values their wide type in place, and converts at the border:
// what comes in is widened, and what goes out is rounded where it is made.

#include "NarrowSums.h"
#include "Report/Origin.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;

namespace halfulp::train {

static Type withElement(Type type, Type element) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped ? shaped.clone(element) : element;
}

static Value createEmptyLike(ImplicitLocOpBuilder &builder, Value tensor,
                             Type element) {
  Type type = withElement(tensor.getType(), element);
  // A destination's sizes are known before the op that fills it has run.
  while (auto op = tensor.getDefiningOp<DestinationStyleOpInterface>())
    tensor = op.getTiedOpOperand(cast<OpResult>(tensor))->get();
  if (auto empty = tensor.getDefiningOp<tensor::EmptyOp>())
    return tensor::EmptyOp::create(builder, type, empty.getDynamicSizes());
  return tensor::EmptyOp::create(
      builder, type,
      tensor::createDynamicDimValues(builder, builder.getLoc(), tensor));
}

/// `value` as a constant of the wider type `element`, if it is one number.
static Value widenConstant(ImplicitLocOpBuilder &builder, Value value,
                           FloatType element) {
  APFloat number(0.0);
  if (!matchPattern(value, m_ConstantFloat(&number)))
    return {};
  bool isInexact = false;
  number.convert(element.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                 &isInexact);
  TypedAttr attribute = FloatAttr::get(element, number);
  if (auto shaped = dyn_cast<ShapedType>(value.getType()))
    attribute = DenseElementsAttr::get(shaped.clone(element), attribute);
  return arith::ConstantOp::create(builder, attribute);
}

static Value convert(ImplicitLocOpBuilder &builder, Value value, Type element) {
  Type own = getElementTypeOrSelf(value);
  if (own == element)
    return value;
  bool widens = own.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth();
  Type type = withElement(value.getType(), element);
  if (widens)
    if (Value constant =
            widenConstant(builder, value, cast<FloatType>(element)))
      return constant;
  auto tensor = dyn_cast<RankedTensorType>(type);
  if (!tensor && widens)
    return arith::ExtFOp::create(builder, type, value);
  if (!tensor)
    return arith::TruncFOp::create(
        builder, withOrigin(builder.getLoc(), {Reason::Result}), type, value);

  Value empty = createEmptyLike(builder, value, element);
  if (value.getDefiningOp<tensor::EmptyOp>())
    return empty;
  if (auto fill = value.getDefiningOp<linalg::FillOp>();
      fill && fill.value().getType() == own)
    return linalg::FillOp::create(
               builder, convert(builder, fill.value(), element), empty)
        .getResult(0);
  AffineMap same = builder.getMultiDimIdentityMap(tensor.getRank());
  SmallVector<utils::IteratorType> iterators(tensor.getRank(),
                                             utils::IteratorType::parallel);
  return linalg::GenericOp::create(
             builder, type, value, empty, ArrayRef{same, same}, iterators,
             [&](OpBuilder &at, Location location, ValueRange elements) {
               ImplicitLocOpBuilder body(location, at);
               linalg::YieldOp::create(body,
                                       convert(body, elements[0], element));
             })
      .getResult(0);
}

namespace {
class Widener {
public:
  explicit Widener(ArrayRef<NarrowSum> sums) : sums(sums) {}

  void run() {
    SmallVector<std::pair<OpOperand *, Type>> wanted = planOperands();
    for (const NarrowSum &sum : sums)
      for (Value value : sum.values)
        value.setType(withElement(value.getType(), sum.wide));
    for (auto [use, element] : wanted)
      use->set(getConverted(use->get(), element, use->getOwner()->getLoc()));
    eraseLeftovers();
  }

private:
  /// The element types that operands are converted to, in order. Each use of a
  /// sum outside it gets the type that it has now.
  SmallVector<std::pair<OpOperand *, Type>> planOperands() const {
    DenseMap<OpOperand *, const NarrowSum *> takers;
    for (const NarrowSum &sum : sums)
      for (OpOperand *use : sum.operands)
        takers[use] = &sum;
    SmallVector<std::pair<OpOperand *, Type>> wanted;
    for (const NarrowSum &sum : sums)
      for (Value value : sum.values)
        for (OpOperand &use : value.getUses()) {
          const NarrowSum *taker = takers.lookup(&use);
          bool staysWide =
              taker == &sum || (taker && taker->op->isProperAncestor(sum.op));
          if (!staysWide && !isa<tensor::DimOp>(use.getOwner()))
            wanted.emplace_back(&use, getElementTypeOrSelf(value));
        }
    for (const NarrowSum &sum : sums)
      for (OpOperand *use : sum.operands)
        wanted.emplace_back(use, sum.wide);
    return wanted;
  }

  Value getConverted(Value value, Type element, Location user) {
    Value &result = converted[{value, element}];
    if (!result) {
      Operation *op = value.getDefiningOp();
      ImplicitLocOpBuilder builder(op ? op->getLoc() : user, user.getContext());
      builder.setInsertionPointAfterValue(value);
      result = convert(builder, value, element);
      if (op && result != value)
        bypassed.insert(op);
    }
    return result;
  }

  /// Erases the casts within the sums, and the narrow starts that nothing reads
  /// any more. Code that was dead before stays.
  void eraseLeftovers() {
    for (const NarrowSum &sum : sums)
      for (Value value : sum.values)
        if (Operation *op = value.getDefiningOp();
            isa_and_present<arith::ExtFOp, arith::TruncFOp>(op)) {
          value.replaceAllUsesWith(op->getOperand(0));
          bypassed.insert(op);
        }
    while (!bypassed.empty()) {
      Operation *op = bypassed.pop_back_val();
      if (!isOpTriviallyDead(op))
        continue;
      for (Value operand : op->getOperands())
        if (Operation *source = operand.getDefiningOp())
          bypassed.insert(source);
      op->walk([&](Operation *nested) { bypassed.remove(nested); });
      op->erase();
    }
  }

  ArrayRef<NarrowSum> sums;
  DenseMap<std::pair<Value, Type>, Value> converted;
  SetVector<Operation *> bypassed;
};
} // namespace

LogicalResult widenNarrowSums(Operation *root) {
  std::vector<NarrowSum> sums = findNarrowSums(root);
  bool canMend = true;
  for (const NarrowSum &sum : sums)
    if (!sum.obstacle.empty()) {
      reportNarrowSum(sum);
      canMend = false;
    }
  if (canMend)
    Widener(sums).run();
  return success(canMend);
}

} // namespace halfulp::train
