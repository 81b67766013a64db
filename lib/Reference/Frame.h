// The values of one call.

#ifndef HALFULP_LIB_REFERENCE_FRAME_H
#define HALFULP_LIB_REFERENCE_FRAME_H

#include "Elements.h"
#include "Layout.h"
#include "halfulp/Interfaces/ShapeRule.h"

#include <memory>

namespace halfulp::reference {

/// Holds each live value, and so can evaluate shape rules to constants.
class Frame final : public ShapeContext {
public:
  Tensor &operator[](mlir::Value value) { return *tensors.find(value)->second; }

  /// Gives `value` the elements of `tensor`, if that is of its type.
  mlir::LogicalResult bind(mlir::Value value, Tensor tensor);
  /// Makes `result` zeros of `shape`.
  mlir::LogicalResult allocate(mlir::Value result,
                               llvm::ArrayRef<Extent> shape);
  void release(mlir::Value value) { tensors.erase(value); }

  /// The number in an integer scalar, or in a tensor of one integer.
  int64_t getInteger(mlir::Value value);

  /// The sizes that `values` broadcast to, which a shape rule has checked.
  llvm::SmallVector<int64_t> getBroadcastSizes(mlir::ValueRange values);

  Shape shapeOf(mlir::Value value) override;
  Extent extentOf(mlir::Value index) override { return getInteger(index); }

private:
  void check(Relation, Extent, Extent, const llvm::Twine &message) override;

  /// Boxed, so that references to them survive a new entry.
  llvm::DenseMap<mlir::Value, std::unique_ptr<Tensor>> tensors;
};

/// A frame as an op with the working type `T` sees it (N3). Every integer type
/// is worked on as int64_t.
template <typename T>
class Working {
public:
  Working(Frame &frame, mlir::Type type) : frame(frame), type(type) {}

  Sizes sizes(mlir::Value value) const { return frame[value].sizes; }

  /// The elements of `value`, converted to the working type.
  std::vector<T> read(mlir::Value value) const {
    if constexpr (std::is_integral_v<T>)
      return decode<T>(convert(frame[value], type));
    else
      return decode<T>(frame[value]);
  }

  /// The same, broadcast to `shape`.
  std::vector<T> read(mlir::Value value, Sizes shape) const {
    return gather(read(value), broadcastOffsets(sizes(value), shape));
  }

  /// Rounds once, to the type of `result`.
  void write(mlir::Value result, const std::vector<T> &numbers) const {
    frame[result].bytes = encode(numbers, frame[result].elementType);
  }

  Frame &frame;

private:
  mlir::Type type;
};

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_FRAME_H
