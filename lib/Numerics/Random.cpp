#include "halfulp/Numerics/Random.h"

#include "Emitted.h"
#include "halfulp/Numerics/Philox.h"

using namespace mlir;

namespace halfulp::numerics {

Value buildRandomBits(OpBuilder &builder, Location location, Value seed,
                      uint32_t stream, Value index) {
  Emitter emitter(builder, location, index.getType());
  return randomBits(emitter.wrap<uint64_t>(seed), stream,
                    emitter.wrap<uint64_t>(index))
      .getValue();
}

} // namespace halfulp::numerics
