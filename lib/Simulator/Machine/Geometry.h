// How a launch divides into clusters, blocks, warps and threads.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_GEOMETRY_H
#define HALFULP_LIB_SIMULATOR_MACHINE_GEOMETRY_H

#include "../Ptx/Code.h"
#include "Launch.h"

namespace halfulp::simulator {

inline uint64_t countBlocks(const Launch &launch) {
  return uint64_t{launch.grid[0]} * launch.grid[1] * launch.grid[2];
}

/// The blocks of a cluster.
inline int countRanks(const Launch &launch) {
  const Dim3 &sizes = launch.kernel.cluster;
  return sizes[0] * sizes[1] * sizes[2];
}

inline uint64_t countClusters(const Launch &launch) {
  return countBlocks(launch) / countRanks(launch);
}

inline int countThreads(const Launch &launch) {
  return launch.block[0] * launch.block[1] * launch.block[2];
}

inline int countWarps(const Launch &launch) {
  return (countThreads(launch) + kLanes - 1) / kLanes;
}

/// Blocks and threads are numbered with x fastest.
inline Dim3 getCoordinates(uint64_t number, Dim3 sizes) {
  Dim3 coordinates;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    coordinates[axis] = number % sizes[axis];
    number /= sizes[axis];
  }
  return coordinates;
}

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_GEOMETRY_H
