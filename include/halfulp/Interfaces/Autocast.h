// What autocast does with an op (N5).

#ifndef HALFULP_INTERFACES_AUTOCAST_H
#define HALFULP_INTERFACES_AUTOCAST_H

#include "mlir/IR/OpDefinition.h"

namespace halfulp {

/// The type to which autocast converts an op's floating operands.
enum class AutocastClass {
  /// The region's dtype.
  Low,
  F32,
  /// The widest among them.
  Promote,
  /// None: they stay as they are.
  Follow
};

/// An op's class under each built-in policy.
struct AutocastClasses {
  AutocastClass cpu, cuda;
};

/// The trait behind TableGen's `Autocast<cpu, cuda>`.
template <AutocastClass Cpu, AutocastClass Cuda>
struct HasAutocastClasses {
  template <typename Op>
  struct Impl : mlir::OpTrait::TraitBase<Op, Impl> {
    static AutocastClasses getAutocastClasses() { return {Cpu, Cuda}; }
  };
};

} // namespace halfulp

#include "halfulp/Interfaces/Autocast.h.inc"

#endif // HALFULP_INTERFACES_AUTOCAST_H
