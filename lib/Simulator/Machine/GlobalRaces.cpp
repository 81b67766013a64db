#include "GlobalRaces.h"

#include "Geometry.h"
#include "Report.h"

#include <algorithm>
#include <tuple>

namespace halfulp::simulator {

/// What a block does after it has used its share of this is not checked.
static constexpr int64_t kLogBytes = int64_t{1} << 29;
/// What a run of writes takes when the logs are compared.
static constexpr int64_t kBytesPerWrite = 48;
/// Bounds the work where one address is written very often.
static constexpr int kMaxComparisons = 512;

void GlobalLog::startBlock(const Launch &launch) {
  room = kLogBytes / countBlocks(launch);
}

void GlobalLog::Recorder::add(std::deque<Entry> &entries, int lane,
                              const std::byte *start, uint32_t size) {
  int64_t stride =
      reinterpret_cast<intptr_t>(start) - reinterpret_cast<intptr_t>(lastStart);
  int laneStride = lane - lastLane;
  lastStart = start;
  lastLane = lane;
  if (last && last->size == size && laneStride > 0 &&
      (last->count == 1 ||
       (last->stride == stride && last->laneStride == laneStride))) {
    last->stride = stride;
    last->laneStride = laneStride;
    ++last->count;
    return;
  }
  last = &entries.emplace_back(Entry{origin, start, 0,
                                     static_cast<uint16_t>(size), 1, 0,
                                     static_cast<uint32_t>(log->data.size())});
  last->origin.thread += lane;
  log->room -= sizeof(Entry);
}

void GlobalLog::Recorder::write(int lane, const std::byte *start,
                                std::span<const std::byte> data) {
  if (!log)
    return;
  add(log->writes, lane, start, data.size());
  log->data.insert(log->data.end(), data.begin(), data.end());
  log->room -= data.size() + kBytesPerWrite;
}

bool canCheckGlobalRaces(const Code &code) {
  return std::ranges::none_of(code.instructions, [](const Instruction &each) {
    // Hopper's fences and barriers order no more than a cluster.
    return each.has(Flag::Ordering) && each.opcode >= Opcode::Load &&
           each.opcode <= Opcode::Fence;
  });
}

namespace {
/// One run of an entry.
struct Run {
  Run(const GlobalLog::Entry &entry, int index, const std::byte *data)
      : begin(reinterpret_cast<uintptr_t>(entry.start) + index * entry.stride),
        entry(&entry), data(data), size(entry.size),
        thread(entry.origin.thread + index * entry.laneStride) {}

  uintptr_t getEnd() const { return begin + size; }
  auto getKey() const {
    return std::tuple(entry->origin.block, entry->origin.epoch,
                      entry->origin.pc, thread);
  }
  int getThreadAt(uintptr_t address) const {
    return thread + (address - begin) / entry->origin.width;
  }

  uintptr_t begin;
  const GlobalLog::Entry *entry;
  /// Null for a read.
  const std::byte *data;
  uint32_t size;
  int thread;
};

class Finder {
public:
  Finder(const Launch &launch, std::span<const GlobalLog *const> logs);

  void checkWrites();
  void checkRead(const GlobalLog::Entry &entry);
  std::optional<Fault> describe() const;

private:
  void compare(const Run &run, std::span<const Run> candidates);
  bool isStale(const Run &run, const Run &write) const;
  const Instruction &getInstruction(const Run &run) const {
    return launch.kernel.code->instructions[run.entry->origin.pc];
  }

  const Launch &launch;
  /// By address.
  std::vector<Run> writes;
  /// The furthest end of each write and those before it.
  std::vector<uintptr_t> reaches;
  /// The starts and ends of what is written, merged.
  std::vector<uintptr_t> edges;
  /// The least by their keys: an access, and a write that it races with.
  std::optional<std::pair<Run, Run>> race;
};
} // namespace

Finder::Finder(const Launch &launch, std::span<const GlobalLog *const> logs)
    : launch(launch) {
  for (const GlobalLog *log : logs)
    for (const GlobalLog::Entry &entry : log->writes)
      for (int i = 0; i < entry.count; ++i)
        writes.emplace_back(entry, i, &log->data[entry.data + i * entry.size]);
  std::ranges::sort(writes, [](const Run &a, const Run &b) {
    if (a.begin != b.begin)
      return a.begin < b.begin;
    return std::pair(a.getKey(), a.data) < std::pair(b.getKey(), b.data);
  });
  for (const Run &write : writes) {
    if (edges.empty() || write.begin > edges.back())
      edges.insert(edges.end(), 2, write.begin);
    edges.back() = std::max(edges.back(), write.getEnd());
    reaches.push_back(edges.back());
  }
}

/// Whether `run` goes through a cache that may hold what `write` has replaced.
bool Finder::isStale(const Run &run, const Run &write) const {
  const GlobalLog::Origin &x = run.entry->origin, &y = write.entry->origin;
  return x.block == y.block && x.epoch > y.epoch &&
         getInstruction(run).has(Flag::NonCoherent);
}

static bool areOrdered(const Run &a, const Run &b) {
  const GlobalLog::Origin &x = a.entry->origin, &y = b.entry->origin;
  return x.block == y.block &&
         (x.epoch != y.epoch || a.thread / kLanes == b.thread / kLanes);
}

void Finder::compare(const Run &run, std::span<const Run> candidates) {
  int comparisons = 0;
  for (const Run &write : candidates) {
    if (write.begin >= run.getEnd() || ++comparisons > kMaxComparisons)
      return;
    uintptr_t begin = std::max(run.begin, write.begin);
    uintptr_t end = std::min(run.getEnd(), write.getEnd());
    if (begin >= end || (areOrdered(run, write) && !isStale(run, write)) ||
        (run.data &&
         !std::memcmp(run.data + (begin - run.begin),
                      write.data + (begin - write.begin), end - begin)))
      continue;
    if (!race || std::pair(run.getKey(), write.getKey()) <
                     std::pair(race->first.getKey(), race->second.getKey()))
      race = {run, write};
    return;
  }
}

void Finder::checkWrites() {
  for (size_t i = 0; i < writes.size(); ++i)
    compare(writes[i], std::span(writes).subspan(i + 1));
}

void Finder::checkRead(const GlobalLog::Entry &entry) {
  Run first(entry, 0, nullptr), last(entry, entry.count - 1, nullptr);
  auto edge =
      std::ranges::upper_bound(edges, std::min(first.begin, last.begin));
  bool startsInGap = (edge - edges.begin()) % 2 == 0;
  if (edge == edges.end() ||
      (startsInGap && *edge >= std::max(first.getEnd(), last.getEnd())))
    return;
  for (int i = 0; i < entry.count; ++i) {
    Run run(entry, i, nullptr);
    compare(run, std::span(writes).subspan(
                     std::ranges::upper_bound(reaches, run.begin) -
                     reaches.begin()));
  }
}

std::optional<Fault> Finder::describe() const {
  if (!race)
    return std::nullopt;
  auto [run, write] = *race;
  uintptr_t address = std::max(run.begin, write.begin);
  std::string text = run.data ? "it writes" : "it reads";
  text += " global memory that " +
          describeThread(launch, write.getThreadAt(address)) + " of " +
          describeBlock(launch, write.entry->origin.block) +
          (run.data ? " gives another value" : " writes") +
          (isStale(run, write) ? ", which ld.global.nc need not see"
                               : ", and nothing orders the two");
  return makeFault(launch, FaultKind::Race, getInstruction(run),
                   run.entry->origin.block, run.getThreadAt(address), text,
                   &getInstruction(write));
}

std::optional<Fault> findGlobalRace(const Launch &launch,
                                    std::span<const GlobalLog *const> logs) {
  Finder finder(launch, logs);
  finder.checkWrites();
  for (const GlobalLog *log : logs)
    for (const GlobalLog::Entry &entry : log->reads)
      finder.checkRead(entry);
  return finder.describe();
}

} // namespace halfulp::simulator
