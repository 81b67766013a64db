#include "TensorMap.h"

#include <algorithm>
#include <cstring>

namespace halfulp::runtime::cuda {

static constexpr size_t kMaxRank = 5;
/// A copy's coordinates are signed words.
static constexpr int64_t kMaxSize = int64_t{1} << 31;

/// Drivers up to CUDA 13.1 set a bit of the second word that a tensor under 128
/// KiB must not have. CUTLASS and Triton clear it too.
static constexpr int kLastFaultyVersion = 13010;
static constexpr uint64_t kLeastLargeBytes = 128 << 10, kLargeBit = 1 << 21;

MaybeError describeTensor(const Driver &driver, void *map, void *data,
                          int64_t elementBytes,
                          std::span<const abi::MapDimension> dimensions) {
  // CUDA 13's header asks more of the host's copy than a kernel does of its
  // own.
  alignas(abi::kTensorMapBytes)
      uint64_t words[abi::kTensorMapBytes / sizeof(uint64_t)] = {};
  std::memcpy(map, words, sizeof(words));
  if (std::ranges::any_of(dimensions, [](auto each) { return each.size <= 0; }))
    return std::nullopt;

  uint64_t sizes[kMaxRank], strides[kMaxRank], reach = 1;
  uint32_t box[kMaxRank], steps[kMaxRank];
  for (size_t axis = 0; const abi::MapDimension &dimension : dimensions) {
    if (dimension.size > kMaxSize)
      return Error{HalfulpErrorUnavailable,
                   "a factor is too large for sm_90a, which takes 2^31 rows or "
                   "columns, 2^30 grouped terms, and 32 GiB of batched "
                   "matrices; compile for sm_89"};
    sizes[axis] = dimension.size;
    strides[axis] = dimension.strideBytes;
    box[axis] = dimension.box;
    steps[axis] = 1;
    reach += (sizes[axis] - 1) * strides[axis];
    ++axis;
  }
  int64_t lineBytes = dimensions[0].box * elementBytes;
  MapSwizzle swizzle = lineBytes == 128  ? kSwizzle128
                       : lineBytes == 64 ? kSwizzle64
                                         : kSwizzle32;
  if (MaybeError error = driver.check(
          driver.cuTensorMapEncodeTiled(
              reinterpret_cast<CUtensorMap_st *>(words),
              elementBytes == 1 ? kMapBytes : kMapHalves, dimensions.size(),
              data, sizes, strides + 1, box, steps, kNoInterleave, swizzle,
              kPromote128, kFillZeros),
          "make a tensor map"))
    return error;
  if (driver.version <= kLastFaultyVersion && reach < kLeastLargeBytes)
    words[1] &= ~kLargeBit;
  std::memcpy(map, words, sizeof(words));
  return std::nullopt;
}

} // namespace halfulp::runtime::cuda
