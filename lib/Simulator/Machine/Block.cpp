#include "Cluster.h"

#include <algorithm>

namespace halfulp::simulator {

Block::Block(Cluster &cluster, int rank)
    : cluster(cluster), rank(rank), launch(cluster.launch),
      code(*launch.kernel.code), steps(cluster.steps), order(cluster.order),
      dynamicShared{"dynamic", launch.kernel.staticSharedBytes,
                    launch.dynamicSharedBytes},
      shared(*this, dynamicShared.offset + dynamicShared.bytes),
      local(size_t{launch.kernel.localBytes} * countThreads(launch)),
      barriers(*this), mbarriers(*this), issues(steps.size()),
      counters(steps.size()), logsGlobal(canCheckGlobalRaces(code)) {
  for (int index = 0; index < countWarps(launch); ++index)
    warps.emplace_back(*this, index);
}

void Block::start(uint64_t newNumber) {
  number = newNumber;
  for (Warp &warp : warps)
    warp.copies.waitForAll(warp, kAllLanes);
  shared.poison();
  std::ranges::fill(local, std::byte{kPoisonByte});
  barriers.reset(warps.size());
  pool.reset(launch.kernel.registers);
  log.startBlock(launch);
  liveWarps = warps.size();
  Dim3 index = getCoordinates(number, launch.grid);
  for (Warp &warp : warps)
    warp.start(index);
}

void Block::noteExit(Warp &warp) {
  warp.stores.checkEnded(warp);
  barriers.noteExit(warp);
  if (!--liveWarps)
    mbarriers.checkEnded();
}

void Block::addCounters(std::span<Counters> totals) const {
  for (size_t pc = 0; pc < totals.size(); ++pc) {
    totals[pc] += counters[pc];
    totals[pc].warpInstructions += issues[pc];
  }
}

GlobalLog::Recorder Block::record(const Warp &warp,
                                  const Instruction &instruction,
                                  uint32_t width) {
  bool logs = logsGlobal && log.hasRoom() && !instruction.has(Flag::Strong);
  return {logs ? &log : nullptr,
          {number, barriers.getEpoch(), getPc(instruction),
           static_cast<uint16_t>(warp.getThread(0)),
           static_cast<uint16_t>(width)}};
}

void Block::fail(FaultKind kind, const Instruction &instruction, int thread,
                 const std::string &text, const Instruction *other) const {
  throw makeFault(launch, kind, instruction, number, thread, text, other);
}

} // namespace halfulp::simulator
