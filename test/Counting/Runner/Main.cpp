// Runs the counting cases of some files, or checks that no op lacks one.

#include "Cases.h"
#include "Walk.h"
#include "halfulp/Compiler/Registration.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace halfulp;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  llvm::InitLLVM init(argc, argv);
  cl::list<std::string> casePaths(cl::Positional, cl::desc("<cases>"));
  cl::list<std::string> samplePaths(
      "walk", cl::Positional, cl::PositionalEatsArgs,
      cl::desc("<samples of all ops, to check that none lacks a case>"));
  cl::ParseCommandLineOptions(argc, argv);

  DialectRegistry registry;
  registerDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);

  std::vector<OwningOpRef<ModuleOp>> owners;
  auto parse = [&](const std::string &path) {
    return *owners.emplace_back(parseSourceFile<ModuleOp>(path, &context));
  };
  auto cases = llvm::map_to_vector(casePaths, parse);
  auto samples = llvm::map_to_vector(samplePaths, parse);
  if (!llvm::all_of(owners, [](auto &module) { return bool(module); }))
    return 1;
  if (!samples.empty())
    return failed(counting::walkOps(context, cases, samples));
  return llvm::any_of(cases, [](ModuleOp module) {
    return failed(counting::runCases(module));
  });
}
