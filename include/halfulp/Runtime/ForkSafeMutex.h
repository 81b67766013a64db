// A global lock that the child of a fork never inherits in a locked state.

#ifndef HALFULP_RUNTIME_FORKSAFEMUTEX_H
#define HALFULP_RUNTIME_FORKSAFEMUTEX_H

#include <mutex>
#include <pthread.h>

namespace halfulp::runtime {

/// The mutex for `Owner`. A fork waits for it, so take no two at once.
template <typename Owner>
std::mutex &getForkSafeMutex() {
  static std::mutex mutex;
  [[maybe_unused]] static const int registered = pthread_atfork(
      [] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

} // namespace halfulp::runtime

#endif // HALFULP_RUNTIME_FORKSAFEMUTEX_H
