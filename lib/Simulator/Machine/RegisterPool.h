// The registers that the warps of a block trade by `setmaxnreg`.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_REGISTERPOOL_H
#define HALFULP_LIB_SIMULATOR_MACHINE_REGISTERPOOL_H

#include "Handlers.h"
#include "Order.h"

namespace halfulp::simulator {

/// It counts the registers of one thread of each warp. Only `ptxas` knows
/// whether a warp's code fits them.
class RegisterPool {
public:
  static Step getStep();

  void reset(uint32_t registers) {
    owned.fill(registers);
    spare = 0;
  }

private:
  std::array<uint32_t, kMaxWarps> owned;
  uint32_t spare = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_REGISTERPOOL_H
