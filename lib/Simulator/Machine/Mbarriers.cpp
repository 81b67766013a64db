#include "Cluster.h"

namespace halfulp::simulator {

/// What the memory of a valid mbarrier holds.
static constexpr uint64_t kSignature = 0x726569727261624D;
/// Of arrivals, and of bytes.
static constexpr uint32_t kMaxCount = (1 << 20) - 1;

SharedPlace Mbarriers::locate(const Warp &warp, const Instruction &instruction,
                              const Operand &address, int lane) {
  return SharedPlace::find(warp, instruction, address, lane, sizeof(kSignature),
                           sizeof(kSignature));
}

Mbarriers::Mbarrier &Mbarriers::get(uint32_t offset, const Warp &warp,
                                    const Instruction &instruction, int lane) {
  auto found = barriers.find(offset);
  if (found == barriers.end() ||
      std::memcmp(block.shared.getAddress(offset), &kSignature,
                  sizeof(kSignature)) != 0)
    warp.fail(FaultKind::Race, instruction, lane,
              "the mbarrier at offset " + std::to_string(offset) +
                  " has not been initialized, or has ended");
  Stamp made = found->second.made;
  if (!block.order.isBefore(made.getTime(), made.getThread(),
                            warp.agent * kLanes + lane))
    warp.fail(FaultKind::Race, instruction, lane,
              "no barrier stands between it and the mbarrier's initialization",
              &block.code.instructions[made.getPc()]);
  return found->second;
}

void Mbarriers::write(uint32_t offset, uint64_t bits, Warp &warp,
                      const Instruction &instruction, int lane) {
  Offsets offsets = {};
  uint64_t data[kLanes];
  offsets[lane] = offset;
  data[lane] = bits;
  block.shared.write({offsets, 1U << lane, sizeof(bits),
                      block.getStamp(warp, block.getPc(instruction))},
                     reinterpret_cast<const std::byte *>(data));
}

void Mbarriers::initialize(uint32_t offset, Warp &warp,
                           const Instruction &instruction, int lane) {
  uint32_t count = warp.registers.getBits(instruction.operands[1], lane);
  if (!count || count > kMaxCount)
    warp.fail(FaultKind::IllegalInstruction, instruction, lane,
              "an mbarrier cannot count " + std::to_string(count) +
                  " arrivals");
  write(offset, kSignature, warp, instruction, lane);
  Mbarrier &barrier = barriers[offset], fresh;
  fresh.made = block.getStamp(warp, block.getPc(instruction)).inLane(lane);
  fresh.count = fresh.lacking = count;
  fresh.unit = barrier.unit;
  barrier = std::move(fresh);
}

void Mbarriers::invalidate(uint32_t offset, Warp &warp,
                           const Instruction &instruction, int lane) {
  Mbarrier &barrier = get(offset, warp, instruction, lane);
  if (!barrier.copies.empty())
    warp.fail(FaultKind::Race, instruction, lane,
              "a copy has yet to end at this mbarrier",
              barrier.copies[0].instruction);
  write(offset, 0, warp, instruction, lane);
}

void Mbarriers::checkBytes(const Mbarrier &barrier, const Warp &warp,
                           const Instruction &instruction, int lane) const {
  if (barrier.expected > kMaxCount)
    warp.fail(FaultKind::IllegalInstruction, instruction, lane,
              "an mbarrier cannot expect " + std::to_string(barrier.expected) +
                  " bytes");
  if (!barrier.lacking && barrier.coming > barrier.expected)
    warp.fail(FaultKind::Race, instruction, lane,
              "copies bring " + std::to_string(barrier.coming) +
                  " bytes to a phase of an mbarrier that expects " +
                  std::to_string(barrier.expected));
}

void Mbarriers::arrive(uint32_t offset, Warp &warp,
                       const Instruction &instruction, int lane) {
  Mbarrier &barrier = get(offset, warp, instruction, lane);
  const Operand &operand = instruction.operands[2];
  uint32_t number = warp.registers.getBits(operand, lane);
  bool expects = instruction.has(Flag::Expects);
  uint32_t arrivals = expects || !operand.isPresent ? 1 : number;
  if (arrivals > barrier.lacking)
    warp.fail(FaultKind::Race, instruction, lane,
              "the mbarrier's phase lacks only " +
                  std::to_string(barrier.lacking) +
                  " arrivals, and no thread has seen it end");
  warp.registers.setBits(instruction.operands[0], lane, barrier.phase);
  block.order.release(warp.agent, barrier.gathered);
  barrier.lacking -= arrivals;
  barrier.expected += expects ? number : 0;
  checkBytes(barrier, warp, instruction, lane);
  if (barrier.lacking)
    return;
  if (!barrier.expected)
    endPhase(barrier);
  block.cluster.wake();
}

void Mbarriers::addCopy(uint32_t offset, const TensorCopy &copy, Warp &warp,
                        int lane) {
  const Instruction &instruction = *copy.instruction;
  Mbarrier &barrier = get(offset, warp, instruction, lane);
  if (!barrier.unit)
    barrier.unit = block.cluster.addUnit(warp, instruction);
  block.shared.writeByUnit(
      copy.offset, copy.bytes,
      block.getStamp(*barrier.unit, block.getPc(instruction)),
      warp.agent * kLanes + lane);
  barrier.copies.push_back(copy);
  barrier.coming += copy.bytes;
  checkBytes(barrier, warp, instruction, lane);
  if (!barrier.lacking && barrier.coming == barrier.expected)
    block.cluster.wake();
}

void Mbarriers::endPhase(Mbarrier &barrier) {
  for (const TensorCopy &copy : barrier.copies)
    copy.load(block.shared);
  if (barrier.unit)
    Order::raise(barrier.published, *barrier.unit, block.order.advance());
  Order::join(barrier.published, barrier.gathered);
  barrier.copies.clear();
  barrier.expected = barrier.coming = 0;
  barrier.lacking = barrier.count;
  ++barrier.phase;
  block.barriers.advanceEpoch();
}

bool Mbarriers::test(uint32_t offset, Warp &warp,
                     const Instruction &instruction, int lane, bool acquires) {
  Mbarrier &barrier = get(offset, warp, instruction, lane);
  if (!barrier.lacking && barrier.coming == barrier.expected)
    endPhase(barrier);
  if (barrier.phase % 2 ==
      warp.registers.getBits(instruction.operands[2], lane) % 2)
    return false;
  if (acquires)
    block.order.acquire(warp.agent, barrier.published);
  return true;
}

std::string Mbarriers::explainWait(Warp &warp, const Instruction &instruction,
                                   int lane) {
  uint32_t offset =
      locate(warp, instruction, instruction.operands[1], lane).offset;
  const Mbarrier &barrier = get(offset, warp, instruction, lane);
  return "it waits for phase " + std::to_string(barrier.phase) +
         " of the mbarrier at offset " + std::to_string(offset) +
         ", which lacks " +
         (barrier.lacking
              ? std::to_string(barrier.lacking) + " arrivals"
              : std::to_string(barrier.expected - barrier.coming) + " bytes");
}

void Mbarriers::checkEnded() {
  for (const auto &[offset, barrier] : barriers)
    for (const TensorCopy &copy : barrier.copies)
      block.fail(FaultKind::Race, *copy.instruction, copy.thread,
                 "a block exits without waiting for this copy", nullptr);
}

/// The lanes whose phases have ended. Lanes that ask the same share an answer.
static LaneMask testAll(Warp &warp, const Instruction &instruction,
                        LaneMask lanes, bool acquires) {
  const std::vector<Operand> &operands = instruction.operands;
  auto getQuestion = [&](int lane) {
    return std::pair(warp.registers.getBits(operands[1], lane),
                     warp.registers.getBits(operands[2], lane));
  };
  LaneMask ended = 0;
  while (lanes) {
    int first = getFirstLane(lanes);
    LaneMask alike =
        lanes & findLanes([&, question = getQuestion(first)](int lane) {
          return getQuestion(lane) == question;
        });
    SharedPlace place =
        Mbarriers::locate(warp, instruction, operands[1], first);
    if (&place.block != &warp.block)
      warp.fail(FaultKind::IllegalAddress, instruction, first,
                "it cannot wait at another block's mbarrier");
    // The last lane is not the one that initialized it.
    int last = std::bit_width(alike) - 1;
    if (warp.block.mbarriers.test(place.offset, warp, instruction, last,
                                  acquires))
      ended |= alike;
    lanes &= ~alike;
  }
  return ended;
}

template <void (Mbarriers::*Action)(uint32_t, Warp &, const Instruction &, int),
          int Address>
static void inEachLane(Warp &warp, const Instruction &instruction,
                       LaneMask lanes) {
  forEachLane(lanes, [&](int lane) {
    SharedPlace place = Mbarriers::locate(warp, instruction,
                                          instruction.operands[Address], lane);
    (place.block.mbarriers.*Action)(place.offset, warp, instruction, lane);
  });
}

Step chooseMbarrier(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::MbarrierInit:
    return {Step::Plain, inEachLane<&Mbarriers::initialize, 0>};
  case Opcode::MbarrierInvalidate:
    return {Step::Plain, inEachLane<&Mbarriers::invalidate, 0>};
  case Opcode::MbarrierArrive:
    return {Step::Plain, inEachLane<&Mbarriers::arrive, 1>};
  default:
    break;
  }
  Step step = {
      Step::Plain, [](Warp &warp, const Instruction &at, LaneMask lanes) {
        warp.registers.setPredicate(
            at.operands[0], lanes, testAll(warp, at, lanes, /*acquires=*/true));
      }};
  if (!instruction.has(Flag::Immediate))
    step.isReady = [](Warp &warp, const Instruction &at, LaneMask lanes) {
      return testAll(warp, at, lanes, /*acquires=*/false) == lanes;
    };
  return step;
}

} // namespace halfulp::simulator
