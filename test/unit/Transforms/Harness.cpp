#include "Harness.h"

#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "gtest/gtest.h"

using namespace mlir;

namespace halfulp::train::test {

MLIRContext *getContext() {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<func::FuncDialect, TrainDialect>();
  return &context;
}

Program::Program(const std::string &source)
    : module(parseSourceString<ModuleOp>(source, getContext())) {
  PassManager manager(getContext());
  buildLegalizePrecisionPipeline(manager);
  if (module && succeeded(manager.run(*module)))
    return;
  ADD_FAILURE() << "cannot legalize:\n" << source;
  module = nullptr;
}

std::string Program::print() const {
  std::string text;
  llvm::raw_string_ostream(text) << *module;
  return text;
}

Tensors Program::run(StringRef function, const Tensors &arguments) const {
  llvm::Expected<Tensors> results = reference::interpret(
      module.get().lookupSymbol<func::FuncOp>(function), arguments);
  if (results)
    return *results;
  ADD_FAILURE() << toString(results.takeError());
  return {};
}

Tensors Program::runBackward(const Tensors &arguments,
                             const Tensors &seeds) const {
  Tensors results = run("forward", arguments), given;
  auto backward = module.get().lookupSymbol<func::FuncOp>("backward");
  for (unsigned index = 0; index < backward.getNumArguments(); ++index) {
    auto saved = backward.getArgAttrOfType<SavedAttr>(index, SavedAttr::kName);
    if (!saved)
      continue;
    bool isArgument = saved.getFrom() == SavedFrom::Argument;
    given.push_back((isArgument ? arguments : results).at(saved.getIndex()));
  }
  llvm::append_range(given, seeds);
  return run("backward", given);
}

} // namespace halfulp::train::test
