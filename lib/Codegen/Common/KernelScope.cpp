#include "halfulp/Codegen/Common/KernelScope.h"

#include "Prepared.h"
#include "halfulp/Codegen/Common/Coordinate.h"
#include "halfulp/Support/Division.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::codegen {

static Type replaceIndex(Type type) {
  return type.isIndex() ? IntegerType::get(type.getContext(), 64) : type;
}

/// `divisor`, or 1 where dividing by it would trap. A kernel goes on after a
/// failed check, and lanes outside a mask hold any value.
static Value makeSafeDivisor(KernelBuilder &builder, Value dividend,
                             Value divisor, bool isSigned) {
  if (APInt constant; matchPattern(divisor, m_ConstantInt(&constant)) &&
                      constant.isStrictlyPositive())
    return divisor;
  Type type = getElementTypeOrSelf(divisor);
  unsigned bits = type.getIntOrFloatBitWidth();
  auto is = [&](Value value, const APInt &number) -> Value {
    return arith::CmpIOp::create(
        builder, arith::CmpIPredicate::eq, value,
        builder.constant(builder.getIntegerAttr(type, number),
                         getWidth(value)));
  };
  Value traps = is(divisor, APInt::getZero(bits));
  if (isSigned) {
    Value least = is(dividend, APInt::getSignedMinValue(bits));
    traps = arith::OrIOp::create(
        builder, traps,
        builder.both(least, is(divisor, APInt::getAllOnes(bits))));
  }
  return builder.select(traps, builder.constant(type, 1), divisor);
}

SmallVector<Value> emitScalarOp(KernelBuilder &builder, Operation *op,
                                ValueRange operands) {
  if (auto constant = dyn_cast<arith::ConstantOp>(op))
    return {builder.constant(constant.getValue())};
  if (isa<arith::SelectOp>(op))
    return {builder.select(operands[0], operands[1], operands[2])};

  int64_t width = 1;
  for (Value operand : operands)
    width = std::max(width, getWidth(operand));
  OperationState state(op->getLoc(), op->getName());
  for (Value operand : operands)
    state.addOperands(builder.splat(operand, width));
  for (Type type : op->getResultTypes())
    state.addTypes(getLanesType(replaceIndex(type), width));

  if (isa<arith::IndexCastOp, arith::IndexCastUIOp>(op)) {
    Value operand = operands.front();
    Type type = state.types.front();
    if (operand.getType() == type)
      return {operand};
    if (op->getOperand(0).getType().isIndex())
      return {arith::TruncIOp::create(builder, type, operand)};
    if (isa<arith::IndexCastOp>(op))
      return {arith::ExtSIOp::create(builder, type, operand)};
    return {arith::ExtUIOp::create(builder, type, operand)};
  }
  if (isIntegerDivision(op))
    state.operands[1] = makeSafeDivisor(
        builder, state.operands[0], state.operands[1],
        !isa<arith::CeilDivUIOp, arith::DivUIOp, arith::RemUIOp>(op));
  state.addAttributes(op->getAttrs());
  return builder.OpBuilder::create(state)->getResults();
}

/// The address of a global that holds `elements`, beside the current function.
static Value emitConstantBuffer(KernelBuilder &builder,
                                DenseElementsAttr elements, const Twine &name) {
  Operation *module = SymbolTable::getNearestSymbolTable(
      builder.getInsertionBlock()->getParentOp());
  std::string symbol = name.str();
  if (!SymbolTable::lookupSymbolIn(module, symbol)) {
    std::string bytes;
    if (elements.getElementType().isInteger(1))
      llvm::append_range(bytes, elements.getValues<bool>());
    else
      llvm::append_range(bytes, elements.getRawData());
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&module->getRegion(0).front());
    LLVM::GlobalOp::create(
        builder, LLVM::LLVMArrayType::get(builder.getI8Type(), bytes.size()),
        /*isConstant=*/true, LLVM::Linkage::Internal, symbol,
        builder.getStringAttr(bytes), /*alignment=*/64);
  }
  return LLVM::AddressOfOp::create(builder, builder.getPointerType(), symbol);
}

SmallVector<Type> KernelScope::getFlatTypes(func::FuncOp kernel) {
  MLIRContext *context = kernel.getContext();
  Type pointer = LLVM::LLVMPointerType::get(context);
  SmallVector<Type> types = {pointer};
  for (Type type : kernel.getArgumentTypes()) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    types.push_back(tensor                 ? pointer
                    : isa<FloatType>(type) ? getMemoryType(type)
                                           : replaceIndex(type));
    if (tensor)
      types.append(tensor.getNumDynamicDims(), IntegerType::get(context, 64));
  }
  return types;
}

KernelScope::KernelScope(const Kernel &kernel, KernelBuilder &builder,
                         ValueRange flatArguments)
    : kernel(kernel), builder(builder), faultWord(flatArguments.front()) {
  func::FuncOp function = kernel.getFunction();
  DenseMap<std::pair<Value, int64_t>, Value> sizes;
  auto next = std::next(flatArguments.begin());
  for (Value argument : function.getArguments()) {
    auto tensor = dyn_cast<RankedTensorType>(argument.getType());
    if (!tensor) {
      scalars.map(argument, builder.fromBits(*next++, argument.getType()));
      continue;
    }
    buffers[argument] = *next++;
    for (int64_t dimension : llvm::seq(tensor.getRank()))
      if (tensor.isDynamicDim(dimension))
        sizes[{argument, dimension}] = *next++;
  }

  for (auto [position, op] :
       llvm::enumerate(function.front().without_terminator())) {
    if (auto dim = dyn_cast<tensor::DimOp>(op)) {
      scalars.map(dim.getResult(),
                  sizes.at({dim.getSource(), *dim.getConstantIndex()}));
    } else if (!isa<RankedTensorType>(op.getResult(0).getType())) {
      auto operands = llvm::map_to_vector(
          op.getOperands(), [&](Value operand) { return getScalar(operand); });
      scalars.map(op.getResults(), emitScalarOp(builder, &op, operands));
    } else if (auto constant = dyn_cast<arith::ConstantOp>(op)) {
      auto elements = cast<DenseElementsAttr>(constant.getValue());
      if (!elements.isSplat())
        buffers[constant] = emitConstantBuffer(
            builder, elements,
            function.getName() + "_constant_" + Twine(position));
    }
  }
}

Value KernelScope::getScalar(Value scalar) const {
  return scalars.lookup(scalar);
}

Integer KernelScope::getInteger(OpFoldResult index) const {
  if (std::optional<int64_t> constant = getConstantIntValue(index))
    return *constant;
  auto scalar = cast<Value>(index);
  return {builder, getScalar(scalar), multiples.lookup_or(scalar, 1)};
}

void KernelScope::assumeMultiple(Value index, int64_t multiple) {
  multiples[index] = std::max(multiples.lookup(index), multiple);
}

SmallVector<Integer> KernelScope::getSizes(Value tensor) const {
  SmallVector<Integer> sizes;
  for (Extent extent : kernel.shapeOf(tensor))
    sizes.push_back(extent.isConstant() ? Integer(extent.getConstant())
                                        : getInteger(extent.getValue()));
  if (kernel.isFlat())
    return {product(sizes)};
  for (size_t outer : llvm::seq(1u, kernel.countMerged(tensor)))
    sizes.back() =
        std::exchange(sizes[sizes.size() - 1 - outer], 1) * sizes.back();
  return sizes;
}

std::optional<unsigned> KernelScope::findColumns(Value tensor) const {
  return kernel.isFlat() ? 0 : getColumnDimension(tensor);
}

Integer KernelScope::getRows(Value tensor) const {
  return product(ArrayRef<Integer>(getSizes(tensor))
                     .take_front(findColumns(tensor).value_or(0)));
}

Integer KernelScope::getColumns(Value tensor) const {
  std::optional<unsigned> dimension = findColumns(tensor);
  return dimension ? getSizes(tensor)[*dimension] : 1;
}

Integer KernelScope::getRowStart(const Kernel::Output &output,
                                 Integer row) const {
  if (!output.order.empty()) {
    SmallVector<Integer> sizes = getSizes(output.value);
    Position position = delinearize(builder, row, ArrayRef(sizes).drop_back());
    row = 0;
    for (unsigned dimension : output.order)
      row = row * sizes[dimension] + position[dimension].getBase();
  }
  return row * getColumns(output.destination);
}

Value KernelScope::getBuffer(Value tensor) const {
  for (;; tensor = tensor.getDefiningOp()->getOperand(0)) {
    Value buffer = buffers.lookup(tensor);
    if (buffer || !isReshape(tensor.getDefiningOp()))
      return buffer;
  }
}

void KernelScope::setBuffer(Value tensor, Value buffer) {
  buffers[tensor] = buffer;
}

} // namespace halfulp::codegen
