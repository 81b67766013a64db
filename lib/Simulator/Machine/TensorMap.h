// What `cuTensorMapEncodeTiled` writes. Its layout is the simulator's own.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_TENSORMAP_H
#define HALFULP_LIB_SIMULATOR_MACHINE_TENSORMAP_H

#include <cstdint>

namespace halfulp::simulator {

/// What TMA and `wgmma` move at once, and what a swizzle keeps together.
inline constexpr uint32_t kChunkBytes = 16;

struct TensorMap {
  static constexpr int kMaxRank = 5, kBytes = 128, kAlignment = 64;
  static constexpr uint64_t kSignature = 0x70614D726F736E54;

  uint64_t signature = kSignature;
  /// Callers clear a bit here, which some real drivers set wrongly.
  uint64_t unused = 0;
  uint64_t address = 0;
  /// The innermost first. Strides are in bytes, and leave that one out.
  uint64_t sizes[kMaxRank] = {}, strides[kMaxRank - 1] = {};
  uint16_t box[kMaxRank] = {};
  uint8_t rank = 0, elementBytes = 0;
  /// The span of the swizzle: 32, 64 or 128 bytes, or 16 for none.
  uint8_t swizzleBytes = 0;
};
static_assert(sizeof(TensorMap) <= TensorMap::kBytes);

/// Where the byte that would be at `offset` lies in shared memory. Within each
/// `span`, the chunks are permuted by the number of their 128 bytes.
inline uint32_t swizzle(uint32_t offset, uint32_t span) {
  return offset ^ (offset >> 3 & (span - kChunkBytes));
}

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_TENSORMAP_H
