#include "Memory.h"

#include "halfulp/Runtime/ForkSafeMutex.h"

#include <sys/mman.h>

namespace halfulp::runtime {

static constexpr size_t kHugePage = size_t{2} << 20;

static size_t getBytesToHugePage(const void *memory) {
  return -reinterpret_cast<uintptr_t>(memory) % kHugePage;
}

void adviseHugePages(void *memory, size_t bytes) {
  size_t skipped = getBytesToHugePage(memory);
  if (bytes >= skipped + kHugePage)
    madvise(static_cast<char *>(memory) + skipped,
            (bytes - skipped) / kHugePage * kHugePage, MADV_HUGEPAGE);
}

char *Buffer::reserve(size_t bytes) {
  if (data && bytes <= capacity)
    return data;
  release();
  if (bytes > PTRDIFF_MAX)
    return nullptr;
  size_t wanted = roundUp(bytes, kHugePage);
  void *memory = mmap(nullptr, wanted + kHugePage, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED)
    return nullptr;
  mapping = memory;
  mappedBytes = wanted + kHugePage;
  data = static_cast<char *>(memory) + getBytesToHugePage(memory);
  capacity = wanted;
  adviseHugePages(data, capacity);
  return data;
}

void Buffer::release() {
  if (mapping)
    munmap(mapping, mappedBytes);
  mapping = data = nullptr;
}

/// The first of them. Never destroyed: another thread may be in a call at exit.
static std::unique_ptr<Arena> &getIdleArenas() {
  static auto *idle = new std::unique_ptr<Arena>;
  return *idle;
}

ArenaLease leaseArena() {
  std::scoped_lock lock(getForkSafeMutex<Arena>());
  std::unique_ptr<Arena> &idle = getIdleArenas();
  if (!idle)
    return ArenaLease(new Arena);
  ArenaLease arena(idle.release());
  idle = std::move(arena->next);
  return arena;
}

void ReturnArena::operator()(Arena *arena) const {
  std::scoped_lock lock(getForkSafeMutex<Arena>());
  arena->next = std::move(getIdleArenas());
  getIdleArenas().reset(arena);
}

void releaseIdleArenas() {
  std::scoped_lock lock(getForkSafeMutex<Arena>());
  getIdleArenas().reset();
}

} // namespace halfulp::runtime
