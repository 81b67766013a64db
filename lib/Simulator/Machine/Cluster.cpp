#include "Cluster.h"

#include "Schedule.h"

#include <algorithm>

namespace halfulp::simulator {

/// A warp runs up to this many trips of its loops before another may.
static constexpr int kMaxTrips = 64;
/// A kernel may look at a few mbarriers in vain, and then do something else.
static constexpr int kMaxTimeouts = 8;

static bool hasUnits(const Launch &launch) {
  return countRanks(launch) > 1 ||
         std::ranges::any_of(launch.kernel.code->instructions,
                             [](const Instruction &instruction) {
                               return instruction.opcode >=
                                          Opcode::MbarrierInit &&
                                      instruction.opcode <= Opcode::GroupWait;
                             });
}

Cluster::Cluster(const Launch &launch, std::span<const Step> steps)
    : launch(launch), steps(steps),
      order(countRanks(launch) * countWarps(launch), hasUnits(launch)),
      barrier(*this) {
  for (int rank = 0; rank < countRanks(launch); ++rank) {
    Block &block = blocks.emplace_back(*this, rank);
    for (int index = 0; index < countWarps(launch); ++index)
      warps.push_back(&block.getWarp(index));
  }
}

std::string Cluster::describe(int thread) const {
  return describeThread(launch,
                        getWarp(thread / kLanes).getThread(thread % kLanes));
}

int Cluster::addUnit(const Warp &warp, const Instruction &instruction) {
  std::optional<int> unit = order.addUnit();
  if (!unit)
    warp.fail(FaultKind::IllegalInstruction, instruction, 0,
              "the simulator cannot follow so many warps and mbarriers");
  return *unit;
}

void Cluster::start(uint64_t number) {
  const Dim3 &sizes = launch.kernel.cluster, &grid = launch.grid;
  Dim3 index = getCoordinates(
      number, {grid[0] / sizes[0], grid[1] / sizes[1], grid[2] / sizes[2]});
  for (Block &block : blocks) {
    Dim3 within = getCoordinates(block.rank, sizes);
    uint64_t inGrid = 0;
    for (int axis : {2, 1, 0})
      inGrid = inGrid * grid[axis] + uint64_t{index[axis]} * sizes[axis] +
               within[axis];
    block.start(inGrid);
  }
  // Stamps have only so many bits for it.
  if (order.getTime() > Stamp::kPending / 2) {
    order.restart();
    for (Block &block : blocks)
      block.shared.forget();
  }
  order.synchronizeAll();
  barrier.reset(warps.size());
  timeouts = 0;
}

void Cluster::run(Schedule &schedule, uint64_t turn) {
  uint64_t number = schedule.getCluster(turn);
  start(number);
  Random random(Random(launch.seed).next() ^ Random(number).next() << 1);
  uint64_t issued = 0;
  bool isEarliest = false;
  for (size_t live = warps.size(); live && !schedule.isMoot(turn);) {
    Warp *ready[Order::kMaxAgents];
    int count = 0, spinning = 0;
    for (Warp *warp : warps) {
      if (warp->getState() != Warp::State::Ready)
        continue;
      ready[count++] = warp;
      spinning += warp->isSpinning();
    }
    if (!count) {
      timeOut();
      continue;
    }

    Warp &warp = *ready[random.below(count)];
    if (spinning == count && !isEarliest) {
      // With one host thread, the earlier blocks would have ended by now.
      schedule.waitForEarlierTurns(turn);
      isEarliest = true;
      noteProgress();
    } else if (spinning == count || issued > launch.maxBlockInstructions) {
      auto [instruction, lane] = ready[0]->getPosition();
      ready[0]->fail(FaultKind::Deadlock, instruction, lane,
                     spinning == count
                         ? "it spins in a loop that nothing can end"
                         : "it is still in a loop after the block has issued " +
                               std::to_string(launch.maxBlockInstructions) +
                               " instructions");
    }

    issued += warp.run(1 + random.below(kMaxTrips));
    if (warp.getState() != Warp::State::Ready)
      noteProgress();
    if (warp.getState() == Warp::State::Exited) {
      --live;
      warp.block.noteExit(warp);
      barrier.noteExit(warp);
    }
  }
}

/// Why `instruction` is not ready.
static std::string explain(Warp &warp, const Instruction &instruction,
                           int lane) {
  switch (instruction.opcode) {
  case Opcode::MbarrierWait:
    return warp.block.mbarriers.explainWait(warp, instruction, lane);
  case Opcode::GroupMma:
    return "not all four warps of its warpgroup reach this wgmma";
  case Opcode::SetRegisters:
    return "it waits for more registers than other warps give up";
  default:
    return "not all warps of the cluster arrive at its barrier";
  }
}

void Cluster::timeOut() {
  bool goesOn = false;
  if (++timeouts <= kMaxTimeouts)
    for (Warp *warp : warps)
      goesOn |= warp->getState() == Warp::State::Blocked && warp->timeOut();
  if (goesOn)
    return;
  auto stuck = std::ranges::find(warps, Warp::State::Blocked, &Warp::getState);
  if (stuck == warps.end())
    (*std::ranges::find(warps, Warp::State::AtBarrier, &Warp::getState))
        ->block.barriers.failStuck();
  auto [instruction, lane] = (*stuck)->getPosition();
  (*stuck)->fail(FaultKind::Deadlock, instruction, lane,
                 explain(**stuck, instruction, lane));
}

void Cluster::noteProgress() {
  for (Warp *warp : warps)
    warp->forgetSpinning();
}

void Cluster::wake() {
  timeouts = 0;
  for (Warp *warp : warps)
    warp->wake();
}

} // namespace halfulp::simulator
