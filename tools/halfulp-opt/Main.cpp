// Runs Halfulp's passes on MLIR.

#include "halfulp/Compiler/Registration.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  halfulp::registerDialects(registry);
  halfulp::registerPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Halfulp's pass driver\n", registry));
}
