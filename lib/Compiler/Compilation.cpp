#include "Compilation.h"

#include "BlameInvalidIr.h"
#include "HostCode.h"
#include "Link.h"
#include "Reflection.h"
#include "halfulp/Codegen/NVVM/Passes.h"
#include "halfulp/Compiler/Pipelines.h"
#include "halfulp/Compiler/Registration.h"
#include "halfulp/Compiler/SourceText.h"
#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Runtime/Abi.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

namespace halfulp {

Compilation::Compilation(const Options &options)
    : options(options), dump(options.dumpDirectory) {
  DialectRegistry registry;
  registerDialects(registry);
  context.appendDialectRegistry(registry);
  // Plain linalg has a target too.
  context.loadDialect<train::TrainDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler(
      [this](Diagnostic &diagnostic) { record(diagnostic); });
}

/// Unlike `locateMessage` it keeps the column, which a syntax error needs.
static std::string formatPlace(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return "";
  std::string text = place.getFilename().str();
  for (unsigned number : {place.getLine(), place.getColumn()})
    if (number)
      text += ":" + std::to_string(number);
  return text + ": ";
}

void Compilation::record(Diagnostic &diagnostic) {
  bool isError = diagnostic.getSeverity() == DiagnosticSeverity::Error;
  if (!isError && diagnostic.getSeverity() != DiagnosticSeverity::Warning)
    return;
  std::string text = formatPlace(diagnostic.getLocation()) +
                     (isError ? "" : "warning: ") + diagnostic.str();
  for (Diagnostic &note : diagnostic.getNotes())
    text += "\n" + formatPlace(note.getLocation()) + "note: " + note.str();
  if (!isError)
    llvm::errs() << text << "\n";
  else if (!llvm::is_contained(errors, text))
    errors.push_back(text);
}

Error Compilation::takeErrors(HalfulpErrorKind kind) {
  constexpr size_t kMaxErrors = 10;
  if (errors.empty())
    return {HalfulpErrorInternal, "a pass failed and gave no reason"};
  if (size_t count = errors.size(); count > kMaxErrors) {
    errors.resize(kMaxErrors);
    errors.push_back("and " + std::to_string(count - kMaxErrors) + " more");
  }
  return {kind, llvm::join(std::exchange(errors, {}), "\n")};
}

MaybeError Compilation::parse(Source source) {
  Result<std::unique_ptr<llvm::MemoryBuffer>> buffer = prepareSource(source);
  if (!buffer)
    return buffer.getError();
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*buffer), SMLoc());
  module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return takeErrors();
  return dump.writeModule("input", *module);
}

MaybeError Compilation::run(function_ref<void(OpPassManager &)> build) {
  PassManager manager(&context, ModuleOp::getOperationName(),
                      PassManager::Nesting::Implicit);
  build(manager);
  std::string culprit;
  manager.addInstrumentation(std::make_unique<BlameInvalidIr>(culprit));
  LogicalResult status = manager.run(*module);
  if (!culprit.empty())
    return Error{HalfulpErrorInternal, "the pass '" + culprit +
                                           "' left invalid IR:\n" +
                                           takeErrors().message};
  if (failed(status) || !errors.empty())
    return takeErrors();
  return std::nullopt;
}

MaybeError Compilation::takeSignature() {
  FailureOr<std::vector<runtime::FunctionSignature>> functions =
      reflectFunctions(*module);
  if (failed(functions))
    return takeErrors();
  signature = {getChipName(chip).str(), getHostCodeFeatures(chip),
               std::move(*functions)};
  return std::nullopt;
}

MaybeError Compilation::legalize(Source source) {
  if (MaybeError error = parse(source))
    return error;
  if (MaybeError error = run([&](OpPassManager &manager) {
        buildLegalPipeline(manager, options);
      }))
    return error;
  chip = train::TargetAttr::lookup(*module).getChip();
  if (MaybeError error = takeSignature())
    return error;
  if (MaybeError error = dump.writeModule("legal", *module))
    return error;
  return dump.writeFunctions(*module);
}

MaybeError Compilation::insertProbes() {
  if (!options.checkFinite && !options.measure)
    return std::nullopt;
  if (MaybeError error = run([&](OpPassManager &manager) {
        manager.addPass(train::createInsertProbesPass(
            {options.checkFinite, options.measure}));
      }))
    return error;
  if (MaybeError error = takeSignature())
    return error;
  return dump.writeModule("probed", *module);
}

MaybeError Compilation::lowerToLinalg() {
  if (MaybeError error = run(
          [&](OpPassManager &manager) { buildLinalgPipeline(manager, chip); }))
    return error;
  return dump.writeModule("linalg", *module);
}

MaybeError Compilation::lowerToLLVM() {
  if (MaybeError error = run([&](OpPassManager &manager) {
        buildBackEndPipeline(manager, chip, options);
      }))
    return error;
  return dump.writeModule("llvm", *module);
}

Result<std::string> Compilation::lowerToPtx() {
  if (MaybeError error = run([&](OpPassManager &manager) {
        manager.addPass(nvvm::createEmbedPtxPass());
      }))
    return *error;
  auto global = module->lookupSymbol<LLVM::GlobalOp>(abi::kPtxSymbol);
  auto value = global ? dyn_cast_or_null<StringAttr>(global.getValueOrNull())
                      : StringAttr();
  if (!value)
    return Error{HalfulpErrorInternal, "the NVVM back end left no PTX"};
  StringRef ptx = value.getValue().rtrim('\0');
  if (MaybeError error = dump.writeText("kernels.ptx", ptx))
    return *error;
  return ptx.str();
}

Result<std::string> Compilation::buildLibrary() {
  llvm::LLVMContext llvmContext;
  llvmContext.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> host =
      translateModuleToLLVMIR(*module, llvmContext, "halfulp");
  if (!host)
    return takeErrors(HalfulpErrorInternal);
  Result<std::vector<std::string>> objects = generateHostCode(*host, signature);
  if (!objects)
    return objects.getError();
  return linkSharedLibrary(*objects);
}

} // namespace halfulp
