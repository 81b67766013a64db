#include "halfulp/Codegen/Common/KernelScope.h"

#include "ScalarOps.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Coordinate.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::codegen {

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
