#include "Frame.h"

#include "halfulp/Support/ByteWidth.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallVectorExtras.h"

using namespace mlir;

namespace halfulp::reference {

/// Nothing if a size is negative, or if any product of sizes could overflow.
static std::optional<size_t> countBytes(Type element, Sizes sizes) {
  int64_t bytes = getByteWidth(element);
  for (int64_t size : sizes)
    if (size < 0 || llvm::MulOverflow(bytes, std::max<int64_t>(size, 1), bytes))
      return std::nullopt;
  return llvm::is_contained(sizes, 0) ? 0 : bytes;
}

static LogicalResult checkHoldable(Value value) {
  Type type = value.getType();
  auto tensor = dyn_cast<RankedTensorType>(type);
  Type element = tensor ? tensor.getElementType() : type;
  // Only the parts of a quantized copy are FP8, and `Copy` reads their bytes.
  if (isElementType(element) ||
      (tensor &&
       isa<Float8E4M3FNType, Float8E5M2Type, Float8E8M0FNUType>(element)))
    return success();
  return emitError(value.getLoc(), "the reference interpreter cannot hold ")
         << type
         << "; use a scalar or a ranked tensor of the train dialect's types";
}

LogicalResult Frame::bind(Value value, Tensor tensor) {
  if (failed(checkHoldable(value)))
    return failure();
  auto reject = [&] {
    InFlightDiagnostic error = emitError(value.getLoc());
    if (auto argument = dyn_cast<BlockArgument>(value))
      error << "argument " << argument.getArgNumber();
    else
      error << "the result of '" << value.getDefiningOp()->getName() << "'";
    return std::move(error) << " must be " << value.getType() << ", but has ";
  };

  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (tensor.elementType != getElementTypeOrSelf(value))
    return reject() << "elements of " << tensor.elementType;
  if (llvm::any_of(tensor.sizes, [](int64_t size) { return size < 0; }) ||
      failed(verifyCompatibleShape(tensor.sizes,
                                   type ? type.getShape() : Sizes())))
    return reject() << "the sizes [" << tensor.sizes << "]";
  if (countBytes(tensor.elementType, tensor.sizes) != tensor.bytes.size())
    return reject() << tensor.bytes.size() << " bytes for the sizes ["
                    << tensor.sizes << "]";
  tensors[value] = std::make_unique<Tensor>(std::move(tensor));
  return success();
}

static SmallVector<int64_t> getSizes(ArrayRef<Extent> shape) {
  return llvm::map_to_vector(shape, std::mem_fn(&Extent::getConstant));
}

LogicalResult Frame::allocate(Value result, ArrayRef<Extent> shape) {
  if (failed(checkHoldable(result)))
    return failure();
  Tensor tensor{getElementTypeOrSelf(result), getSizes(shape), {}};
  std::optional<size_t> bytes = countBytes(tensor.elementType, tensor.sizes);
  if (!bytes)
    return result.getDefiningOp()->emitOpError("cannot have the sizes [")
           << tensor.sizes
           << "]; they must not be negative or overflow 64 bits";
  tensor.bytes.resize(*bytes);
  return bind(result, std::move(tensor));
}

int64_t Frame::getInteger(Value value) {
  return decode<int64_t>((*this)[value]).front();
}

SmallVector<int64_t> Frame::getBroadcastSizes(ValueRange values) {
  return getSizes(broadcast(values));
}

Shape Frame::shapeOf(Value value) { return Shape(Sizes((*this)[value].sizes)); }

// Every extent here is a constant but INT64_MIN, which reads as unknown.
void Frame::check(Relation, Extent, Extent, const Twine &message) {
  (void)reject(message);
}

} // namespace halfulp::reference
