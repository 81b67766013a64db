#include "ResultPool.h"

#include "halfulp/Runtime/ForkSafeMutex.h"

#include <bit>
#include <list>
#include <map>
#include <sys/mman.h>

using namespace halfulp::python;

/// A block goes once so many times the most in use has been taken without it.
static constexpr size_t kPatience = 4;

namespace {
class Pool {
public:
  /// Never destroyed: a tensor may be released at exit.
  static Pool &get() {
    static auto *pool = new Pool;
    return *pool;
  }

  void *take(size_t bytes) {
    std::scoped_lock lock(mutex);
    taken += bytes;
    void *memory = takeIdle(bytes);
    while (!idle.empty() && taken - idle.front().since > kPatience * mostUsed)
      freeOldest();
    if (!memory) {
      size_t most = std::max(mostUsed, used + bytes);
      shrinkTo(most + most / 4 - used - bytes);
      memory = map(bytes);
    }
    if (memory) {
      used += bytes;
      mostUsed = std::max(mostUsed, used);
    }
    return memory;
  }

  void giveBack(void *memory, size_t bytes) {
    std::scoped_lock lock(mutex);
    used -= bytes;
    idleBytes += bytes;
    bySize[bytes].push_back(idle.insert(idle.end(), {memory, bytes, taken}));
  }

  void empty() {
    std::scoped_lock lock(mutex);
    shrinkTo(0);
    mostUsed = used;
  }

private:
  struct Block {
    void *memory;
    size_t bytes;
    /// What `taken` was when it became idle.
    size_t since;
  };
  using Blocks = std::list<Block>;

  void *map(size_t bytes) {
    void *memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory != MAP_FAILED)
      return memory;
    if (idle.empty())
      return nullptr;
    shrinkTo(0);
    return map(bytes);
  }

  /// The latest of its size, which may still be in cache.
  void *takeIdle(size_t bytes) {
    std::list<Blocks::iterator> &alike = bySize[bytes];
    if (alike.empty())
      return nullptr;
    void *memory = alike.back()->memory;
    idle.erase(alike.back());
    alike.pop_back();
    idleBytes -= bytes;
    return memory;
  }

  void freeOldest() {
    const Block block = idle.front();
    munmap(block.memory, block.bytes);
    bySize[block.bytes].pop_front();
    idle.pop_front();
    idleBytes -= block.bytes;
  }

  void shrinkTo(size_t limit) {
    while (idleBytes > limit)
      freeOldest();
  }

  std::mutex &mutex = halfulp::runtime::getForkSafeMutex<Pool>();
  /// Both have the oldest first.
  Blocks idle;
  std::map<size_t, std::list<Blocks::iterator>> bySize;
  size_t taken = 0, used = 0, mostUsed = 0, idleBytes = 0;
};

struct PooledTensor : DLManagedTensorVersioned {
  std::vector<int64_t> sizes, strides;
  size_t capacity = 0;
};
} // namespace

/// Eight sizes for each power of two, so that changing shapes find a block too.
/// The pages beyond a tensor's end are never touched.
static size_t getCapacity(size_t bytes) {
  size_t step = std::bit_floor(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

ManagedTensor halfulp::python::allocatePooled(const DLTensor &prototype,
                                              size_t bytes) {
  auto tensor = std::make_unique<PooledTensor>();
  tensor->sizes.assign(prototype.shape, prototype.shape + prototype.ndim);
  tensor->strides.assign(prototype.ndim, 1);
  for (int axis = prototype.ndim - 1; axis > 0; --axis)
    tensor->strides[axis - 1] = tensor->strides[axis] * tensor->sizes[axis];
  tensor->capacity = getCapacity(bytes);
  tensor->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  tensor->dl_tensor = prototype;
  tensor->dl_tensor.shape = tensor->sizes.data();
  tensor->dl_tensor.strides = tensor->strides.data();
  tensor->dl_tensor.data = Pool::get().take(tensor->capacity);
  if (!tensor->dl_tensor.data)
    return nullptr;
  tensor->deleter = [](DLManagedTensorVersioned *self) {
    const std::unique_ptr<PooledTensor> own(static_cast<PooledTensor *>(self));
    Pool::get().giveBack(own->dl_tensor.data, own->capacity);
  };
  return ManagedTensor(tensor.release());
}

void halfulp::python::emptyPool() { Pool::get().empty(); }
