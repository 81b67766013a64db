// Shared memory, with shadow state that finds its races whatever the schedule.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_SHAREDMEMORY_H
#define HALFULP_LIB_SIMULATOR_MACHINE_SHAREDMEMORY_H

#include "RegisterFile.h"

#include <memory>

namespace halfulp::simulator {

/// Who made an access, where and when. Threads are `Order`'s. All zeros is no
/// access.
struct Stamp {
  static constexpr int kThreadBits = 13;
  static constexpr int kTimeShift = kThreadBits + kInstructionBits;
  /// The time of an asynchronous write that has not been waited for.
  static constexpr uint64_t kPending = ~uint64_t{0} >> kTimeShift;

  static Stamp make(uint64_t time, uint32_t pc, int thread) {
    return {time << kTimeShift | uint64_t{pc} << kThreadBits | thread};
  }
  uint64_t getTime() const { return bits >> kTimeShift; }
  uint32_t getPc() const {
    return bits >> kThreadBits & ((1 << kInstructionBits) - 1);
  }
  int getThread() const { return bits & ((1 << kThreadBits) - 1); }
  int getWarp() const { return getThread() / kLanes; }
  bool isPending() const { return getTime() == kPending; }
  Stamp inLane(int lane) const { return {bits + lane}; }
  Stamp byThread(int thread) const { return make(getTime(), getPc(), thread); }
  /// By time first.
  auto operator<=>(const Stamp &) const = default;

  uint64_t bits;
};

class Block;

/// What one warp instruction does to shared memory.
struct SharedAccess {
  const Offsets &offsets;
  LaneMask lanes;
  /// A power of two up to 16, which divides the offsets.
  uint32_t bytes;
  /// That of lane 0.
  Stamp stamp;
};

/// A block's shared memory. A race stops the block. In `data`, each lane of the
/// warp has as many bytes as it accesses.
class SharedMemory {
public:
  SharedMemory(Block &block, uint32_t bytes);

  void poison();
  std::byte *getAddress(uint32_t offset) { return memory.data() + offset; }

  void read(const SharedAccess &access, std::byte *data);
  /// Threads may write the same value in any order.
  void write(const SharedAccess &access, const std::byte *data);
  /// Only records an atomic.
  void update(const SharedAccess &access);
  /// Only records an asynchronous write, whose stamp is pending.
  void startCopy(const SharedAccess &access, const std::byte *data);
  void landCopy(const SharedAccess &access, const std::byte *data);

  static constexpr uint32_t kLineBytes = 16;
  uint32_t getSize() const { return memory.size(); }
  /// Forgets all accesses, so that time can start again.
  void forget();

  /// These only record what a unit does to whole lines, at `stamp`, for
  /// `askers`. Each of those threads must know what came before.
  void readByUnit(uint32_t offset, uint32_t bytes, Stamp stamp,
                  std::span<const int> askers);
  void writeByUnit(uint32_t offset, uint32_t bytes, Stamp stamp, int asker);

private:
  struct Cell {
    Stamp write, read;
    /// An earlier access, by another warp than `read` if there was one and else
    /// by another lane. A write cannot come from both their threads.
    Stamp other;

    /// Remembers `earlier`, whose place `stamp` takes, if it tells more than
    /// `other` does.
    void keep(Stamp earlier, Stamp stamp, Stamp horizon);
  };

  /// Calls `visitCell(cell, lane, offset, bytes)` for each cell of a lane's
  /// access, and then `visitLane(lane, offset, bytes)`.
  template <typename VisitCell, typename VisitLane>
  void visit(const SharedAccess &access, VisitCell visitCell,
             VisitLane visitLane);
  template <bool Stores>
  void recordWrite(const SharedAccess &access, const std::byte *data);

  void split(uint32_t line, uint32_t grain);
  Stamp getHorizon() const;
  bool isBefore(Stamp earlier, Stamp stamp) const;
  bool areStrong(Stamp a, Stamp b) const;
  bool wroteTheSame(Stamp earlier, uint32_t offset,
                    std::span<const std::byte> data) const;
  void checkRead(Stamp write, Stamp stamp, uint32_t offset) const;
  void checkReadByUnit(Stamp write, Stamp stamp, uint32_t offset) const;
  bool checkWrite(const Cell &cell, Stamp stamp, uint32_t offset,
                  std::span<const std::byte> data) const;
  [[noreturn]] void report(Stamp earlier, Stamp stamp, uint32_t offset) const;

  Block &block;
  std::vector<std::byte> memory;
  /// For each line, the bytes of a cell. It shrinks when a narrower access
  /// comes, so that the wide accesses of a main loop touch one cell each.
  std::vector<uint8_t> grains;
  /// By the offset within the line, and then by the line.
  std::unique_ptr<Cell[]> cells;
  /// The last write and unit's read that were found in order.
  std::pair<Stamp, Stamp> checked = {};
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_SHAREDMEMORY_H
