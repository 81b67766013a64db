#include "halfulp/Support/DialectVersion.h"

using namespace mlir;

namespace halfulp {

void VersionedBytecode::writeVersion(DialectBytecodeWriter &writer) const {
  auto requested = writer.getDialectVersion(getDialect()->getNamespace());
  writer.writeVarInt(
      succeeded(requested)
          ? static_cast<const DialectVersion *>(*requested)->number
          : current);
}

std::unique_ptr<mlir::DialectVersion>
VersionedBytecode::readVersion(DialectBytecodeReader &reader) const {
  uint64_t number;
  if (failed(reader.readVarInt(number)))
    return nullptr;
  if (number <= current)
    return std::make_unique<DialectVersion>(number);
  reader.emitError("this file has version ")
      << number << " of the " << getDialect()->getNamespace()
      << " dialect, but this Halfulp reads up to version " << current
      << "; use a newer Halfulp";
  return nullptr;
}

} // namespace halfulp
