#include "Access.h"

#include <algorithm>

namespace halfulp::simulator {

/// Far more than a pipeline has in flight. It bounds the simulator's memory.
static constexpr size_t kMaxPending = 4096;

AsyncCopies::Data AsyncCopies::Copy::read(LaneMask readers) const {
  Data data;
  withConstantSize(bytes, [&](auto bytes) {
    forEachLane(readers, [&](size_t lane) {
      std::byte *to = data.data() + lane * bytes;
      if (sizes[lane] == bytes)
        std::memcpy(to, sources[lane], bytes);
      else
        std::fill(std::copy_n(sources[lane], sizes[lane], to), to + bytes,
                  std::byte{0});
    });
  });
  return data;
}

/// How many bytes each lane reads. The fourth operand is that, or a predicate
/// that says to read none.
static Offsets getSourceSizes(const Warp &warp, const Operand &operand,
                              uint32_t bytes) {
  Offsets sizes;
  if (operand.bytes) {
    std::copy_n(warp.registers.get<uint32_t>(operand), kLanes, sizes.begin());
    return sizes;
  }
  LaneMask ignored = warp.registers.getPredicate(operand);
  for (int lane = 0; lane < kLanes; ++lane)
    sizes[lane] = hasLane(ignored, lane) ? 0 : bytes;
  return sizes;
}

void AsyncCopies::start(Warp &warp, const Instruction &instruction,
                        LaneMask lanes) {
  const std::vector<Operand> &operands = instruction.operands;
  if (pending.size() == kMaxPending)
    warp.fail(FaultKind::Race, instruction, getFirstLane(lanes),
              "it starts cp.async copies and does not wait for them");
  uint32_t bytes = warp.registers.getBits(operands[2], 0);
  Offsets sizes = getSourceSizes(warp, operands[3], bytes);
  if (LaneMask tooLong =
          lanes & findLanes([&](int lane) { return sizes[lane] > bytes; }))
    warp.fail(FaultKind::IllegalInstruction, instruction, getFirstLane(tooLong),
              "a source size of " +
                  std::to_string(sizes[getFirstLane(tooLong)]) +
                  " exceeds the size of the copy");

  Copy &copy = pending.emplace_back();
  copy.pc = warp.block.getPc(instruction);
  copy.bytes = bytes;
  copy.sizes = sizes;
  copy.groups = groups;
  LaneMask reading =
      lanes & findLanes([&](int lane) { return sizes[lane] > 0; });
  Access(warp, instruction, operands[1], Space::Global, reading, bytes)
      .findSources(sizes, copy.sources);
  copy.targets =
      Access(warp, instruction, operands[0], Space::Shared, lanes, bytes)
          .findShared();
  copy.lanes = lanes;
  warp.block.shared.startCopy(
      {copy.targets, lanes, bytes,
       Stamp::make(Stamp::kPending, copy.pc, warp.agent * kLanes)},
      copy.read(lanes).data());
}

void AsyncCopies::commit(LaneMask lanes) {
  for (int lane = 0; lane < kLanes; ++lane)
    groups[lane] += hasLane(lanes, lane);
}

void AsyncCopies::wait(Warp &warp, LaneMask lanes, uint32_t recent) {
  Block &block = warp.block;
  for (Copy &copy : pending) {
    LaneMask landing = copy.lanes & lanes & findLanes([&](int lane) {
                         return groups[lane] - copy.groups[lane] > recent;
                       });
    if (landing)
      block.shared.landCopy(
          {copy.targets, landing, copy.bytes, block.getStamp(warp, copy.pc)},
          copy.read(landing).data());
    copy.lanes &= ~landing;
  }
  std::erase_if(pending, [](const Copy &copy) { return !copy.lanes; });
}

void AsyncCopies::waitForAll(Warp &warp, LaneMask lanes) {
  commit(lanes);
  wait(warp, lanes, 0);
}

bool AsyncCopies::willWrite(int lane, uint32_t offset,
                            std::span<const std::byte> data) const {
  // The oldest, since the last may be the very copy that is being checked.
  auto copy = std::ranges::find_if(pending, [&](const Copy &copy) {
    return hasLane(copy.lanes, lane) &&
           offset - copy.targets[lane] < copy.bytes;
  });
  if (copy == pending.end())
    return false;
  uint32_t at = lane * copy->bytes + offset - copy->targets[lane];
  return std::equal(data.begin(), data.end(),
                    copy->read(1U << lane).begin() + at);
}

} // namespace halfulp::simulator
