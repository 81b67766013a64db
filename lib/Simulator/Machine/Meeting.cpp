// How the diverged paths of a warp meet at `.sync` instructions and barriers.
// Lanes that have exited are never waited for.

#include "Block.h"

#include <algorithm>
#include <utility>

namespace halfulp::simulator {

bool Warp::areAllMembers(const Instruction &instruction, LaneMask lanes) const {
  const Operand &operand = instruction.operands.back();
  const LaneMask *masks = registers.get<LaneMask>(operand);
  LaneMask mask = masks[getFirstLane(lanes)];
  return (mask & live) == lanes &&
         (operand.isConstant ||
          !(lanes & findLanes([&](int lane) { return masks[lane] != mask; })));
}

/// Whether lanes at `a` and at `b` can complete them together.
static bool areAlike(const Instruction &a, const Instruction &b) {
  return a.opcode == b.opcode && a.mode == b.mode && a.types == b.types;
}

void Warp::advance(LaneMask lanes) {
  for (Path path : std::exchange(paths, {})) {
    place({path.pc + 1, path.lanes & lanes});
    path.lanes &= ~lanes;
    place(path);
  }
}

/// The lanes may be at different instructions, so their operands are brought
/// together in spare registers.
void Warp::runTogether(uint32_t pc, LaneMask lanes) {
  Instruction joint = block.code.instructions[pc];
  uint32_t row = block.code.rows;
  for (Operand &operand : joint.operands) {
    operand = {.row = row,
               .bytes = operand.bytes,
               .isConstant = false,
               .isPresent = true};
    row += 2;
  }
  auto move = [&](bool results) {
    for (const Path &path : paths) {
      for (size_t i = 0; i < joint.operands.size() && path.lanes & lanes; ++i) {
        const Operand &own = getInstruction(path).operands[i];
        const Operand &from = results ? joint.operands[i] : own;
        const Operand &to = results ? own : joint.operands[i];
        if (own.isResult == results)
          forEachLane(path.lanes & lanes, [&](int lane) {
            registers.setBits(to, lane, registers.getBits(from, lane));
          });
      }
    }
  };
  move(/*results=*/false);
  block.steps[pc].handler(*this, joint, lanes);
  move(/*results=*/true);
}

bool Warp::meetMembers(Path path) {
  const Instruction &instruction = getInstruction(path);
  LaneMask masks[kLanes] = {};
  for (const Path &other : paths) {
    const Instruction &alike = getInstruction(other);
    if (!other.isWaiting || !areAlike(alike, instruction))
      continue;
    forEachLane(other.lanes, [&](int lane) {
      masks[lane] = registers.getBits(alike.operands.back(), lane);
      if (!hasLane(masks[lane], lane))
        fail(FaultKind::IllegalInstruction, alike, lane,
             "its own lane is not in the mask " + toHex(masks[lane]));
    });
  }
  for (LaneMask left = path.lanes; left;) {
    LaneMask mask = masks[getFirstLane(left)];
    LaneMask come = findLanes([&](int lane) { return masks[lane] == mask; });
    if (come == (mask & live)) {
      runTogether(path.pc, come);
      advance(come);
      return true;
    }
    left &= ~come;
  }
  return false;
}

bool Warp::meetAtBarrier(Path path) {
  const Instruction &instruction = getInstruction(path);
  auto getArrival = [&](const Instruction &at, int lane) {
    const Operand &count = at.operands[2];
    return std::pair<uint32_t, std::optional<uint32_t>>(
        registers.getBits(at.operands[1], lane),
        count.isPresent ? std::optional(registers.getBits(count, lane))
                        : std::nullopt);
  };
  auto [number, threads] = getArrival(instruction, getFirstLane(path.lanes));
  int ayes = 0;
  for (const Path &other : paths) {
    const Instruction &at = getInstruction(other);
    if (!other.isWaiting || !areAlike(at, instruction) ||
        at.flags != instruction.flags ||
        (at.has(Flag::Aligned) && other.pc != path.pc))
      return false;
    bool isUniform = at.operands[1].isConstant && at.operands[2].isConstant;
    LaneMask checked = isUniform ? other.lanes & -other.lanes : other.lanes;
    for (; checked; checked &= checked - 1)
      if (getArrival(at, getFirstLane(checked)) != std::pair(number, threads))
        return false;
    if (at.mode != Mode::None)
      ayes +=
          std::popcount(registers.getPredicate(at.operands[3]) & other.lanes);
  }
  state = State::AtBarrier;
  block.barriers.arrive(*this, instruction, number, threads, ayes);
  return true;
}

void Warp::leaveBarrier(uint32_t result) {
  for (Path &path : paths) {
    if (const Operand &operand = getInstruction(path).operands[0];
        operand.isPresent)
      forEachLane(path.lanes,
                  [&](int lane) { registers.setBits(operand, lane, result); });
    path = {path.pc + 1, path.lanes};
  }
  state = State::Ready;
}

bool Warp::meetWhenReady(Path path) {
  const Step &step = block.steps[path.pc];
  const Instruction &instruction = getInstruction(path);
  if (step.kind == Step::Aligned && live != kAllLanes)
    fail(FaultKind::IllegalInstruction, instruction, getFirstLane(live),
         "this instruction needs all 32 lanes, but the warp has only " +
             toHex(live));
  if (step.isReady && !step.isReady(*this, instruction, path.lanes)) {
    blocked = path;
    return false;
  }
  step.handler(*this, instruction, path.lanes);
  advance(path.lanes);
  return true;
}

bool Warp::meet() {
  blocked.reset();
  for (Path path : paths) {
    if (!path.isWaiting)
      continue;
    Step::Kind kind = block.steps[path.pc].kind;
    if (kind == Step::Members   ? meetMembers(path)
        : kind == Step::Barrier ? meetAtBarrier(path)
                                : (kind == Step::Plain || path.lanes == live) &&
                                      meetWhenReady(path))
      return true;
  }
  return false;
}

bool Warp::timeOut() {
  LaneMask lanes = 0;
  for (Path path : paths) {
    const Instruction &instruction = getInstruction(path);
    if (!path.isWaiting || instruction.opcode != Opcode::MbarrierWait)
      continue;
    block.steps[path.pc].handler(*this, instruction, path.lanes);
    lanes |= path.lanes;
  }
  if (lanes) {
    advance(lanes);
    wake();
  }
  return lanes;
}

void Warp::failToMeet() const {
  const Path &path = *std::ranges::min_element(
      paths, {}, [](const Path &path) { return getFirstLane(path.lanes); });
  const Instruction &instruction = getInstruction(path);
  int lane = getFirstLane(path.lanes);
  LaneMask missing = live & ~path.lanes;
  if (block.steps[path.pc].kind == Step::Members)
    missing &= registers.getBits(instruction.operands.back(), lane);
  if (!missing)
    fail(FaultKind::Deadlock, instruction, lane,
         "the lanes of its warp disagree on the mask or the barrier");
  auto other = std::ranges::find_if(
      paths, [&](const Path &path) { return path.lanes & missing; });
  fail(FaultKind::Deadlock, instruction, lane,
       "it waits for the lanes " + toHex(missing) +
           " of its warp, which wait elsewhere",
       &getInstruction(*other));
}

} // namespace halfulp::simulator
