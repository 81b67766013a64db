// Instructions by which the lanes of a warp exchange values.

#include "Block.h"
#include "Combine.h"
#include "Lanewise.h"

namespace halfulp::simulator {

template <Mode Kind>
static void shuffle(Warp &warp, const Instruction &instruction,
                    LaneMask lanes) {
  const std::vector<Operand> &operands = instruction.operands;
  Source<uint32_t> values(warp, operands[2]);
  Source<int> b(warp, operands[3]), c(warp, operands[4]);
  int sources[kLanes];
  LaneMask inRange = findLanes([&](int lane) {
    int offset = b[lane] & 31, segment = c[lane] >> 8 & 31;
    int bound = (lane & segment) | (c[lane] & 31 & ~segment);
    int source = Kind == Mode::Up     ? lane - offset
                 : Kind == Mode::Down ? lane + offset
                 : Kind == Mode::Butterfly
                     ? lane ^ offset
                     : (lane & segment) | (offset & ~segment);
    bool isInRange = Kind == Mode::Up ? source >= bound : source <= bound;
    sources[lane] = isInRange ? source : lane;
    return isInRange;
  });
  // What comes from a lane that takes no part is undefined.
  warp.registers.set<uint32_t>(operands[0], lanes, [&](int lane) {
    return values[sources[lane]] | (hasLane(lanes, sources[lane]) ? 0 : ~0U);
  });
  warp.registers.setPredicate(operands[1], lanes, inRange);
}

static void vote(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const Operand &result = instruction.operands[0];
  LaneMask ayes = warp.registers.getPredicate(instruction.operands[1]) & lanes;
  if (instruction.mode == Mode::Ballot)
    return warp.registers.set<uint32_t>(result, lanes,
                                        [&](int) { return ayes; });
  bool holds = instruction.mode == Mode::Any   ? ayes != 0
               : instruction.mode == Mode::All ? ayes == lanes
                                               : ayes == lanes || !ayes;
  warp.registers.setPredicate(result, lanes, holds ? kAllLanes : 0);
}

template <typename T>
static void match(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  const std::vector<Operand> &operands = instruction.operands;
  Source<T> values(warp, operands[2]);
  auto findEqual = [&](int lane) {
    return lanes &
           findLanes([&](int other) { return values[other] == values[lane]; });
  };
  bool allMatch = findEqual(getFirstLane(lanes)) == lanes;
  warp.registers.set<LaneMask>(operands[0], lanes, [&](int lane) {
    return instruction.mode == Mode::Any || allMatch ? findEqual(lane) : 0;
  });
  warp.registers.setPredicate(operands[1], lanes, allMatch ? kAllLanes : 0);
}

static void reduce(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  Source<uint32_t> values(warp, instruction.operands[1]);
  uint32_t total = values[getFirstLane(lanes)];
  forEachLane(lanes & (lanes - 1), [&](int lane) {
    total = combine(instruction, total, values[lane], 0);
  });
  warp.registers.set<uint32_t>(instruction.operands[0], lanes,
                               [&](int) { return total; });
}

/// Triton counts on the leader being the first lane.
static void elect(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  int leader = getFirstLane(lanes);
  warp.registers.set<uint32_t>(instruction.operands[0], lanes,
                               [&](int) { return leader; });
  warp.registers.setPredicate(instruction.operands[1], lanes, 1U << leader);
}

static void synchronize(Warp &warp, const Instruction &, LaneMask lanes) {
  warp.block.order.synchronizeLanes(warp.agent, lanes, warp.getLiveLanes());
}

Handler chooseExchange(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::Shuffle:
    return instruction.mode == Mode::Up     ? vectorized<shuffle<Mode::Up>>()
           : instruction.mode == Mode::Down ? vectorized<shuffle<Mode::Down>>()
           : instruction.mode == Mode::Index
               ? vectorized<shuffle<Mode::Index>>()
               : vectorized<shuffle<Mode::Butterfly>>();
  case Opcode::Vote:
    return vote;
  case Opcode::Match:
    return withStorage(instruction.getType(),
                       []<typename T>() { return vectorized<match<T>>(); });
  case Opcode::Redux:
    return reduce;
  case Opcode::Elect:
    return elect;
  default:
    return synchronize;
  }
}

} // namespace halfulp::simulator
