// Streams. Work runs only when the host waits for something that depends on it.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_STREAM_H
#define HALFULP_LIB_SIMULATOR_DRIVER_STREAM_H

#include "Context.h"

#include <deque>
#include <functional>

namespace halfulp::simulator::driver {

struct Capture;

struct Work {
  /// An `Error` that it throws becomes the fault of the context.
  std::function<void()> run;
  /// Whether it runs even after a fault, as the life of memory must.
  bool survivesFault = false;
};

/// A place in a stream: after its first `position` pieces of work.
struct Mark {
  std::weak_ptr<Stream> stream;
  uint64_t position = 0;

  /// Runs the work before it.
  void reach() const;
  /// Fails with `NotReady` the first time that it is asked about waiting work,
  /// and runs that work the second time.
  void query() const;
};

/// How many pieces of captured work of each stream come before some place.
using Progress = std::map<const Stream *, uint64_t>;

class Stream : public std::enable_shared_from_this<Stream> {
public:
  Stream(Context &context, bool isBlocking)
      : context(context), isBlocking(isBlocking) {}
  static std::shared_ptr<Stream> create(Context &context, bool isBlocking);

  /// Fails unless it can take work, and makes that work wait for the streams
  /// with which this one takes turns.
  void takeTurn();
  /// Queues the work, or adds it to the capture.
  void submit(Work work);
  /// Makes later work wait for `mark`.
  void waitFor(const Mark &mark);
  /// Fails unless the host may wait for it, or ask about it.
  void prepareToWait();
  /// The host waits for all its work.
  void synchronize();

  Mark getEnd() { return {weak_from_this(), done + queue.size()}; }
  /// Larger for a stream that was given work later.
  uint64_t getLastSubmission() const { return lastSubmission; }
  bool isLegacy() const { return this == context.legacyStream.get(); }
  /// The capture of a blocking stream, if this is the legacy stream, which
  /// cannot be used meanwhile.
  Capture *findConflictingCapture() const;
  /// Fails, and spoils the capture, if it is in one.
  void checkNotCapturing() const;

  Context &context;
  /// Whether it takes turns with the legacy stream.
  const bool isBlocking;
  std::shared_ptr<Capture> capture;
  Progress captured;
  /// The sum of the made-up durations of its launches.
  double clock = 0;

private:
  friend struct Mark;
  void enqueue(Work work);

  std::deque<Work> queue;
  uint64_t done = 0, queried = 0, lastSubmission = 0;
};

/// Also takes the handles of the default streams. Its context has no fault.
Stream &getStream(Handle handle);

/// As `getStream`, for one that must belong to the current context.
Stream &getCurrentStream(Handle handle);

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_STREAM_H
