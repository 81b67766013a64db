// The distinct sectors of global memory that a launch touches.

#ifndef HALFULP_LIB_SIMULATOR_MACHINE_FOOTPRINT_H
#define HALFULP_LIB_SIMULATOR_MACHINE_FOOTPRINT_H

#include <bitset>
#include <cstdint>
#include <unordered_map>

namespace halfulp::simulator {

inline constexpr uint64_t kSectorBytes = 32;

class Footprint {
public:
  void add(uint64_t sector) {
    if (uint64_t number = sector / kPageSectors;
        !last || number != lastNumber) {
      last = &pages[number];
      lastNumber = number;
    }
    (*last)[sector % kPageSectors] = true;
  }

  void add(const Footprint &other) {
    for (const auto &[number, page] : other.pages)
      pages[number] |= page;
  }

  uint64_t countBytes() const {
    uint64_t sectors = 0;
    for (const auto &[number, page] : pages)
      sectors += page.count();
    return sectors * kSectorBytes;
  }

private:
  static constexpr uint64_t kPageSectors = 1 << 15;
  using Page = std::bitset<kPageSectors>;

  std::unordered_map<uint64_t, Page> pages;
  Page *last = nullptr;
  uint64_t lastNumber = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MACHINE_FOOTPRINT_H
