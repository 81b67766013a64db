// The state of the stand-in driver, and the way in from its API. Each file
// defines the calls of its own subject, with the layouts that cuda.h gives.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_DRIVER_H
#define HALFULP_LIB_SIMULATOR_DRIVER_DRIVER_H

#include "Capture.h"
#include "Counts.h"
#include "Event.h"
#include "Module.h"

#include <mutex>

namespace halfulp::simulator::driver {

struct Driver {
  struct Primary {
    Handle handle = makeHandle();
    int retains = 0;
  };

  float getDuration(std::string_view kernel) const;

  /// Held through each call, and so while the work that it waits for runs.
  std::mutex mutex;
  bool isInitialized = false;
  uint64_t seed = 0;
  bool skipsGroupProducts = false;
  /// What the launches of kernels are said to take, by the start of their
  /// names.
  std::map<std::string, float> durations;
  Counts counts;
  Memory memory;

  std::map<Handle, Context> contexts;
  std::map<int, Primary> primaries;
  /// Those that have not ended.
  std::vector<std::shared_ptr<Capture>> captures;
  Handles<Stream> streams{"stream"};
  Handles<Event> events{"event"};
  Handles<LoadedModule> modules{"module"};
  Handles<Function> functions{"function"};
  Handles<Graph> graphs{"graph", Result::InvalidValue};
  Handles<Executable> executables{"executable graph", Result::InvalidValue};
};

struct ThreadState {
  /// The last is the current one.
  std::vector<Handle> contexts;
  CaptureMode captureMode = CaptureMode::Global;
  std::string lastError;
};

/// Both can be used even by destructors that run when the process exits.
Driver &getDriver();
ThreadState &getThread();

/// Runs `action`, and gives the error that it throws.
std::optional<Error> attempt(const std::function<void()> &action);

/// Runs the body of a call, with the lock held, if the driver is initialized.
Result enter(const std::function<void(Driver &)> &body);

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_DRIVER_H
