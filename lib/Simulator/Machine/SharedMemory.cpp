#include "Cluster.h"

#include <algorithm>
#include <utility>

namespace halfulp::simulator {

SharedMemory::SharedMemory(Block &block, uint32_t bytes)
    : block(block), memory(bytes),
      // An odd number of lines spreads the cells of one over the host's cache.
      grains((bytes + kLineBytes - 1) / kLineBytes | 1, kLineBytes),
      cells(
          std::make_unique_for_overwrite<Cell[]>(grains.size() * kLineBytes)) {
  forget();
}

void SharedMemory::forget() {
  std::ranges::fill(grains, kLineBytes);
  std::fill_n(cells.get(), grains.size(), Cell{});
}

void SharedMemory::poison() {
  std::ranges::fill(memory, std::byte{kPoisonByte});
}

void SharedMemory::split(uint32_t line, uint32_t grain) {
  uint32_t coarse = std::exchange(grains[line], grain);
  for (uint32_t at = grain; at < kLineBytes; at += grain)
    cells[at * grains.size() + line] =
        cells[(at & -coarse) * grains.size() + line];
}

template <typename VisitCell, typename VisitLane>
void SharedMemory::visit(const SharedAccess &access, VisitCell visitCell,
                         VisitLane visitLane) {
  // In locals, since any store to the memory might alias a member.
  const uint32_t *offsets = access.offsets.data();
  const uint8_t *grainOf = grains.data();
  Cell *allCells = cells.get();
  size_t lines = grains.size();
  withConstantSize(access.bytes, [&](auto bytes) {
    forEachLane(access.lanes, [&](int lane) {
      uint32_t offset = offsets[lane], line = offset / kLineBytes;
      if (grainOf[line] > bytes)
        split(line, bytes);
      uint32_t grain = grainOf[line];
      Cell *first = allCells + offset % kLineBytes * lines + line;
      for (uint32_t at = 0; at < bytes; at += grain)
        visitCell(first[at * lines], lane, offset + at, grain);
      visitLane(lane, offset, bytes);
    });
  });
}

inline void SharedMemory::Cell::keep(Stamp earlier, Stamp stamp,
                                     Stamp horizon) {
  if (earlier.getWarp() != stamp.getWarp() ||
      (earlier.getThread() != stamp.getThread() &&
       (other < horizon || other.getWarp() == stamp.getWarp())))
    other = earlier;
}

/// Lower stamps happen before all that is to come.
Stamp SharedMemory::getHorizon() const {
  return Stamp::make(block.order.getHorizon(), 0, 0);
}

bool SharedMemory::isBefore(Stamp earlier, Stamp stamp) const {
  return block.order.isBefore(earlier.getTime(), earlier.getThread(),
                              stamp.getThread());
}

bool SharedMemory::areStrong(Stamp a, Stamp b) const {
  return block.code.instructions[a.getPc()].has(Flag::Strong) &&
         block.code.instructions[b.getPc()].has(Flag::Strong);
}

bool SharedMemory::wroteTheSame(Stamp earlier, uint32_t offset,
                                std::span<const std::byte> data) const {
  if (data.empty() || !writesMemory(block.code.instructions[earlier.getPc()]))
    return false;
  if (earlier.isPending())
    return block.cluster.getWarp(earlier.getWarp())
        .copies.willWrite(earlier.getThread() % kLanes, offset, data);
  return std::equal(data.begin(), data.end(), memory.begin() + offset);
}

void SharedMemory::checkRead(Stamp write, Stamp stamp, uint32_t offset) const {
  if (!isBefore(write, stamp) && !areStrong(write, stamp))
    report(write, stamp, offset);
}

/// Returns whether the write comes after all that the cell remembers.
bool SharedMemory::checkWrite(const Cell &cell, Stamp stamp, uint32_t offset,
                              std::span<const std::byte> data) const {
  bool follows = true;
  for (Stamp earlier : {cell.write, cell.read, cell.other}) {
    if (isBefore(earlier, stamp))
      continue;
    follows = false;
    if (!areStrong(earlier, stamp) && !wroteTheSame(earlier, offset, data))
      report(earlier, stamp, offset);
  }
  return follows;
}

void SharedMemory::read(const SharedAccess &access, std::byte *data) {
  visit(
      access,
      [this, first = access.stamp, horizon = getHorizon()](
          Cell &cell, int lane, uint32_t offset, uint32_t) {
        Stamp stamp = first.inLane(lane);
        if (cell.write >= horizon)
          checkRead(cell.write, stamp, offset);
        if (cell.read >= horizon)
          cell.keep(cell.read, stamp, horizon);
        cell.read = stamp;
      },
      [data, from = memory.data()](size_t lane, uint32_t offset, auto bytes) {
        std::memcpy(data + lane * bytes, from + offset, bytes);
      });
}

template <bool Stores>
void SharedMemory::recordWrite(const SharedAccess &access,
                               const std::byte *data) {
  LaneMask unordered = 0;
  visit(
      access,
      [&, first = access.stamp, horizon = getHorizon()](
          Cell &cell, int lane, uint32_t offset, uint32_t grain) {
        Stamp stamp = first.inLane(lane);
        auto getData = [&] {
          size_t at = lane * access.bytes + offset % access.bytes;
          return data ? std::span(data + at, grain)
                      : std::span<const std::byte>();
        };
        if (std::max({cell.write, cell.read, cell.other}) < horizon ||
            checkWrite(cell, stamp, offset, getData())) {
          cell = {stamp, {}, {}};
          return;
        }
        unordered |= 1U << lane;
        if (!cell.write.isPending())
          cell.keep(cell.write, stamp, horizon);
        cell.write = stamp;
      },
      [&, to = memory.data()](size_t lane, uint32_t offset, auto bytes) {
        // The cells of the line are now alike.
        if (bytes == kLineBytes && !hasLane(unordered, lane))
          grains[offset / kLineBytes] = kLineBytes;
        if constexpr (Stores)
          std::memcpy(to + offset, data + lane * bytes, bytes);
      });
}

void SharedMemory::write(const SharedAccess &access, const std::byte *data) {
  recordWrite</*Stores=*/true>(access, data);
}

void SharedMemory::update(const SharedAccess &access) {
  recordWrite</*Stores=*/false>(access, nullptr);
}

void SharedMemory::startCopy(const SharedAccess &access,
                             const std::byte *data) {
  recordWrite</*Stores=*/false>(access, data);
}

void SharedMemory::landCopy(const SharedAccess &access, const std::byte *data) {
  visit(
      access,
      [first = access.stamp](Cell &cell, int lane, uint32_t, uint32_t) {
        if (cell.write.isPending())
          cell.write = first.inLane(lane);
      },
      [data, to = memory.data()](size_t lane, uint32_t offset, auto bytes) {
        std::memcpy(to + offset, data + lane * bytes, bytes);
      });
}

void SharedMemory::checkReadByUnit(Stamp write, Stamp stamp,
                                   uint32_t offset) const {
  if (!isBefore(write, stamp))
    report(write, stamp, offset);
  const Instruction &first = block.code.instructions[write.getPc()];
  // Triton hands what `cp.async` wrote to `wgmma` with no fence.
  if (block.order.isUnit(write.getWarp()) ||
      first.opcode == Opcode::AsyncCopy ||
      block.order.isFenced(write.getTime(), write.getThread(),
                           stamp.getThread()))
    return;
  block.cluster.getWarp(stamp.getWarp())
      .fail(FaultKind::Race, block.code.instructions[stamp.getPc()],
            stamp.getThread() % kLanes,
            "it reads shared memory at offset " + std::to_string(offset) +
                ", which " + block.cluster.describe(write.getThread()) +
                " wrote with no fence.proxy.async in between",
            &first);
}

void SharedMemory::readByUnit(uint32_t offset, uint32_t bytes, Stamp stamp,
                              std::span<const int> askers) {
  Stamp horizon = getHorizon();
  size_t lines = grains.size();
  for (uint32_t start = offset; start < offset + bytes; start += kLineBytes) {
    uint32_t line = start / kLineBytes;
    for (uint32_t at = 0; at < kLineBytes; at += grains[line]) {
      Cell &cell = cells[at * lines + line];
      if (std::pair pair(cell.write, stamp);
          pair != std::exchange(checked, pair))
        for (int asker : askers)
          checkReadByUnit(cell.write, stamp.byThread(asker), start + at);
      if (cell.read >= horizon)
        cell.keep(cell.read, stamp, horizon);
      cell.read = stamp;
    }
  }
}

void SharedMemory::writeByUnit(uint32_t offset, uint32_t bytes, Stamp stamp,
                               int asker) {
  size_t lines = grains.size();
  for (uint32_t start = offset; start < offset + bytes; start += kLineBytes) {
    uint32_t line = start / kLineBytes;
    for (uint32_t at = 0; at < kLineBytes; at += grains[line])
      checkWrite(cells[at * lines + line], stamp.byThread(asker), start + at,
                 {});
    cells[line] = {stamp, {}, {}};
    grains[line] = kLineBytes;
  }
}

/// What `earlier` did, and why that is not known to be over.
static std::string explain(const Cluster &cluster, Stamp earlier,
                           const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::TensorLoad:
    return "a TMA copy writes, with no wait at its mbarrier in between";
  case Opcode::TensorStore:
    return "a TMA copy reads, with no wait for its group in between";
  case Opcode::GroupMma:
    return "a wgmma reads, with no wait for its group in between";
  default:
    break;
  }
  std::string other = cluster.describe(earlier.getThread());
  if (earlier.isPending())
    return "a cp.async of " + other +
           " writes, and that has not been waited for";
  if (instruction.opcode == Opcode::AsyncCopy)
    return "a cp.async of " + other +
           " wrote, with no barrier since that thread waited for it";
  return other + (writesMemory(instruction) ? " wrote" : " read") +
         " with no barrier in between";
}

void SharedMemory::report(Stamp earlier, Stamp stamp, uint32_t offset) const {
  const Instruction &first = block.code.instructions[earlier.getPc()];
  const Instruction &second = block.code.instructions[stamp.getPc()];
  const Warp &warp = block.cluster.getWarp(stamp.getWarp());
  std::string text = writesMemory(second) ? "it writes" : "it reads";
  text += &warp.block == &block ? "" : " another block's";
  text += " shared memory at offset " + std::to_string(offset) + ", which ";
  warp.fail(FaultKind::Race, second, stamp.getThread() % kLanes,
            text + explain(block.cluster, earlier, first), &first);
}

} // namespace halfulp::simulator
