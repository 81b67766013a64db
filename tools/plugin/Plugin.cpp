// Halfulp's dialects and passes, for a stock mlir-opt.

#include "halfulp/Compiler/Registration.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Halfulp", HALFULP_VERSION,
          [](mlir::DialectRegistry *registry) {
            halfulp::registerDialects(*registry);
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Halfulp", HALFULP_VERSION,
          halfulp::registerPasses};
}
