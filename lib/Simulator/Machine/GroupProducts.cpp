#include "Cluster.h"
#include "GroupArithmetic.h"

#include <utility>

namespace halfulp::simulator {

void PendingProducts::reset() {
  isFenced = false;
  ended = latest = std::max(latest, ended + times.size());
  latestTime = 0;
  times.clear();
}

void PendingProducts::add(const Warp &warp, const Instruction &instruction,
                          uint64_t time) {
  if (!isFenced)
    warp.fail(FaultKind::Race, instruction, 0,
              "no wgmma.fence orders its registers' earlier accesses");
  latest = ended + times.size() + 1;
  latestTime = time;
  writers.resize(warp.block.code.rows);
  for (int sum = 0; sum < instruction.count; ++sum)
    writers[instruction.operands[sum].row] = {latest, &instruction};
}

void PendingProducts::wait(Warp &warp, uint32_t recent) {
  const WarpGroup &group = warp.block.groups[warp.index / WarpGroup::kWarps];
  for (; times.size() > recent; times.pop_front(), ++ended)
    if (group.unit)
      warp.block.order.acquire(warp.agent, *group.unit, times.front());
  // The warp may now touch the sums.
  isFenced &= areInFlight();
}

void PendingProducts::watch(const Warp &warp, const Instruction &instruction,
                            LaneMask lanes) {
  // `ptxas` gives a move's two sides one register, or warns that it cannot.
  Writer moved;
  for (const Operand &operand : instruction.operands) {
    if (operand.isConstant || operand.isResult ||
        writers[operand.row].group <= ended)
      continue;
    moved = writers[operand.row];
    if (instruction.opcode != Opcode::Mov)
      warp.fail(FaultKind::Race, instruction, getFirstLane(lanes),
                "it reads the sums of a wgmma that has not been waited for",
                moved.instruction);
  }
  for (const Operand &operand : instruction.operands)
    if (operand.isResult && !operand.isUpdated)
      writers[operand.row] = moved;
}

static void multiply(Block &block, int firstWarp, WarpGroup &group) {
  const Instruction &instruction = *group.instruction;
  if (!group.unit)
    group.unit = block.cluster.addUnit(block.getWarp(firstWarp), instruction);
  multiplyInGroup(block, firstWarp, instruction,
                  block.getStamp(*group.unit, block.getPc(instruction)));
  uint64_t time = block.order.advance();
  for (int index = firstWarp; index < firstWarp + WarpGroup::kWarps; ++index) {
    Warp &warp = block.getWarp(index);
    warp.products.add(warp, instruction, time);
    warp.wake();
  }
}

static bool meetGroup(Warp &warp, const Instruction &instruction, LaneMask) {
  constexpr int kWarps = WarpGroup::kWarps;
  WarpGroup &group = warp.block.groups[warp.index / kWarps];
  uint32_t own = 1U << warp.index % kWarps;
  if (group.leaving & own)
    return true;
  if (group.waiting && group.instruction != &instruction)
    warp.fail(FaultKind::IllegalInstruction, instruction, 0,
              "another warp of its warpgroup is at another wgmma",
              group.instruction);
  group.instruction = &instruction;
  group.waiting |= own;
  if (std::popcount(group.waiting) < kWarps)
    return false;
  group.leaving = std::exchange(group.waiting, 0);
  multiply(warp.block, warp.index / kWarps * kWarps, group);
  return true;
}

static void leaveGroup(Warp &warp, const Instruction &, LaneMask) {
  warp.block.groups[warp.index / WarpGroup::kWarps].leaving &=
      ~(1U << warp.index % WarpGroup::kWarps);
}

Step chooseGroupProduct(const Instruction &instruction) {
  if (instruction.opcode == Opcode::GroupMma)
    return {Step::Aligned, leaveGroup, meetGroup};
  return {Step::Aligned, [](Warp &warp, const Instruction &at, LaneMask) {
            if (at.opcode == Opcode::GroupFence)
              warp.products.fence();
            else if (at.opcode == Opcode::GroupCommit)
              warp.products.commit();
            else
              warp.products.wait(warp,
                                 warp.registers.getBits(at.operands[0], 0));
          }};
}

} // namespace halfulp::simulator
