// Facts about ops that need no method.

#ifndef HALFULP_INTERFACES_TRAITS_H
#define HALFULP_INTERFACES_TRAITS_H

#include "mlir/IR/OpDefinition.h"

namespace halfulp {

/// The op does no arithmetic. So it rounds nothing if its result has the type
/// of the elements that it reads, and may then be narrow in legal IR (N3).
template <typename Op>
struct MovesElements : mlir::OpTrait::TraitBase<Op, MovesElements> {};

/// Rounding to the result's type is what the op is for (N4).
template <typename Op>
struct RoundsExplicitly : mlir::OpTrait::TraitBase<Op, RoundsExplicitly> {};

/// `recast_outputs` applies to the op's result (N6).
template <typename Op>
struct RecastsOutput : mlir::OpTrait::TraitBase<Op, RecastsOutput> {};

/// Backward may run the op again instead of saving its result (N9).
template <typename Op>
struct CheapToRecompute : mlir::OpTrait::TraitBase<Op, CheapToRecompute> {};

/// The result is only another way to index the operand, so saving it takes a
/// copy that saving the operand does not (N9).
template <typename Op>
struct ViewsOperand : mlir::OpTrait::TraitBase<Op, ViewsOperand> {};

} // namespace halfulp

#endif // HALFULP_INTERFACES_TRAITS_H
