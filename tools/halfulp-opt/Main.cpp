// Runs Halfulp's passes on MLIR.

#include "halfulp/Compiler/Files.h"
#include "halfulp/Compiler/Registration.h"
#include "halfulp/Compiler/SourceText.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/InitLLVM.h"

using namespace halfulp;
using llvm::StringRef;

static int fail(const Error &error) {
  llvm::errs() << "halfulp-opt: error: " << error.message << "\n";
  return EXIT_FAILURE;
}

/// Unlike MLIR's own driver, this reads and writes files as the other tools do.
static int optimize(StringRef input, StringRef output,
                    mlir::DialectRegistry &registry,
                    const mlir::MlirOptMainConfig &config) {
  auto file = readFile(input, kMaxProgramBytes);
  if (!file)
    return fail(file.getError());
  auto source =
      prepareSource({(*file)->getBuffer(), (*file)->getBufferIdentifier()});
  if (!source)
    return fail(source.getError());
  std::string bytes;
  llvm::raw_string_ostream kept(bytes);
  llvm::raw_ostream &stream =
      output == "-" ? llvm::outs() : static_cast<llvm::raw_ostream &>(kept);
  if (failed(mlir::MlirOptMain(stream, std::move(*source), registry, config)))
    return EXIT_FAILURE;
  llvm::outs().flush();
  MaybeError error = writeFile(output, StringRef(bytes));
  return error ? fail(*error) : EXIT_SUCCESS;
}

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registerDialects(registry);
  registerPasses();
  auto [input, output] = mlir::registerAndParseCLIOptions(
      argc, argv, "Halfulp's pass driver\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(
        mlir::MlirOptMain(argc, argv, input, output, registry));
  // As in mlir-opt, a crash prints the command and the stack.
  llvm::InitLLVM crashReport(argc, argv);
  return optimize(input, output, registry, config);
}
