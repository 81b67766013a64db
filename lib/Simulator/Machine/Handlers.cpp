#include "Block.h"

namespace halfulp::simulator {

static void doNothing(Warp &, const Instruction &, LaneMask) {}

static void trap(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  warp.fail(FaultKind::Trap, instruction, getFirstLane(lanes),
            "the kernel stopped itself");
}

Step chooseStep(const Instruction &instruction) {
  using enum Opcode;
  Opcode opcode = instruction.opcode;
  auto isIn = [&](Opcode first, Opcode last) {
    return opcode >= first && opcode <= last;
  };
  if (isIn(Add, SubCarry))
    return {Step::Plain, chooseInteger(instruction)};
  if (isIn(And, Prmt))
    return {Step::Plain, chooseBits(instruction)};
  if (isIn(FAdd, Tanh))
    return {Step::Plain, chooseFloat(instruction)};
  if (isIn(Setp, Testp))
    return {Step::Plain, chooseCompare(instruction)};
  if (isIn(Selp, ActiveMask))
    return {Step::Plain, chooseMove(instruction)};
  if (isIn(Load, AsyncWaitAll))
    return {Step::Plain, chooseMemory(instruction)};
  if (isIn(Shuffle, WarpBarrier))
    return {Step::Members, chooseExchange(instruction)};
  if (isIn(LoadMatrix, Mma))
    return {Step::Aligned, chooseMatrix(instruction)};
  if (isIn(MbarrierInit, MbarrierWait))
    return chooseMbarrier(instruction);
  if (isIn(TensorLoad, ProxyFence))
    return chooseTensorCopy(instruction);
  if (isIn(GroupMma, GroupWait))
    return chooseGroupProduct(instruction);
  if (isIn(ClusterArrive, MapAddress))
    return chooseCluster(instruction);
  switch (opcode) {
  case SetRegisters:
    return RegisterPool::getStep();
  case Cvt:
    return {Step::Plain, chooseConvert(instruction)};
  case Branch:
    return {Step::Branch};
  case Exit:
    return {Step::Exit};
  case Barrier:
    return {Step::Barrier};
  case Trap:
    return {Step::Plain, trap};
  default:
    return {Step::Plain, doNothing};
  }
}

} // namespace halfulp::simulator
