// FNV-1a: for finding damage and naming files, and no defence against anyone.

#ifndef HALFULP_LIB_RUNTIME_HASH_H
#define HALFULP_LIB_RUNTIME_HASH_H

#include <cstdint>
#include <string_view>

namespace halfulp::runtime {

inline uint64_t hash(std::string_view bytes,
                     uint64_t earlier = 0xCBF29CE484222325) {
  for (unsigned char byte : bytes)
    earlier = (earlier ^ byte) * 0x100000001B3;
  return earlier;
}

} // namespace halfulp::runtime

#endif // HALFULP_LIB_RUNTIME_HASH_H
