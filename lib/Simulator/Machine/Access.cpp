#include "Access.h"

#include <algorithm>

namespace halfulp::simulator {

Access::Access(Warp &warp, const Instruction &instruction,
               const Operand &address, Space space, LaneMask lanes,
               uint32_t bytes)
    : warp(warp), block(warp.block), instruction(instruction), bytes(bytes) {
  if (address.bytes == 8) {
    const uint64_t *bases = warp.registers.get<uint64_t>(address);
    for (int lane = 0; lane < kLanes; ++lane)
      addresses[lane] = bases[lane] + address.displacement;
  } else {
    const uint32_t *bases = warp.registers.get<uint32_t>(address);
    for (int lane = 0; lane < kLanes; ++lane)
      addresses[lane] = bases[lane] + address.displacement;
  }
  if (space != Space::Generic) {
    lanesIn[static_cast<int>(getWindow(space) ? space : Space::Global)] = lanes;
    return;
  }
  forEachLane(lanes, [&](int lane) {
    Space found = getSpaceOf(addresses[lane]);
    lanesIn[static_cast<int>(found)] |= 1U << lane;
    addresses[lane] -= getWindow(found);
  });
}

void Access::fail(int lane, const std::string &text) const {
  warp.fail(FaultKind::IllegalAddress, instruction, lane, text);
}

void Access::failOutside(int lane, uint32_t size, int64_t offset,
                         const std::string &what, uint64_t limit) const {
  fail(lane, std::to_string(size) + " bytes at offset " +
                 std::to_string(offset) + " are outside " + what +
                 ", which has " + std::to_string(limit) + " bytes");
}

void Access::requireShared() const {
  for (Space space : {Space::Global, Space::Local, Space::Param})
    if (LaneMask lanes = getLanesIn(space))
      fail(getFirstLane(lanes), "its address must be in shared memory");
}

void Access::failMisaligned(int lane) const {
  warp.fail(FaultKind::MisalignedAddress, instruction, lane,
            "the address " + toHex(addresses[lane]) + " is not a multiple of " +
                std::to_string(bytes));
}

static const char *getName(Space space) {
  return space == Space::Shared  ? "shared"
         : space == Space::Local ? "local"
                                 : "parameter";
}

std::pair<const Region &, uint32_t>
Access::findRegion(int lane, Space space,
                   std::span<const Region> regions) const {
  // The hardware too takes only 32 bits. Rounding finds the region of an
  // address that has fallen below the start of its memory.
  uint32_t address = addresses[lane];
  uint32_t number = (address + (1 << (kRegionShift - 1))) >> kRegionShift;
  if (number == kDynamicRegion && space == Space::Shared)
    return {block.dynamicShared, number << kRegionShift};
  if (number - kFirstRegion >= regions.size())
    fail(lane,
         toHex(address) + " comes from no " + getName(space) + " variable");
  return {regions[number - kFirstRegion], number << kRegionShift};
}

uint32_t Access::findOffset(int lane, Space space,
                            std::span<const Region> regions) const {
  auto [region, base] = findRegion(lane, space, regions);
  int32_t offset = addresses[lane] - base;
  int64_t within = int64_t{offset} - region.offset;
  if (within < 0 || within + bytes > region.bytes)
    failOutside(lane, bytes, within,
                std::string(getName(space)) + " memory '" + region.name + "'",
                region.bytes);
  checkAlignment(lane);
  return offset;
}

Offsets Access::findShared() {
  Offsets offsets;
  LaneMask lanes = getLanesIn(Space::Shared);
  // Usually all lanes lie well in the first one's region.
  auto [region, base] =
      findRegion(getFirstLane(lanes), Space::Shared, block.code.shared);
  for (int lane = 0; lane < kLanes; ++lane)
    offsets[lane] = addresses[lane] - base;
  uint32_t start = region.offset, size = bytes;
  uint32_t starts = region.bytes < size ? 0 : region.bytes - size + 1;
  LaneMask others = findLanes([&](int lane) {
    return (offsets[lane] - start >= starts) |
           (offsets[lane] & (size - 1) ? 1 : 0);
  });
  forEachLane(lanes & others, [&](int lane) {
    offsets[lane] = findOffset(lane, Space::Shared, block.code.shared);
  });
  countWavefronts(offsets, lanes, bytes, instruction.opcode == Opcode::Load,
                  block.getCounters(instruction));
  return offsets;
}

std::byte *Access::findLocal(int lane) const {
  return block.local.data() +
         size_t{block.launch.kernel.localBytes} * warp.getThread(lane) +
         findOffset(lane, Space::Local, block.code.local);
}

const std::byte *Access::findParameter(int lane) const {
  return block.launch.parameters.data() +
         findOffset(lane, Space::Param, block.launch.kernel.parameters);
}

void Access::failInGlobal(int lane, uint32_t size) const {
  const Buffer *buffer = block.launch.buffers.find(addresses[lane]);
  if (!buffer)
    fail(lane,
         toHex(addresses[lane]) +
             " is in no buffer of global memory, or in one that has ended");
  size = std::min(size, bytes);
  while (buffer->holds(addresses[lane], size))
    ++lane;
  failOutside(lane, size, addresses[lane] - buffer->address,
              "their buffer in global memory", buffer->bytes);
}

inline std::byte *Access::findGlobal(int lane, uint32_t size) {
  uint64_t address = addresses[lane];
  std::byte *host = block.launch.buffers.translate(address, size);
  if (!host) [[unlikely]]
    failInGlobal(lane, size);
  checkAlignment(lane);

  globalBytes += size;
  uint64_t last = (address + size - 1) / kSectorBytes;
  for (uint64_t sector = address / kSectorBytes; sector <= last; ++sector) {
    uint64_t *end = sectors + sectorCount;
    if (sector > highestSector ||
        (sector != end[-1] && std::find(sectors, end, sector) == end))
      sectors[sectorCount++] = sector;
    highestSector = std::max(highestSector, sector);
  }
  return host;
}

template <typename Visit>
inline void Access::forEachRun(LaneMask lanes, Visit visit) {
  uint64_t follows = 0;
  for (int lane = 1; lane < kLanes; ++lane)
    follows |= uint64_t{addresses[lane] == addresses[lane - 1] + bytes} << lane;
  follows &= lanes & lanes << 1;
  forEachLane(lanes & ~follows, [&](int lane) {
    uint32_t size = bytes * (1 + std::countr_one(follows >> (lane + 1)));
    visit(lane, size, findGlobal(lane, size));
  });
}

void Access::countGlobal(bool reads, bool writes) {
  Counters &counters = block.getCounters(instruction);
  if (block.launch.measuresFootprint)
    for (uint64_t sector : std::span(sectors, sectorCount))
      block.footprint.add(sector);
  if (reads) {
    counters.globalBytesRead += globalBytes;
    counters.globalSectorsRead += sectorCount;
  }
  if (writes) {
    counters.globalBytesWritten += globalBytes;
    counters.globalSectorsWritten += sectorCount;
  }
}

void Access::read(void *data) {
  auto at = [&](int lane) {
    return static_cast<std::byte *>(data) + size_t{bytes} * lane;
  };
  if (LaneMask lanes = getLanesIn(Space::Global)) {
    GlobalLog::Recorder recorder = block.record(warp, instruction, bytes);
    auto copy = [&](int lane, uint32_t size, const std::byte *host) {
      copyBytes(at(lane), host, size);
      recorder.read(lane, host, size);
    };
    if (uint32_t used = instruction.usedBytes; used && used < bytes)
      forEachLane(lanes, [&](int lane) {
        // A kernel that uses the rest after all gets NaNs.
        std::memset(at(lane), kPoisonByte, bytes);
        copy(lane, used, findGlobal(lane, used));
      });
    else
      forEachRun(lanes, copy);
    countGlobal(/*reads=*/true, /*writes=*/false);
  }
  if (LaneMask lanes = getLanesIn(Space::Shared))
    block.shared.read({findShared(), lanes, bytes, getStamp()}, at(0));
  forEachLane(getLanesIn(Space::Local),
              [&](int lane) { copyBytes(at(lane), findLocal(lane), bytes); });
  forEachLane(getLanesIn(Space::Param), [&](int lane) {
    copyBytes(at(lane), findParameter(lane), bytes);
  });
}

void Access::write(const void *data) {
  auto at = [&](int lane) {
    return static_cast<const std::byte *>(data) + size_t{bytes} * lane;
  };
  if (LaneMask lanes = getLanesIn(Space::Param))
    fail(getFirstLane(lanes), "a kernel cannot write its parameters");
  if (LaneMask lanes = getLanesIn(Space::Global)) {
    GlobalLog::Recorder recorder = block.record(warp, instruction, bytes);
    forEachRun(lanes, [&](int lane, uint32_t size, std::byte *host) {
      copyBytes(host, at(lane), size);
      recorder.write(lane, host, {at(lane), size});
    });
    countGlobal(/*reads=*/false, /*writes=*/true);
  }
  if (LaneMask lanes = getLanesIn(Space::Shared))
    block.shared.write({findShared(), lanes, bytes, getStamp()}, at(0));
  forEachLane(getLanesIn(Space::Local),
              [&](int lane) { copyBytes(findLocal(lane), at(lane), bytes); });
}

Pointers Access::update() {
  if (LaneMask lanes = getLanesIn(Space::Param) | getLanesIn(Space::Local))
    fail(getFirstLane(lanes), "an atomic needs global or shared memory");
  Pointers pointers;
  forEachLane(getLanesIn(Space::Global),
              [&](int lane) { pointers[lane] = findGlobal(lane, bytes); });
  countGlobal(/*reads=*/true, /*writes=*/true);
  if (LaneMask lanes = getLanesIn(Space::Shared)) {
    Offsets offsets = findShared();
    block.shared.update({offsets, lanes, bytes, getStamp()});
    forEachLane(lanes, [&](int lane) {
      pointers[lane] = block.shared.getAddress(offsets[lane]);
    });
  }
  return pointers;
}

void Access::findSources(const Offsets &sizes, Pointers &sources) {
  GlobalLog::Recorder recorder = block.record(warp, instruction, bytes);
  LaneMask lanes = getLanesIn(Space::Global);
  LaneMask whole = findLanes([&](int lane) { return sizes[lane] == bytes; });
  forEachRun(lanes & whole, [&](int lane, uint32_t size, std::byte *host) {
    recorder.read(lane, host, size);
    for (uint32_t offset = 0; offset < size; offset += bytes)
      sources[lane++] = host + offset;
  });
  forEachLane(lanes & ~whole, [&](int lane) {
    sources[lane] = findGlobal(lane, sizes[lane]);
    recorder.read(lane, sources[lane], sizes[lane]);
  });
  countGlobal(/*reads=*/true, /*writes=*/false);
}

} // namespace halfulp::simulator
