#include "Block.h"

#include <algorithm>

namespace halfulp::simulator {

void Barriers::reset(int warps) {
  for (Barrier &barrier : barriers)
    barrier.clear();
  live = ~WarpMask{0} >> (kMaxWarps - warps);
  epoch = 0;
}

int Barriers::countNeeded(const Barrier &barrier) const {
  return barrier.threads ? *barrier.threads / kLanes : std::popcount(live);
}

void Barriers::arrive(Warp &warp, const Instruction &instruction,
                      uint32_t number, std::optional<uint32_t> threads,
                      int ayes) {
  auto fail = [&](const std::string &text, const Instruction *other = nullptr) {
    warp.fail(FaultKind::IllegalInstruction, instruction,
              getFirstLane(warp.getLiveLanes()), text, other);
  };
  if (number >= barriers.size())
    fail("there is no barrier " + std::to_string(number));
  if (threads && (!*threads || *threads % kLanes))
    fail("a barrier's count must be a positive multiple of 32, not " +
         std::to_string(*threads));
  Barrier &barrier = barriers[number];
  if (!barrier.arrivals++) {
    barrier.instruction = &instruction;
    barrier.threads = threads;
  }
  uint32_t all = (countThreads(block.launch) + kLanes - 1) & -kLanes;
  if (barrier.threads.value_or(all) != threads.value_or(all) ||
      barrier.instruction->mode != instruction.mode)
    fail("another warp uses barrier " + std::to_string(number) +
             " with another count or reduction",
         barrier.instruction);

  barrier.ayes += ayes;
  barrier.voters += std::popcount(warp.getLiveLanes());
  block.order.release(warp.agent, barrier.clock);
  if (instruction.has(Flag::Arrive))
    warp.leaveBarrier(0);
  else
    barrier.waiting |= 1U << warp.index;
  openIfComplete(barrier);
}

void Barriers::noteExit(const Warp &warp) {
  live &= ~(1U << warp.index);
  for (Barrier &barrier : barriers)
    if (barrier.arrivals)
      openIfComplete(barrier);
}

void Barriers::openIfComplete(Barrier &barrier) {
  if (barrier.arrivals < countNeeded(barrier))
    return;
  Mode mode = barrier.instruction->mode;
  uint32_t result =
      mode == Mode::And ? barrier.ayes == barrier.voters : barrier.ayes;
  bool isForAll = barrier.waiting == live && !block.order.hasUnits();
  if (isForAll)
    block.order.synchronizeAll();
  forEachLane(barrier.waiting, [&](int warp) {
    if (!isForAll)
      block.order.acquire(block.getWarp(warp).agent, barrier.clock);
    block.getWarp(warp).leaveBarrier(result);
  });
  barrier.clear();
  ++epoch;
}

void Barriers::failStuck() const {
  const Barrier *stuck = &*std::ranges::find_if(barriers, &Barrier::waiting);
  const Warp &warp = block.getWarp(getFirstLane(stuck->waiting));
  std::string text = "only " + std::to_string(stuck->arrivals) + " of " +
                     std::to_string(countNeeded(*stuck)) +
                     " warps reach barrier " +
                     std::to_string(stuck - barriers.data());
  const Instruction *other = nullptr;
  if (WarpMask elsewhere = live & ~stuck->waiting) {
    text += ", while warp " + std::to_string(getFirstLane(elsewhere)) +
            " waits at another";
    other = &block.getWarp(getFirstLane(elsewhere)).getPosition().first;
  }
  auto [instruction, lane] = warp.getPosition();
  warp.fail(FaultKind::Deadlock, instruction, lane, text, other);
}

} // namespace halfulp::simulator
