// The counted random numbers of N12, over the operations of Arithmetic.h.

#ifndef HALFULP_NUMERICS_PHILOX_H
#define HALFULP_NUMERICS_PHILOX_H

#include "halfulp/Numerics/Arithmetic.h"

namespace halfulp::numerics {

/// Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers:
/// As Easy as 1, 2, 3" (2011).
template <typename Word>
std::array<Word, 4> philox(std::array<Word, 4> counter,
                           std::array<Word, 2> key) {
  constexpr int kRounds = 10;
  for (int round = 0; round < kRounds; ++round) {
    if (round > 0)
      key = {key[0] + 0x9E3779B9U, key[1] + 0xBB67AE85U};
    auto first = convert<uint64_t>(counter[0]) * uint64_t{0xD2511F53};
    auto second = convert<uint64_t>(counter[2]) * uint64_t{0xCD9E8D57};
    counter = {convert<uint32_t>(second >> 32) ^ counter[1] ^ key[0],
               convert<uint32_t>(second),
               convert<uint32_t>(first >> 32) ^ counter[3] ^ key[1],
               convert<uint32_t>(first)};
  }
  return counter;
}

/// The words of the four elements from `4 * block` on, of the op that owns
/// `stream`.
template <typename DoubleWord, typename Stream>
auto randomBlock(DoubleWord seed, Stream stream, DoubleWord block) {
  using Word = decltype(convert<uint32_t>(block));
  Word low = convert<uint32_t>(block);
  auto toWord = [&](auto number) -> Word {
    if constexpr (Plain<decltype(number)>)
      return constantLike(low, static_cast<uint32_t>(number));
    else
      return number;
  };
  return philox<Word>(
      {low, convert<uint32_t>(block >> 32), toWord(stream), toWord(0)},
      {convert<uint32_t>(seed), convert<uint32_t>(seed >> 32)});
}

/// The 32 random bits of element `index`.
template <typename DoubleWord>
auto randomBits(DoubleWord seed, uint32_t stream, DoubleWord index) {
  using Word = decltype(convert<uint32_t>(index));
  Word position = convert<uint32_t>(index);
  std::array<Word, 4> words = randomBlock<DoubleWord>(seed, stream, index >> 2);

  auto isEven = (position & 1U) == 0U;
  Word ofFirstPair = select(isEven, words[0], words[1]);
  Word ofSecondPair = select(isEven, words[2], words[3]);
  return select((position & 2U) == 0U, ofFirstPair, ofSecondPair);
}

} // namespace halfulp::numerics

#endif // HALFULP_NUMERICS_PHILOX_H
