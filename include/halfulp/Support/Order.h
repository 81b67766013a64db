// The orders in which the targets combine terms (N10).

#ifndef HALFULP_SUPPORT_ORDER_H
#define HALFULP_SUPPORT_ORDER_H

#include "halfulp/Support/Target.h"

#include <cstdint>

namespace halfulp {

/// A contraction is cut into segments of this many terms, counted from term 0.
/// Each is one chain of multiply-adds from +0, and the segments are added to +0
/// in ascending order.
int64_t getSegmentLength(Chip chip, ContractionRole role);

/// A *chained* contraction cuts each segment into chains of this many terms,
/// and adds those up in true f32. It is what one f32 block scale covers, and
/// how long a matrix unit for FP8, which keeps 13 bits, may sum (N2).
inline constexpr int64_t kChainTerms = 128;

/// Whether Halfulp gives FP8 factors to a matrix unit as they are. Any other
/// GPU multiplies them as f16.
bool hasFp8Unit(Chip chip);

/// A convolution pads the channels of each tap with zero terms, to a multiple
/// of this. `bytes` is the size of an element of its narrower factor.
int64_t getChannelBlock(Chip chip, int64_t bytes);

/// A lane sum adds term `i` to lane `i % kReductionLanes`, in ascending order
/// from +0. Then, for `h` from half the lanes down to 1, lane `j < h` adds lane
/// `j + h`. Lane 0 is the sum.
inline constexpr int64_t kReductionLanes = 128;

/// A reduction is the lane sum of the lane sums of blocks of this many terms.
inline constexpr int64_t kReductionBlock = 8192;

/// A scan sums each block of this many terms in sequence from +0. Each result
/// is `carry + partial sum`, and the block's last result is the next carry.
inline constexpr int64_t kScanBlock = 32;

/// Attention's online softmax takes this many keys a step, counted from key 0.
inline constexpr int64_t kAttentionKeyBlock = 64;

} // namespace halfulp

#endif // HALFULP_SUPPORT_ORDER_H
