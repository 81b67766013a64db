// How the input of `ordered.quantize` is cut into tiles, one for each block.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_TILING_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_TILING_H

#include "../Device.h"

namespace halfulp::nvvm::quantize {

enum Axis : unsigned { kRows, kColumns };

inline Axis getOther(Axis axis) { return axis == kRows ? kColumns : kRows; }

/// A thread quantizes *runs* of consecutive terms, each of which is one store
/// and one Hadamard transform. A warp takes a *strip* of a tile: some lines,
/// with neighbouring lanes on neighbouring runs of one.
inline constexpr int64_t kRunTerms = kHadamardTerms;
inline constexpr int64_t kLanesPerLine = 4;
inline constexpr int64_t kStripLines = kWarpSize / kLanesPerLine;
/// From one of a thread's runs to its next.
inline constexpr int64_t kRunStride = kLanesPerLine * kRunTerms;

/// The part of an axis that a tile takes.
struct Span {
  /// Whether `place`, counted from `first`, is within the matrix or the group,
  /// once that is padded to `multiple`. Null if every place in the tile is.
  mlir::Value holds(KernelBuilder &builder, Integer place,
                    int64_t multiple = 1) const;
  /// The `width` lanes from `place` on, or the last ones if those are outside.
  Coordinate getClamped(Integer place, int64_t width = 1) const;

  Integer first;
  /// What there is from `first` on, which may be more than a tile.
  Integer size;
  /// Whether no tile crosses the axis's end.
  bool isWhole = false;
};

struct Tiling {
  /// A side is 64 or 128, and holds whole blocks of both copies.
  static Tiling choose(KernelScope &host, ordered::QuantizeOp op);

  /// The span of tile `number` along `axis`, of which there is `size`.
  Span cut(Axis axis, Integer size, Integer number) const;

  std::array<int64_t, 2> sides;
  /// The input's elements are neighbours in memory along this.
  Axis along;
  /// As which shared memory holds them.
  mlir::Type element;
  int64_t threads;
};

/// Where a block's tile lies.
struct Place {
  /// The position in a tensor with the input's batch dimension, if it has one.
  Position locate(const Coordinate &row, const Coordinate &column) const;

  std::optional<Integer> batch;
  std::array<Span, 2> spans;
  /// The position in what has a number for each matrix, or for each group.
  Position each;
  /// The column copy's term for the tile's first row.
  Integer firstTerm;
};

/// The input's number of matrices, of rows and of columns.
struct Sizes {
  Sizes(KernelScope &scope, ordered::QuantizeOp op);

  Integer matrices, rows, columns;
};

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_TILING_H
