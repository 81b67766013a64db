// What probes ask of the ops that a mask of -inf goes through.

#ifndef HALFULP_DIALECT_TRAIN_MASK_H
#define HALFULP_DIALECT_TRAIN_MASK_H

#include "halfulp/Dialect/Train/Dialect.h"

#include "halfulp/Dialect/Train/Mask.h.inc"

namespace halfulp::train {

/// The op is a way to put a mask on scores: an operand's -inf reaches the
/// result as -inf, or not at all.
template <typename Op>
struct AppliesMasks : mlir::OpTrait::TraitBase<Op, AppliesMasks> {};

} // namespace halfulp::train

#endif // HALFULP_DIALECT_TRAIN_MASK_H
