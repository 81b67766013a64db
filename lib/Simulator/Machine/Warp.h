// A warp: its registers, and where each of its lanes is.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_WARP_H
#define HALFULP_LIB_SIMULATOR_MACHINE_WARP_H

#include "AsyncCopies.h"
#include "GroupProducts.h"
#include "Handlers.h"
#include "Launch.h"
#include "TensorCopies.h"

namespace halfulp::simulator {

class Block;

class Warp {
public:
  /// It is `Blocked` at an instruction that is not ready.
  enum class State { Ready, AtBarrier, Blocked, Exited };

  Warp(Block &block, int index);

  /// Starts it afresh, in a block at `blockIndex`.
  void start(Dim3 blockIndex);

  /// Runs until it is not ready, or has gone round loops `trips` times. Returns
  /// how many instructions it issued.
  uint64_t run(int trips);

  /// Goes on from a barrier, with `result` if that is a reduction.
  void leaveBarrier(uint32_t result);

  /// Has it ask again, if it is blocked.
  void wake() { state = state == State::Blocked ? State::Ready : state; }
  /// Ends each `try_wait` at which it is blocked, and says whether there was
  /// one.
  bool timeOut();

  State getState() const { return state; }
  LaneMask getLiveLanes() const { return live; }
  int getThread(int lane) const { return index * kLanes + lane; }
  /// Where some lane is, and which: a blocked one if there is any.
  std::pair<const Instruction &, int> getPosition() const;

  /// Whether it goes round a loop in which nothing of its own changes.
  bool isSpinning() const { return repeats > paths.size(); }
  void forgetSpinning() { repeats = 0; }

  [[noreturn]] void fail(FaultKind kind, const Instruction &instruction,
                         int lane, const std::string &text,
                         const Instruction *other = nullptr) const;

  Block &block;
  /// Its number in its block, and in its cluster.
  const int index, agent;
  RegisterFile registers;
  AsyncCopies copies;
  TensorStores stores;
  PendingProducts products;

private:
  /// Lanes that are at the same instruction.
  struct Path {
    uint32_t pc;
    LaneMask lanes;
    /// For other lanes to reach a `.sync` or a barrier.
    bool isWaiting = false;
    /// It spins, so the other paths go first.
    bool isDeferred = false;
  };

  /// Enough for the operands of any instruction that names its lanes.
  static constexpr uint32_t kSpareRows = 12;

  uint64_t getPreset(const Preset &preset, Dim3 blockIndex, int lane) const;
  const Instruction &getInstruction(const Path &path) const;
  void place(Path path);
  std::optional<Path> takePath();
  uint64_t runPath(Path path, int &trips);
  void watchForSpinning();

  // In Meeting.cpp.
  bool areAllMembers(const Instruction &instruction, LaneMask lanes) const;
  /// Completes an instruction at which lanes wait, if one has all its lanes.
  bool meet();
  bool meetWhenReady(Path path);
  bool meetMembers(Path path);
  bool meetAtBarrier(Path path);
  void runTogether(uint32_t pc, LaneMask lanes);
  void advance(LaneMask lanes);
  [[noreturn]] void failToMeet() const;

  State state = State::Exited;
  LaneMask live = 0;
  std::vector<Path> paths;
  /// One that the last `meet` found not ready.
  std::optional<Path> blocked;
  std::array<Dim3, kLanes> threadIndices;

  int unwatchedTrips = 0;
  /// Of its state when it was last watched, and how often that has recurred.
  size_t hash = 0, repeats = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_WARP_H
