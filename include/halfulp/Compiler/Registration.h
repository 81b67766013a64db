// Makes Halfulp known to an MLIR context or tool.

#ifndef HALFULP_COMPILER_REGISTRATION_H
#define HALFULP_COMPILER_REGISTRATION_H

namespace mlir {
class DialectRegistry;
} // namespace mlir

namespace halfulp {

/// Adds Halfulp's dialects, and the upstream ones that it reads or writes.
void registerDialects(mlir::DialectRegistry &registry);

/// Makes every pass and pipeline known to the command line.
void registerPasses();

} // namespace halfulp

#endif // HALFULP_COMPILER_REGISTRATION_H
