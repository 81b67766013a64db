// Memory in which a kernel cannot run past a tensor's end unnoticed.

#ifndef HALFULP_TEST_UNIT_CODEGEN_FENCED_H
#define HALFULP_TEST_UNIT_CODEGEN_FENCED_H

#include "halfulp-c/Runtime.h"
#include "llvm/Support/MathExtras.h"
#include "llvm/Support/Process.h"
#include "gtest/gtest.h"

#include <cstring>
#include <deque>
#include <sys/mman.h>

namespace halfulp {

/// Zeroed memory with a forbidden page right after it.
class Fenced {
public:
  explicit Fenced(size_t bytes) {
    size_t page = llvm::sys::Process::getPageSizeEstimate();
    size = llvm::alignTo(bytes, page) + page;
    start = static_cast<char *>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    EXPECT_EQ(mprotect(start + size - page, page, PROT_NONE), 0);
    data = start + size - page - bytes;
  }
  Fenced(const Fenced &) = delete;
  ~Fenced() { munmap(start, size); }

  char *data;

private:
  char *start;
  size_t size;
};

/// A call whose results replace those in `results`. They start as 0xA5, which
/// shows any byte that a kernel leaves unwritten.
inline HalfulpCallOptions callInto(std::deque<Fenced> &results, int threads) {
  results.clear();
  HalfulpCallOptions call = {};
  call.userData = &results;
  call.threads = threads;
  call.allocateResult = [](void *all, size_t, const int64_t *,
                           size_t bytes) -> void * {
    char *data =
        static_cast<std::deque<Fenced> *>(all)->emplace_back(bytes).data;
    return std::memset(data, 0xA5, bytes);
  };
  return call;
}

} // namespace halfulp

#endif // HALFULP_TEST_UNIT_CODEGEN_FENCED_H
