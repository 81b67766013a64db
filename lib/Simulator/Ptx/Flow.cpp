#include "Flow.h"

#include <algorithm>
#include <set>

namespace halfulp::simulator {

static bool endsBlock(const Instruction &instruction) {
  return instruction.opcode == Opcode::Branch ||
         instruction.opcode == Opcode::Exit ||
         instruction.opcode == Opcode::Trap;
}

Flow::Flow(std::span<const Instruction> instructions) {
  std::vector<bool> starts(instructions.size() + 1);
  starts[0] = true;
  for (size_t i = 0; i < instructions.size(); ++i) {
    if (endsBlock(instructions[i]))
      starts[i + 1] = true;
    if (instructions[i].opcode == Opcode::Branch)
      starts[instructions[i].target] = true;
  }
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (starts[i])
      blocks.emplace_back().begin = i;
    blocks.back().end = i + 1;
    blockOf.push_back(blocks.size() - 1);
  }
  findEdges(instructions);
  findLoops();
}

/// A depth-first search, in which an edge to an open block closes a loop.
void Flow::findEdges(std::span<const Instruction> instructions) {
  enum State { Unseen, Open, Closed };
  std::vector<State> states(blocks.size(), Unseen);
  // Each open block, with how many of its two ways out have been tried.
  std::vector<std::pair<uint32_t, int>> stack = {{0, 0}};
  states[0] = Open;
  while (!stack.empty()) {
    uint32_t from = stack.back().first;
    int way = stack.back().second++;
    const Instruction &last = instructions[blocks[from].end - 1];
    if (way == 2) {
      states[from] = Closed;
      stack.pop_back();
      continue;
    }
    if (way == 0 ? endsBlock(last) && !last.guard.isPresent
                 : last.opcode != Opcode::Branch)
      continue;
    uint32_t to = way == 0 ? from + 1 : blockOf[last.target];
    if (states[to] == Open) {
      blocks[to].latches.push_back(from);
      continue;
    }
    blocks[from].successors.push_back(to);
    blocks[to].predecessors.push_back(from);
    if (states[to] == Unseen) {
      states[to] = Open;
      stack.emplace_back(to, 0);
    }
  }
}

void Flow::findLoops() {
  std::vector<size_t> lastLoop(blocks.size(), 0);
  for (uint32_t header = 0; header < blocks.size(); ++header) {
    if (blocks[header].latches.empty())
      continue;
    std::vector<uint32_t> &loop = loops.emplace_back(1, header);
    lastLoop[header] = loops.size();
    auto include = [&](const std::vector<uint32_t> &sources) {
      for (uint32_t block : sources) {
        if (lastLoop[block] == loops.size())
          continue;
        lastLoop[block] = loops.size();
        ++blocks[block].depth;
        loop.push_back(block);
      }
    };
    include(blocks[header].latches);
    for (size_t i = 1; i < loop.size(); ++i) {
      include(blocks[loop[i]].predecessors);
      include(blocks[loop[i]].latches);
    }
  }
  std::ranges::sort(loops, {}, &std::vector<uint32_t>::size);
}

void Flow::rank(std::span<Instruction> instructions) const {
  std::vector<size_t> rankedPredecessors(blocks.size(), 0);
  // The deepest block that is ready goes next, which keeps each loop together.
  std::set<std::pair<int, uint32_t>> ready = {{0, 0}};
  uint32_t next = 0;
  while (!ready.empty()) {
    const Block &block = blocks[ready.extract(ready.begin()).value().second];
    for (uint32_t i = block.begin; i < block.end; ++i)
      instructions[i].rank = next++;
    for (uint32_t successor : block.successors)
      if (++rankedPredecessors[successor] ==
          blocks[successor].predecessors.size())
        ready.emplace(-blocks[successor].depth, successor);
  }
}

static bool multiplies(const Instruction &instruction) {
  return instruction.opcode == Opcode::Mma ||
         instruction.opcode == Opcode::GroupMma;
}

static bool readsGlobal(const Instruction &instruction) {
  // Under `wgmma`, another warp reads for the loop, which waits at an mbarrier.
  return instruction.opcode == Opcode::AsyncCopy ||
         instruction.opcode == Opcode::MbarrierWait ||
         (instruction.opcode == Opcode::Load &&
          (instruction.space == Space::Global ||
           instruction.space == Space::Generic));
}

void Flow::markMainLoops(std::span<const Instruction> instructions,
                         std::span<Position> positions) const {
  auto blockHas = [&](uint32_t block, auto predicate) {
    return std::any_of(instructions.begin() + blocks[block].begin,
                       instructions.begin() + blocks[block].end, predicate);
  };
  bool multipliesAtAll = std::ranges::any_of(instructions, multiplies);
  // Smaller loops come first, and claim their tensor-core instructions.
  for (bool mustRead : {true, false}) {
    for (const std::vector<uint32_t> &loop : loops) {
      bool claims = !multipliesAtAll, reads = !mustRead;
      for (uint32_t block : loop) {
        claims |= !positions[blocks[block].begin].inMainLoop &&
                  blockHas(block, multiplies);
        reads |= blockHas(block, readsGlobal);
      }
      if (!claims || !reads)
        continue;
      for (uint32_t block : loop)
        for (uint32_t i = blocks[block].begin; i < blocks[block].end; ++i)
          positions[i].inMainLoop = true;
    }
  }
}

} // namespace halfulp::simulator
