#include "halfulp/Support/Order.h"

namespace halfulp {

int64_t getSegmentLength(Chip chip, ContractionRole role) {
  // A CPU segment is the depth of a packed panel, which has to stay in cache.
  if (chip == Chip::Cpu)
    return 256;
  // A weight gradient has few tiles and many terms, so it needs places to
  // split.
  return role == ContractionRole::WeightGradient ? 1024 : 4096;
}

bool hasFp8Unit(Chip chip) { return chip == Chip::Sm89 || chip == Chip::Sm90a; }

int64_t getChannelBlock(Chip chip, int64_t bytes) {
  if (chip == Chip::Cpu)
    return 1;
  // A GPU copies 16 bytes at a time, which is also the block of its matrix
  // unit, except that Hopper's takes 32.
  return (chip == Chip::Sm90a && bytes <= 2 ? 32 : 16) / bytes;
}

} // namespace halfulp
