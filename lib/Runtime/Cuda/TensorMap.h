// The descriptors by which Hopper's TMA finds a tensor.

#ifndef HALFULP_LIB_RUNTIME_CUDA_TENSORMAP_H
#define HALFULP_LIB_RUNTIME_CUDA_TENSORMAP_H

#include "Driver.h"
#include "halfulp/Runtime/Abi.h"

#include <span>

namespace halfulp::runtime::cuda {

/// Does what `abi::Context::describeTensor` says.
MaybeError describeTensor(const Driver &driver, void *map, void *data,
                          int64_t elementBytes,
                          std::span<const abi::MapDimension> dimensions);

} // namespace halfulp::runtime::cuda

#endif // HALFULP_LIB_RUNTIME_CUDA_TENSORMAP_H
