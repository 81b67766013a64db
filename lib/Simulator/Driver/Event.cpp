#include "Event.h"

#include "Capture.h"
#include "Driver.h"
#include "halfulp-c/Simulator.h"

#include <ranges>

using namespace halfulp::simulator::driver;

/// Blocking synchronization and no timing; neither changes anything here.
static constexpr unsigned kKnownFlags = 3;

/// An event that the host may ask about.
static Event &getUncapturedEvent(Driver &driver, Handle handle) {
  Event &event = *driver.events.get(handle);
  event.context.checkFault();
  if (event.capture)
    event.capture->spoil(Result::CapturedEvent,
                         "the event was last recorded during a capture");
  checkSafeDuringCapture();
  return event;
}

float Driver::getDuration(std::string_view kernel) const {
  for (const auto &[start, milliseconds] : std::views::reverse(durations))
    if (kernel.starts_with(start))
      return milliseconds;
  return 0;
}

extern "C" {

Result cuEventCreate(Handle *event, unsigned flags) {
  return enter([&](Driver &driver) {
    Context &context = getCurrentContext();
    require(flags <= kKnownFlags, "unknown flags ", flags);
    Handle &answer = dereference(event);
    answer = driver.events.add(std::make_shared<Event>(context));
  });
}

Result cuEventDestroy_v2(Handle event) {
  return enter([&](Driver &driver) { driver.events.remove(event); });
}

Result cuEventRecord(Handle eventHandle, Handle streamHandle) {
  return enter([&](Driver &driver) {
    Event &event = *driver.events.get(eventHandle);
    Stream &stream = getStream(streamHandle);
    if (&event.context != &stream.context)
      fail(Result::InvalidHandle, "the event belongs to another context");
    stream.takeTurn();
    event.mark = stream.getEnd();
    event.capture = stream.capture;
    event.captured = stream.captured;
    event.time = stream.clock;
  });
}

Result cuStreamWaitEvent(Handle streamHandle, Handle eventHandle,
                         unsigned flags) {
  return enter([&](Driver &driver) {
    Event &event = *driver.events.get(eventHandle);
    Stream &stream = getStream(streamHandle);
    require(flags == 0, "the simulator lacks the flags ", flags);
    if (event.capture)
      return event.capture->join(stream, event.captured);
    if (stream.capture)
      stream.capture->spoil(Result::StreamCaptureIsolation,
                            "a capture waits for an event from outside it");
    stream.waitFor(event.mark);
  });
}

Result cuEventSynchronize(Handle handle) {
  return enter([&](Driver &driver) {
    Event &event = getUncapturedEvent(driver, handle);
    ++driver.counts.hostSynchronizations;
    event.mark.reach();
    event.context.checkFault();
  });
}

Result cuEventQuery(Handle handle) {
  return enter([&](Driver &driver) {
    Event &event = getUncapturedEvent(driver, handle);
    event.mark.query();
    event.context.checkFault();
  });
}

void halfulpSimulatorSetDuration(const char *kernels, float milliseconds) {
  Driver &driver = getDriver();
  std::lock_guard lock(driver.mutex);
  if (kernels)
    driver.durations[kernels] = milliseconds;
  else
    driver.durations.clear();
}

Result cuEventElapsedTime_v2(float *milliseconds, Handle start, Handle end) {
  return enter([&](Driver &driver) {
    if (driver.durations.empty())
      fail(Result::NotSupported, "the simulator has no model of time");
    Event &first = getUncapturedEvent(driver, start);
    Event &last = getUncapturedEvent(driver, end);
    if (!first.time || !last.time)
      fail(Result::InvalidHandle, "an event has not been recorded");
    first.mark.query();
    last.mark.query();
    dereference(milliseconds) = *last.time - *first.time;
  });
}

Result cuEventElapsedTime(float *milliseconds, Handle start, Handle end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}

} // extern "C"
