// Checks a tensor map as the driver does, and writes it.

#include "../Machine/TensorMap.h"

#include "Device.h"
#include "Driver.h"

#include <cstring>

using namespace halfulp::simulator;
using namespace halfulp::simulator::driver;

/// By `CUtensorMapDataType`, up to bf16.
static constexpr uint8_t kElementBytes[] = {1, 2, 4, 4, 8, 8, 2, 4, 8, 2};
static constexpr unsigned kMaxBox = 256;
/// The largest `CUtensorMapSwizzle` and `CUtensorMapL2promotion` of Hopper.
static constexpr unsigned kMaxSwizzle = 3, kMaxPromotion = 3;

static void setDimensions(TensorMap &map, const uint64_t *sizes,
                          const uint64_t *strides, const uint32_t *box,
                          const uint32_t *steps) {
  require(sizes && box && steps && (strides || map.rank == 1),
          "a pointer is null");
  for (int axis = 0; axis < map.rank; ++axis) {
    require(sizes[axis] >= 1 && sizes[axis] <= uint64_t{1} << 32, "size ", axis,
            " is ", sizes[axis], "; it must be 1 to 2^32");
    require(box[axis] >= 1 && box[axis] <= kMaxBox, "the box's size ", axis,
            " is ", box[axis], "; it must be 1 to 256");
    if (steps[axis] != 1)
      fail(Result::NotSupported, "the simulator takes no element strides");
    map.sizes[axis] = sizes[axis];
    map.box[axis] = box[axis];
  }
  for (int axis = 0; axis < map.rank - 1; ++axis) {
    require(strides[axis] % kChunkBytes == 0 && strides[axis] >> 40 == 0,
            "the stride ", strides[axis], " is no multiple of 16 below 2^40");
    map.strides[axis] = strides[axis];
  }

  unsigned lineBytes = map.box[0] * map.elementBytes;
  require(lineBytes % kChunkBytes == 0, "a line of the box has ", lineBytes,
          " bytes, which is no multiple of 16");
  if (map.swizzleBytes == kChunkBytes)
    return;
  require(lineBytes <= map.swizzleBytes, "a line of the box has ", lineBytes,
          " bytes, more than its swizzle spans");
  if (lineBytes < map.swizzleBytes)
    fail(Result::NotSupported,
         "the simulator needs lines that fill the swizzle");
}

extern "C" Result
cuTensorMapEncodeTiled(void *result, unsigned type, uint32_t rank,
                       void *address, const uint64_t *sizes,
                       const uint64_t *strides, const uint32_t *box,
                       const uint32_t *steps, unsigned interleave,
                       unsigned swizzle, unsigned promotion, unsigned fill) {
  return enter([&](Driver &) {
    if (getDevice(getCurrentContext().device).architecture < 90)
      fail(Result::NotSupported, "this GPU has no TMA");
    require(result &&
                reinterpret_cast<uintptr_t>(result) % TensorMap::kAlignment ==
                    0,
            "the tensor map is not aligned to 64 bytes");
    require(reinterpret_cast<uintptr_t>(address) % kChunkBytes == 0,
            "the tensor is not aligned to 16 bytes");
    require(rank >= 1 && rank <= TensorMap::kMaxRank, "the rank is ", rank,
            "; it must be 1 to 5");
    require(promotion <= kMaxPromotion, "unknown L2 promotion ", promotion);
    if (type >= std::size(kElementBytes) || swizzle > kMaxSwizzle ||
        interleave || fill)
      fail(Result::NotSupported,
           "the simulator lacks this type, swizzle, interleaving or fill");

    TensorMap map;
    map.address = reinterpret_cast<uintptr_t>(address);
    map.rank = rank;
    map.elementBytes = kElementBytes[type];
    map.swizzleBytes = kChunkBytes << swizzle;
    setDimensions(map, sizes, strides, box, steps);
    std::memset(result, 0, TensorMap::kBytes);
    std::memcpy(result, &map, sizeof(map));
  });
}
