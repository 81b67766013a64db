// The version that a dialect's stored bytecode carries.

#ifndef HALFULP_SUPPORT_DIALECTVERSION_H
#define HALFULP_SUPPORT_DIALECTVERSION_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace halfulp {

struct DialectVersion : mlir::DialectVersion {
  explicit DialectVersion(uint64_t number) : number(number) {}
  uint64_t number;
};

/// Writes `current` into bytecode, and refuses bytecode with a newer version.
/// A dialect that raises its version overrides `upgradeFromVersion`.
class VersionedBytecode : public mlir::BytecodeDialectInterface {
public:
  VersionedBytecode(mlir::Dialect *dialect, uint64_t current)
      : BytecodeDialectInterface(dialect), current(current) {}

  void writeVersion(mlir::DialectBytecodeWriter &writer) const override;
  std::unique_ptr<mlir::DialectVersion>
  readVersion(mlir::DialectBytecodeReader &reader) const override;

private:
  uint64_t current;
};

} // namespace halfulp

#endif // HALFULP_SUPPORT_DIALECTVERSION_H
