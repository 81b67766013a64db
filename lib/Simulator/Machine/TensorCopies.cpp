#include "Access.h"
#include "Cluster.h"
#include "TensorMap.h"

#include <algorithm>

namespace halfulp::simulator {

static constexpr uint32_t kBoxAlignment = 128;

static TensorMap readMap(Warp &warp, const Instruction &instruction,
                         const Operand &operand, int lane) {
  uint64_t address =
      warp.registers.getBits(operand, lane) + operand.displacement;
  const Launch &launch = warp.block.launch;
  const std::byte *bytes = launch.buffers.translate(address, TensorMap::kBytes);
  if (getSpaceOf(address) == Space::Param) {
    bytes = Access(warp, instruction, operand, Space::Generic, 1U << lane, 1)
                .findParameter(lane);
    if (std::to_address(launch.parameters.end()) - bytes < TensorMap::kBytes)
      bytes = nullptr;
  }
  if (bytes && address % TensorMap::kAlignment)
    warp.fail(FaultKind::MisalignedAddress, instruction, lane,
              "the tensor map's address is not a multiple of 64");
  TensorMap map;
  if (bytes)
    std::memcpy(&map, bytes, sizeof(map));
  if (map.signature != TensorMap::kSignature || !bytes)
    warp.fail(FaultKind::IllegalAddress, instruction, lane,
              "there is no tensor map at " + toHex(address));
  if (map.rank != instruction.count)
    warp.fail(FaultKind::IllegalInstruction, instruction, lane,
              "the tensor map has " + std::to_string(map.rank) + " dimensions");
  return map;
}

/// The box that `operands`, a map and coordinates, name. Its traffic goes to
/// `counters`.
static TensorCopy findBox(Warp &warp, const Instruction &instruction,
                          const Operand *operands, int lane,
                          Counters &counters) {
  Block &block = warp.block;
  TensorMap map = readMap(warp, instruction, operands[0], lane);
  int64_t corner[TensorMap::kMaxRank] = {};
  uint32_t lineBytes = map.box[0] * map.elementBytes, lines = 1;
  for (int axis = 0; axis < map.rank; ++axis) {
    corner[axis] =
        static_cast<int32_t>(warp.registers.getBits(operands[axis + 1], lane));
    lines *= axis ? map.box[axis] : 1;
  }
  if (corner[0] * map.elementBytes % kChunkBytes)
    warp.fail(FaultKind::IllegalInstruction, instruction, lane,
              "its box starts at element " + std::to_string(corner[0]) +
                  " of a line, which is no multiple of 16 bytes");

  TensorCopy copy{&instruction,      warp.getThread(lane), 0,
                  lines * lineBytes, map.swizzleBytes,     {}};
  int64_t first = std::max<int64_t>(corner[0], 0);
  int64_t end = std::min<int64_t>(corner[0] + map.box[0], map.sizes[0]);
  uint32_t skipped = (first - corner[0]) * map.elementBytes;
  uint32_t bytes = (end - first) * map.elementBytes;
  uint64_t sectors = 0;
  for (uint32_t line = 0; line < lines && first < end; ++line) {
    // Addresses wrap, as the hardware's do.
    uint64_t address = map.address + first * map.elementBytes;
    bool isInside = true;
    for (uint32_t axis = 1, rest = line; axis < map.rank; ++axis) {
      uint64_t position = corner[axis] + rest % map.box[axis];
      rest /= map.box[axis];
      isInside &= position < map.sizes[axis];
      address += position * map.strides[axis - 1];
    }
    if (!isInside)
      continue;
    std::byte *host = block.launch.buffers.translate(address, bytes);
    if (!host)
      warp.fail(FaultKind::IllegalAddress, instruction, lane,
                "line " + std::to_string(line) +
                    " of its box is outside the tensor map's buffer");
    copy.runs.push_back({host, line * lineBytes + skipped, bytes});
    for (uint64_t sector = address / kSectorBytes;
         sector * kSectorBytes < address + bytes; ++sector, ++sectors)
      if (block.launch.measuresFootprint)
        block.footprint.add(sector);
  }

  bool isLoad = instruction.opcode == Opcode::TensorLoad;
  (isLoad ? counters.globalBytesRead : counters.globalBytesWritten) +=
      copy.runs.size() * bytes;
  (isLoad ? counters.globalSectorsRead : counters.globalSectorsWritten) +=
      sectors;
  return copy;
}

/// Calls `visit(offset in the run, place in shared memory, bytes)`.
template <typename Visit>
static void forEachChunk(const TensorCopy &copy, TensorCopy::Run run,
                         SharedMemory &shared, Visit visit) {
  for (uint32_t at = 0; at < run.bytes; at += kChunkBytes)
    visit(at,
          shared.getAddress(
              swizzle(copy.offset + run.start + at, copy.swizzleBytes)),
          std::min(run.bytes - at, kChunkBytes));
}

void TensorCopy::load(SharedMemory &shared) const {
  for (uint32_t at = 0; at < bytes; at += kChunkBytes)
    std::memset(shared.getAddress(swizzle(offset + at, swizzleBytes)), 0,
                kChunkBytes);
  for (Run run : runs)
    forEachChunk(*this, run, shared,
                 [&](uint32_t at, std::byte *place, uint32_t size) {
                   copyBytes(place, run.host + at, size);
                 });
}

static void startLoad(Warp &warp, const Instruction &instruction, int lane) {
  const Operand *operands = instruction.operands.data();
  const Operand *last = operands + 2 + instruction.count;
  TensorCopy copy = findBox(warp, instruction, operands + 1, lane,
                            warp.block.getCounters(instruction));
  GlobalLog::Recorder recorder =
      warp.block.record(warp, instruction, UINT16_MAX);
  for (TensorCopy::Run run : copy.runs)
    recorder.read(lane, run.host, run.bytes);

  SharedPlace box = SharedPlace::find(warp, instruction, operands[0], lane,
                                      copy.bytes, kBoxAlignment);
  SharedPlace barrier = Mbarriers::locate(warp, instruction, last[0], lane);
  copy.offset = box.offset;
  if (&box.block != &barrier.block)
    warp.fail(FaultKind::IllegalAddress, instruction, lane,
              "its box and its mbarrier are in different blocks");
  LaneMask ranks =
      instruction.has(Flag::Multicast)
          ? static_cast<uint16_t>(warp.registers.getBits(last[1], lane))
          : 1U << box.block.rank;
  forEachLane(ranks, [&](int rank) {
    barrier.inBlock(rank, warp, instruction, lane)
        .block.mbarriers.addCopy(barrier.offset, copy, warp, lane);
  });
}

static bool areOperandsUniform(Warp &warp, const Instruction &instruction,
                               LaneMask lanes) {
  bool areUniform = true;
  for (const Operand &operand : instruction.operands) {
    uint64_t first = warp.registers.getBits(operand, getFirstLane(lanes));
    forEachLane(lanes, [&](int lane) {
      areUniform &= warp.registers.getBits(operand, lane) == first;
    });
  }
  return areUniform;
}

void TensorStores::start(Warp &warp, const Instruction &instruction,
                         LaneMask lanes) {
  // CUTLASS has a whole warp ask for one store, which is one instruction of the
  // uniform data path in SASS. So it counts once.
  bool isOneCopy = areOperandsUniform(warp, instruction, lanes);
  Counters repeats;
  forEachLane(lanes, [&](int lane) {
    bool isRepeat = isOneCopy && lane != getFirstLane(lanes);
    start(warp, instruction, lane,
          isRepeat ? repeats : warp.block.getCounters(instruction));
  });
}

void TensorStores::start(Warp &warp, const Instruction &instruction, int lane,
                         Counters &counters) {
  Block &block = warp.block;
  const Operand *operands = instruction.operands.data();
  TensorCopy copy = findBox(warp, instruction, operands, lane, counters);
  copy.offset =
      SharedPlace::find(warp, instruction, operands[1 + instruction.count],
                        lane, copy.bytes, kBoxAlignment)
          .offset;
  if (!unit)
    unit = block.cluster.addUnit(warp, instruction);
  int asker = warp.agent * kLanes + lane;
  block.shared.readByUnit(copy.offset, copy.bytes,
                          block.getStamp(*unit, block.getPc(instruction)),
                          {&asker, 1});
  pending.push_back({std::move(copy), groups[lane], block.order.advance()});
}

void TensorStores::commit(LaneMask lanes) {
  forEachLane(lanes, [&](int lane) { ++groups[lane]; });
}

void TensorStores::wait(Warp &warp, LaneMask lanes, uint32_t recent) {
  Block &block = warp.block;
  std::erase_if(pending, [&](const Store &store) {
    const TensorCopy &copy = store.copy;
    int lane = copy.thread % kLanes;
    if (!hasLane(lanes, lane) || groups[lane] - store.group <= recent)
      return false;
    GlobalLog::Recorder recorder =
        block.record(warp, *copy.instruction, UINT16_MAX);
    for (TensorCopy::Run run : copy.runs) {
      forEachChunk(copy, run, block.shared,
                   [&](uint32_t at, const std::byte *place, uint32_t size) {
                     copyBytes(run.host + at, place, size);
                   });
      recorder.write(lane, run.host, {run.host, run.bytes});
    }
    block.order.acquire(warp.agent, *unit, store.time);
    return true;
  });
}

void TensorStores::checkEnded(const Warp &warp) const {
  if (!pending.empty())
    warp.fail(FaultKind::Race, *pending[0].copy.instruction,
              pending[0].copy.thread % kLanes,
              "it exits without waiting for this copy to read shared memory");
}

Step chooseTensorCopy(const Instruction &) {
  return {Step::Plain, [](Warp &warp, const Instruction &at, LaneMask lanes) {
            switch (at.opcode) {
            case Opcode::TensorLoad:
              return forEachLane(lanes,
                                 [&](int lane) { startLoad(warp, at, lane); });
            case Opcode::TensorStore:
              return warp.stores.start(warp, at, lanes);
            case Opcode::BulkCommit:
              return warp.stores.commit(lanes);
            case Opcode::BulkWait:
              return warp.stores.wait(
                  warp, lanes, warp.registers.getBits(at.operands[0], 0));
            default:
              return warp.block.order.fence(warp.agent);
            }
          }};
}

} // namespace halfulp::simulator
