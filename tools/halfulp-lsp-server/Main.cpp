// MLIR's language server, with Halfulp's dialects.

#include "halfulp/Compiler/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-lsp-server/MlirLspServerMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  halfulp::registerDialects(registry);
  return failed(mlir::MlirLspServerMain(argc, argv, registry));
}
