// Running a warp. Of its diverged paths, that with the lowest rank runs until
// it catches up with another, and then the two are one.

#include "Cluster.h"

#include <algorithm>
#include <utility>

namespace halfulp::simulator {

/// A warp is watched for spinning each time it has gone round loops this often.
static constexpr int kWatchedTrips = 3 * 4 * 5 * 7 * 8;

Warp::Warp(Block &block, int index)
    : block(block), index(index),
      agent(block.rank * countWarps(block.launch) + index),
      registers(block.code, kSpareRows) {
  for (int lane = 0; lane < kLanes; ++lane)
    threadIndices[lane] = getCoordinates(getThread(lane), block.launch.block);
}

uint64_t Warp::getPreset(const Preset &preset, Dim3 blockIndex,
                         int lane) const {
  const Launch &launch = block.launch;
  switch (preset.kind) {
  case Preset::ThreadIndex:
    return threadIndices[lane][preset.index];
  case Preset::BlockSize:
    return launch.block[preset.index];
  case Preset::BlockIndex:
    return blockIndex[preset.index];
  case Preset::GridSize:
    return launch.grid[preset.index];
  case Preset::IndexInCluster:
    return blockIndex[preset.index] % launch.kernel.cluster[preset.index];
  case Preset::ClusterSize:
    return launch.kernel.cluster[preset.index];
  case Preset::ClusterIndex:
    return blockIndex[preset.index] / launch.kernel.cluster[preset.index];
  case Preset::ClusterCount:
    return launch.grid[preset.index] / launch.kernel.cluster[preset.index];
  case Preset::Rank:
    return block.rank;
  case Preset::Ranks:
    return countRanks(launch);
  case Preset::Lane:
    return lane;
  case Preset::Warp:
    return index;
  case Preset::LaneMask:
    return findLanes([&](int other) {
      Mode relation = other < lane    ? Mode::Less
                      : other == lane ? Mode::Equal
                                      : Mode::Greater;
      return (preset.index & static_cast<uint32_t>(relation)) != 0;
    });
  case Preset::DynamicSharedBytes:
    return launch.dynamicSharedBytes;
  case Preset::DynamicSharedAddress:
    return kDynamicRegion << kRegionShift | block.dynamicShared.offset;
  default:
    return launch.variables[preset.index];
  }
}

void Warp::start(Dim3 blockIndex) {
  std::ranges::fill(
      std::as_writable_bytes(registers.getRows().first(block.code.lastingRows)),
      std::byte{kPoisonByte});
  for (const Preset &preset : block.code.presets) {
    auto value = [&](int lane) {
      return getPreset(preset, blockIndex, lane) + preset.addend;
    };
    if (preset.result.bytes == 8)
      registers.set<uint64_t>(preset.result, kAllLanes, value);
    else
      registers.set<uint32_t>(preset.result, kAllLanes, value);
  }
  int lanes = std::min(kLanes, countThreads(block.launch) - getThread(0));
  live = kAllLanes >> (kLanes - lanes);
  paths = {{0, live}};
  state = State::Ready;
  products.reset();
  unwatchedTrips = kWatchedTrips;
  hash = repeats = 0;
}

void Warp::fail(FaultKind kind, const Instruction &instruction, int lane,
                const std::string &text, const Instruction *other) const {
  block.fail(kind, instruction, getThread(lane), text, other);
}

const Instruction &Warp::getInstruction(const Path &path) const {
  return block.code.instructions[path.pc];
}

std::pair<const Instruction &, int> Warp::getPosition() const {
  Path path = state == State::Blocked ? *blocked : paths.back();
  return {getInstruction(path), getFirstLane(path.lanes)};
}

void Warp::place(Path path) {
  if (!path.lanes)
    return;
  for (Path &other : paths) {
    if (other.pc == path.pc && other.isWaiting == path.isWaiting) {
      other.lanes |= path.lanes;
      other.isDeferred = false;
      return;
    }
  }
  paths.push_back(path);
}

std::optional<Warp::Path> Warp::takePath() {
  auto best = std::ranges::min_element(paths, {}, [&](const Path &path) {
    return std::tuple(path.isWaiting, path.isDeferred,
                      getInstruction(path).rank);
  });
  if (best == paths.end() || best->isWaiting)
    return std::nullopt;
  if (best->isDeferred)
    for (Path &path : paths)
      path.isDeferred = false;
  Path path = *best;
  paths.erase(best);
  return path;
}

uint64_t Warp::runPath(Path path, int &trips) {
  uint32_t bound = UINT32_MAX;
  for (const Path &other : paths)
    if (!other.isWaiting && !other.isDeferred)
      bound = std::min(bound, getInstruction(other).rank);

  const Instruction *instructions = block.code.instructions.data();
  const Step *steps = block.steps.data();
  uint64_t *issues = block.issues.data(), issued = 0;
  uint32_t pc = path.pc;
  LaneMask lanes = path.lanes;
  do {
    const Instruction &instruction = instructions[pc];
    const Step &step = steps[pc];
    ++issues[pc++];
    ++issued;
    LaneMask active = lanes;
    if (instruction.guard.isPresent)
      active &= registers.getPredicate(instruction.guard);
    if (!active)
      continue;

    if (products.areInFlight()) [[unlikely]]
      products.watch(*this, instruction, active);
    if ((step.kind == Step::Plain ||
         (step.kind == Step::Aligned && active == kAllLanes) ||
         (step.kind == Step::Members && areAllMembers(instruction, active))) &&
        (!step.isReady || step.isReady(*this, instruction, active))) {
      step.handler(*this, instruction, active);
      continue;
    }
    if (step.kind == Step::Branch) {
      // Every loop has a branch that goes back in the text.
      trips -= instruction.target < pc;
      if (active == lanes && trips) {
        pc = instruction.target;
        continue;
      }
      place({instruction.target, active});
    } else if (step.kind == Step::Exit) {
      live &= ~active;
    } else {
      place({pc - 1, active, /*isWaiting=*/true});
    }
    lanes &= ~active;
    break;
  } while (instructions[pc].rank < bound);
  place({pc, lanes});
  return issued;
}

void Warp::watchForSpinning() {
  std::span<const std::byte> bytes = std::as_bytes(registers.getRows());
  size_t now = std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
  for (const Path &path : paths)
    now += (size_t{path.pc} + 1) * path.lanes;
  if (std::exchange(hash, now) != now)
    return block.cluster.noteProgress();
  ++repeats;
  // It may be waiting for other lanes of this very warp.
  if (std::optional<Path> path = takePath()) {
    path->isDeferred = true;
    place(*path);
  }
}

uint64_t Warp::run(int trips) {
  uint64_t issued = 0;
  trips = std::min(trips, unwatchedTrips);
  unwatchedTrips -= trips;
  while (trips && state == State::Ready) {
    if (meet())
      continue;
    if (std::optional<Path> path = takePath())
      issued += runPath(*path, trips);
    else if (blocked)
      state = State::Blocked;
    else if (live)
      failToMeet();
    else
      state = State::Exited;
  }
  unwatchedTrips += trips;
  if (!unwatchedTrips) {
    unwatchedTrips = kWatchedTrips;
    watchForSpinning();
  }
  return issued;
}

} // namespace halfulp::simulator
