#include "Tiling.h"

using namespace mlir;

namespace halfulp::nvvm::quantize {

static constexpr int64_t kSmallSide = kRunStride, kLargeSide = 2 * kRunStride;
/// Several blocks then share a multiprocessor, and one loads while another
/// computes.
static constexpr int64_t kTileBytes = int64_t{32} * 1024;
/// Two for each multiprocessor of the largest GPU.
static constexpr int64_t kEnoughTiles =
    2 * getUsualGpu(Chip::Sm89).multiprocessors;
static constexpr int64_t kBytesPerThread = 8 * kVectorBytes;

Value Span::holds(KernelBuilder &builder, Integer place,
                  int64_t multiple) const {
  return isWhole ? Value() : builder.less(place, roundUp(size, multiple));
}

Coordinate Span::getClamped(Integer place, int64_t width) const {
  return Coordinate::consecutive(
      first + (isWhole ? place : min(place, size - width)), width);
}

Span Tiling::cut(Axis axis, Integer size, Integer number) const {
  Integer first = number * sides[axis];
  return {first, size - first, size.isMultipleOf(sides[axis])};
}

Position Place::locate(const Coordinate &row, const Coordinate &column) const {
  return batch ? Position{*batch, row, column} : Position{row, column};
}

Sizes::Sizes(KernelScope &scope, ordered::QuantizeOp op) {
  Integers sizes = scope.getSizes(op.getInput());
  columns = sizes.pop_back_val();
  rows = sizes.pop_back_val();
  matrices = product(sizes);
}

/// The least side along `axis` that holds a block of each copy.
static int64_t getLeastSide(ordered::QuantizeOp op, Axis axis) {
  int64_t side = kSmallSide;
  for (const ordered::QuantizeOp::Copy &copy : op.getCopies())
    side = std::max(side, copy.isColumns == (axis == kRows)
                              ? copy.quantizer.blockTerms
                              : copy.quantizer.blockLines);
  return side;
}

Tiling Tiling::choose(KernelScope &host, ordered::QuantizeOp op) {
  RankedTensorType type = op.getInput().getType();
  Tiling tiling = {.sides = {kLargeSide, kLargeSide},
                   .along = kColumns,
                   .element = type.getElementType(),
                   .threads = 0};
  if (tiling.element.isF64())
    tiling.element = Float32Type::get(op.getContext());
  if (codegen::getContiguousDimension(op.getInput()) == type.getRank() - 2)
    tiling.along = kRows;

  // Large tiles write longer pieces of the copies and their scales.
  Sizes sizes(host, op);
  std::array<int64_t, 2> &sides = tiling.sides;
  auto getBytes = [&] {
    return sides[kRows] * sides[kColumns] * getByteWidth(tiling.element);
  };
  for (Axis axis : {getOther(tiling.along), tiling.along}) {
    Integer size = axis == kRows ? sizes.rows : sizes.columns;
    Integer tiles = sizes.matrices * divideUp(sizes.rows, sides[kRows]) *
                    divideUp(sizes.columns, sides[kColumns]);
    bool mayBeShort = (axis == kRows && op.getGroupSizes()) ||
                      size.getConstant().value_or(kLargeSide) <= kSmallSide;
    if (mayBeShort || getBytes() > kTileBytes ||
        tiles.getConstant().value_or(kEnoughTiles) < kEnoughTiles)
      sides[axis] = getLeastSide(op, axis);
  }
  tiling.threads = std::clamp<int64_t>(getBytes() / kBytesPerThread,
                                       4 * kWarpSize, 8 * kWarpSize);
  return tiling;
}

} // namespace halfulp::nvvm::quantize
