#include "Search.h"

#include <limits>

namespace halfulp::runtime::cuda {

static constexpr int64_t kRounds = 4;
static constexpr std::string_view kAction = "time a kernel, as 'tune' asks";

Result<int64_t> Search::begin(int64_t site, int64_t candidates, int64_t guess,
                              std::span<const int64_t> sizes) {
  forgetEvents();
  count = candidates;
  key = module.winners.getKey(site, sizes);
  winner = module.winners.find(key, count);
  if (winner)
    return 1;
  // A stream that is being captured runs nothing.
  CaptureStatus status = kNotCapturing;
  if (MaybeError error = module.driver.check(
          module.driver.cuStreamIsCapturing(stream, &status), kAction))
    return *error;
  if (status == kNotCapturing)
    return kRounds * count + 1;
  winner = guess;
  return 1;
}

Result<int64_t> Search::next() {
  if (winner)
    return *winner;
  const Driver &driver = module.driver;
  RelaxedCapture relaxed(driver);
  int64_t run = std::ssize(events);
  EventHandle event = nullptr;
  if (MaybeError error = driver.check(driver.cuEventCreate(&event, 0), kAction))
    return *error;
  events.push_back(event);
  if (MaybeError error =
          driver.check(driver.cuEventRecord(event, stream), kAction))
    return *error;
  if (run < kRounds * count)
    return run % count;
  Result<int64_t> fastest = findFastest();
  if (fastest)
    module.winners.add(key, *fastest);
  return fastest;
}

Result<int64_t> Search::findFastest() const {
  const Driver &driver = module.driver;
  if (MaybeError error =
          driver.check(driver.cuEventSynchronize(events.back()), kAction))
    return *error;
  int64_t fastest = 0;
  float least = std::numeric_limits<float>::infinity();
  for (int64_t run = count; run < kRounds * count; ++run) {
    float time = 0;
    if (MaybeError error = driver.check(
            driver.cuEventElapsedTime(&time, events[run], events[run + 1]),
            kAction))
      return *error;
    if (time < least) {
      least = time;
      fastest = run % count;
    }
  }
  return fastest;
}

void Search::forgetEvents() {
  for (EventHandle event : events)
    module.driver.cuEventDestroy(event);
  events.clear();
}

} // namespace halfulp::runtime::cuda
