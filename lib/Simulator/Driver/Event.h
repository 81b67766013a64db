// Events, by which the host or a stream waits for a place in another stream.

#ifndef HALFULP_LIB_SIMULATOR_DRIVER_EVENT_H
#define HALFULP_LIB_SIMULATOR_DRIVER_EVENT_H

#include "Stream.h"

namespace halfulp::simulator::driver {

struct Event {
  explicit Event(Context &context) : context(context) {}

  Context &context;
  /// Where it was last recorded: at `mark`, or else in `capture`.
  Mark mark;
  std::shared_ptr<Capture> capture;
  Progress captured;
  /// Its stream's clock there.
  std::optional<double> time;
};

} // namespace halfulp::simulator::driver

#endif // HALFULP_LIB_SIMULATOR_DRIVER_EVENT_H
