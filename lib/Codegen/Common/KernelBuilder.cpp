#include "halfulp/Codegen/Common/KernelBuilder.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace halfulp::codegen {

Type getLanesType(Type element, int64_t width) {
  return width == 1 ? element : VectorType::get(width, element);
}

int64_t getWidth(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.getNumElements() : 1;
}

static bool isNarrowFloat(Type element) {
  return isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32;
}

Type getMemoryType(Type element) {
  if (isNarrowFloat(element) || element.isInteger(1) || element.isIndex())
    return IntegerType::get(element.getContext(), 8 * getByteWidth(element));
  return element;
}

Type KernelBuilder::getPointerType() {
  return LLVM::LLVMPointerType::get(getContext());
}

Value KernelBuilder::toBits(Value value) {
  Type element = getElementTypeOrSelf(value);
  if (!isNarrowFloat(element))
    return value;
  return createOrFold<arith::BitcastOp>(
      getLanesType(getMemoryType(element), getWidth(value)), value);
}

Value KernelBuilder::fromBits(Value value, Type element) {
  if (!isNarrowFloat(element))
    return value;
  return arith::BitcastOp::create(*this, getLanesType(element, getWidth(value)),
                                  value);
}

Value KernelBuilder::fromMemory(Value value, Type element) {
  if (!element.isInteger(1))
    return fromBits(value, element);
  Value zero = constant(getI8Type(), 0, getWidth(value));
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::ne, value, zero);
}

Value KernelBuilder::less(Integer lhs, Integer rhs) {
  Value left = get(lhs), right = get(rhs);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, left, right);
}

Value KernelBuilder::equal(Integer lhs, Integer rhs) {
  Value left = get(lhs), right = get(rhs);
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::eq, left, right);
}

Value KernelBuilder::within(Value value, Integer size) {
  return arith::CmpIOp::create(*this, arith::CmpIPredicate::ult, value,
                               splat(get(size), getWidth(value)));
}

Value KernelBuilder::both(Value lhs, Value rhs) {
  if (!lhs || !rhs)
    return lhs ? lhs : rhs;
  int64_t width = std::max(getWidth(lhs), getWidth(rhs));
  lhs = splat(lhs, width);
  return arith::AndIOp::create(*this, lhs, splat(rhs, width));
}

Value KernelBuilder::either(Value lhs, Value rhs) {
  return arith::OrIOp::create(*this, lhs, rhs);
}

Value KernelBuilder::negate(Value condition) {
  return arith::XOrIOp::create(
      *this, condition, constant(getBoolAttr(true), getWidth(condition)));
}

Value KernelBuilder::any(Value mask) {
  if (getWidth(mask) == 1)
    return mask;
  return vector::ReductionOp::create(*this, vector::CombiningKind::OR, mask);
}

Value KernelBuilder::constant(TypedAttr scalar, int64_t width) {
  Type element = scalar.getType();
  if (isNarrowFloat(element))
    scalar =
        getIntegerAttr(getMemoryType(element),
                       cast<FloatAttr>(scalar).getValue().bitcastToAPInt());
  if (element.isIndex())
    scalar = getI64IntegerAttr(cast<IntegerAttr>(scalar).getInt());
  if (width > 1)
    scalar = DenseElementsAttr::get(VectorType::get(width, scalar.getType()),
                                    Attribute(scalar));
  return fromBits(arith::ConstantOp::create(*this, scalar), element);
}

Value KernelBuilder::constant(Type element, double value, int64_t width) {
  if (isa<FloatType>(element))
    return constant(getFloatAttr(element, value), width);
  return constant(getIntegerAttr(element, static_cast<int64_t>(value)), width);
}

Value KernelBuilder::splat(Value value, int64_t width) {
  if (getWidth(value) == width)
    return value;
  Value bits = toBits(value);
  return fromBits(createOrFold<vector::BroadcastOp>(
                      VectorType::get(width, bits.getType()), bits),
                  value.getType());
}

Value KernelBuilder::sequence(Integer first, int64_t width) {
  if (width == 1)
    return get(first);
  Value steps = arith::ConstantOp::create(
      *this, DenseElementsAttr::get(
                 VectorType::get(width, getI64Type()),
                 ArrayRef(llvm::to_vector(llvm::seq<int64_t>(width)))));
  return createOrFold<arith::AddIOp>(splat(get(first), width), steps);
}

Value KernelBuilder::firstLanes(Integer count, int64_t width) {
  // Comparing 32-bit lanes takes half the registers.
  Value limit = createOrFold<arith::TruncIOp>(getI32Type(),
                                              get(max(min(count, width), 0)));
  Value lanes = createOrFold<arith::TruncIOp>(getLanesType(getI32Type(), width),
                                              sequence(0, width));
  return createOrFold<arith::CmpIOp>(arith::CmpIPredicate::slt, lanes,
                                     splat(limit, width));
}

Value KernelBuilder::select(Value condition, Value onTrue, Value onFalse) {
  if (!condition)
    return onTrue;
  int64_t width =
      std::max({getWidth(condition), getWidth(onTrue), getWidth(onFalse)});
  Value trueBits = splat(toBits(onTrue), width);
  Value falseBits = splat(toBits(onFalse), width);
  return fromBits(
      arith::SelectOp::create(*this, condition, trueBits, falseBits),
      getElementTypeOrSelf(onTrue));
}

Value KernelBuilder::convert(Value value, Type element) {
  Type from = getElementTypeOrSelf(value);
  if (from == element || element.isIndex())
    return value;
  Type type = getLanesType(element, getWidth(value));
  if (from.getIntOrFloatBitWidth() < element.getIntOrFloatBitWidth())
    return arith::ExtFOp::create(*this, type, value);
  if (from.getIntOrFloatBitWidth() == element.getIntOrFloatBitWidth())
    value = convert(value, getF32Type());
  return arith::TruncFOp::create(*this, type, value);
}

void KernelBuilder::assumeAligned(Value pointer, int64_t bytes) {
  alignments[pointer] = bytes;
}

int64_t KernelBuilder::getAlignment(Value pointer) const {
  return alignments.lookup_or(pointer, 1);
}

Value KernelBuilder::advance(Value pointer, Type element, Integer offset) {
  if (offset.isSameAs(0))
    return pointer;
  Value address =
      LLVM::GEPOp::create(*this, pointer.getType(), getMemoryType(element),
                          pointer, ValueRange(get(offset)));
  // Also when it is 1, since an erased op may have had this one's address.
  assumeAligned(address, std::min<int64_t>(getAlignment(pointer),
                                           offset.getAlignment() *
                                               getByteWidth(element)));
  return address;
}

Value KernelBuilder::load(Type element, Value pointer, Integer offset,
                          int64_t width, Value mask) {
  Type stored = getMemoryType(element), type = getLanesType(stored, width);
  Value address = advance(pointer, element, offset);
  unsigned alignment =
      std::max<int64_t>(getAlignment(address), getByteWidth(element));
  if (mask && getWidth(mask) > 1)
    return fromMemory(LLVM::MaskedLoadOp::create(*this, type, address, mask,
                                                 constant(stored, 0, width),
                                                 alignment),
                      element);
  auto read = [&] {
    return LLVM::LoadOp::create(*this, type, address, alignment).getResult();
  };
  return fromMemory(orZero(mask, type, read), element);
}

Value KernelBuilder::gather(Type element, Value pointer, Value offsets,
                            Value mask) {
  int64_t width = getWidth(offsets);
  Type stored = getMemoryType(element);
  Value addresses =
      LLVM::GEPOp::create(*this, VectorType::get(width, pointer.getType()),
                          stored, pointer, ValueRange(offsets));
  mask = splat(mask ? mask : constant(getBoolAttr(true)), width);
  return fromMemory(LLVM::masked_gather::create(
                        *this, getLanesType(stored, width), addresses, mask,
                        constant(stored, 0, width), getByteWidth(element)),
                    element);
}

Value KernelBuilder::hide(Value mask) {
  Type bits = getIntegerType(getWidth(mask));
  Value word = arith::ExtUIOp::create(
      *this, getI64Type(), LLVM::BitcastOp::create(*this, bits, mask));
  auto opaque = LLVM::InlineAsmOp::create(
      *this, word.getType(), word, /*asm_string=*/"", /*constraints=*/"=r,0",
      /*has_side_effects=*/false, /*is_align_stack=*/false,
      LLVM::TailCallKind::None, /*asm_dialect=*/{}, /*operand_attrs=*/{});
  return LLVM::BitcastOp::create(
      *this, mask.getType(),
      arith::TruncIOp::create(*this, bits, opaque.getRes()));
}

void KernelBuilder::store(Value value, Value pointer, Integer offset,
                          Value mask) {
  Type element = getElementTypeOrSelf(value);
  Value address = advance(pointer, element, offset);
  unsigned alignment =
      std::max<int64_t>(getAlignment(address), getByteWidth(element));
  value = toBits(value);
  if (element.isInteger(1))
    value = arith::ExtUIOp::create(
        *this, getLanesType(getI8Type(), getWidth(value)), value);
  if (!mask || getWidth(mask) == 1)
    return when(
        mask, [&] { LLVM::StoreOp::create(*this, value, address, alignment); });
  if (hidesStoreMasks && isa<IntegerType>(getElementTypeOrSelf(value)))
    mask = hide(mask);
  LLVM::MaskedStoreOp::create(*this, value, address, mask, alignment);
}

Value KernelBuilder::allocate(Type element, int64_t count) {
  InsertionGuard guard(*this);
  auto function =
      getInsertionBlock()->getParent()->getParentOfType<FunctionOpInterface>();
  setInsertionPointToStart(&function.front());
  return LLVM::AllocaOp::create(*this, getPointerType(), getMemoryType(element),
                                get(count), /*alignment=*/64);
}

void KernelBuilder::when(Value condition, function_ref<void()> body) {
  if (!condition)
    return body();
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  body();
}

void KernelBuilder::branch(Value condition, function_ref<void()> onTrue,
                           function_ref<void()> onFalse) {
  auto branch = scf::IfOp::create(*this, condition, /*withElseRegion=*/true);
  InsertionGuard guard(*this);
  setInsertionPointToStart(branch.thenBlock());
  onTrue();
  setInsertionPointToStart(branch.elseBlock());
  onFalse();
}

Value KernelBuilder::choose(Value condition, function_ref<Value()> onTrue,
                            function_ref<Value()> onFalse) {
  auto yield = [this](function_ref<Value()> body) {
    return [this, body](OpBuilder &inside, Location) {
      InsertionGuard guard(*this);
      setInsertionPointToStart(inside.getBlock());
      scf::YieldOp::create(*this, body());
    };
  };
  return scf::IfOp::create(*this, condition, yield(onTrue), yield(onFalse))
      .getResult(0);
}

Value KernelBuilder::orZero(Value condition, Type type,
                            function_ref<Value()> body) {
  if (!condition)
    return body();
  return choose(condition, body, [&]() -> Value {
    return arith::ConstantOp::create(*this, getZeroAttr(type));
  });
}

void KernelBuilder::loop(Integer begin, Integer end, Integer step,
                         function_ref<void(Integer)> body) {
  loop(begin, end, step, {}, [&](Integer position, ValueRange) {
    body(position);
    return Values();
  });
}

KernelBuilder::Values
KernelBuilder::loop(Integer begin, Integer end, Integer step,
                    ValueRange initial,
                    function_ref<Values(Integer, ValueRange)> body) {
  if (begin.getConstant() && end.getConstant()) {
    int64_t length = *(end - begin).getConstant();
    if (length <= 0)
      return initial;
    if (length <= step.getConstant().value_or(1))
      return body(begin, initial);
  }
  Value first = get(begin), last = get(end), stride = get(step);
  auto loop =
      scf::ForOp::create(*this, first, last, stride, initial,
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(loop.getBody());
  Integer position(*this, loop.getInductionVar(),
                   std::min(begin.getAlignment(), step.getAlignment()));
  scf::YieldOp::create(*this, body(position, loop.getRegionIterArgs()));
  return loop.getResults();
}

void KernelBuilder::vectorLoop(Integer count, int64_t width,
                               function_ref<void(Integer, Value)> body) {
  Integer whole = count.isMultipleOf(width) ? count : count / width * width;
  loop(0, whole, width, [&](Integer position) { body(position, Value()); });
  if (count.isMultipleOf(width))
    return;
  when(count.getConstant() ? Value() : less(whole, count),
       [&] { body(whole, firstLanes(count - whole, width)); });
}

} // namespace halfulp::codegen
