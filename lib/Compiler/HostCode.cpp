#include "HostCode.h"

#include "halfulp/Runtime/Abi.h"
#include "halfulp/Runtime/LibraryFormat.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Support/ThreadPool.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace halfulp {

/// Run once on the whole module, before it is split.
static constexpr StringLiteral kModulePasses = "always-inline,globaldce";

/// The back end has tiled, vectorized and unrolled already. What is left is to
/// clean up index arithmetic, which takes a fraction of the time of -O2.
static constexpr StringLiteral kFunctionPasses =
    "function(sroa,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),early-cse<memssa>,adce,simplifycfg)";

/// A part has about this many instructions: enough to hide its fixed costs.
static constexpr size_t kPartInstructions = 4000;
static constexpr size_t kMaxParts = 64;

namespace {
/// Functions that one thread compiles to one object file.
struct Part {
  StringSet<> functions;
  size_t instructions = 0;
};
} // namespace

std::vector<std::string> getHostCodeFeatures(Chip chip) {
  // The host code of a GPU library only launches kernels, so it stays portable.
  return chip == Chip::Cpu ? runtime::getHostFeatures()
                           : std::vector<std::string>();
}

std::string formatFeatures(ArrayRef<std::string> features) {
  return features.empty() ? "" : "+" + join(features, ",+");
}

static Error makeInternalError(const Twine &reason) {
  return {HalfulpErrorInternal, ("cannot generate host code: " + reason).str()};
}

/// For the architecture's baseline and `features`, which the runtime checks.
static Result<std::unique_ptr<TargetMachine>>
createMachine(ArrayRef<std::string> features) {
  static const bool missing =
      InitializeNativeTarget() || InitializeNativeTargetAsmPrinter();
  Triple triple(sys::getProcessTriple());
  std::string reason = "this LLVM has no back end for " + triple.str();
  const Target *target =
      missing ? nullptr : TargetRegistry::lookupTarget(triple, reason);
  if (!target)
    return makeInternalError(reason);
  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict; // N4
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, triple.isX86() ? "x86-64" : "generic", formatFeatures(features),
      options, Reloc::PIC_));
}

static MaybeError optimize(Module &module, TargetMachine &machine,
                           StringRef pipeline) {
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager calls;
  ModuleAnalysisManager modules;
  PassBuilder builder(&machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(calls);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, calls, modules);
  ModulePassManager passes;
  if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
    return makeInternalError(toString(std::move(error)));
  passes.run(module, modules);
  return std::nullopt;
}

static void addSignature(Module &module, const runtime::Signature &signature) {
  Constant *bytes = ConstantDataArray::getString(
      module.getContext(), runtime::encodeSignature(signature),
      /*AddNull=*/false);
  auto *global = new GlobalVariable(
      module, bytes->getType(), /*isConstant=*/true,
      GlobalValue::ExternalLinkage, bytes, "halfulp_signature");
  global->setSection(runtime::kSignatureSection);
}

/// Lets the parts refer to each other's symbols, and exports only the ABI's.
static void hideSymbols(Module &module) {
  for (GlobalObject &global : module.global_objects()) {
    StringRef name = global.getName();
    if (global.isDeclaration() || global.hasAppendingLinkage())
      continue;
    bool exported = name.starts_with(abi::kEntryPrefix) ||
                    name == abi::kFaultsSymbol || name == abi::kPtxSymbol;
    if (name.empty())
      global.setName("unnamed");
    global.setLinkage(GlobalValue::ExternalLinkage);
    global.setVisibility(exported ? GlobalValue::ProtectedVisibility
                                  : GlobalValue::HiddenVisibility);
  }
}

/// Gives each function, largest first, to the smallest part. `SplitModule`
/// would split by a hash of the names, and clone the module for every part.
static std::vector<Part> partition(Module &module) {
  std::vector<std::pair<size_t, StringRef>> functions;
  for (Function &function : module)
    if (!function.isDeclaration())
      functions.emplace_back(function.getInstructionCount(),
                             function.getName());
  llvm::sort(functions, std::greater<>());
  size_t count = std::min({module.getInstructionCount() / kPartInstructions + 1,
                           kMaxParts, std::max<size_t>(functions.size(), 1)});
  std::vector<Part> parts(count);
  for (auto [instructions, name] : functions) {
    Part &part = *std::ranges::min_element(parts, {}, &Part::instructions);
    part.functions.insert(name);
    part.instructions += instructions;
  }
  return parts;
}

/// A context belongs to one thread, so each part reads its own functions from
/// the module's bitcode.
static Result<std::string> compilePart(StringRef bitcode, const Part &part,
                                       bool definesGlobals,
                                       ArrayRef<std::string> features) {
  LLVMContext context;
  context.setDiscardValueNames(true);
  Expected<std::unique_ptr<Module>> loaded =
      getLazyBitcodeModule(MemoryBufferRef(bitcode, "halfulp"), context);
  if (!loaded)
    return makeInternalError(toString(loaded.takeError()));
  Module &module = **loaded;
  for (Function &function : module)
    if (!function.isDeclaration() &&
        !part.functions.contains(function.getName()))
      function.deleteBody();
  if (llvm::Error error = module.materializeAll())
    return makeInternalError(toString(std::move(error)));
  for (GlobalVariable &global : module.globals())
    if (!definesGlobals && global.hasInitializer())
      global.setLinkage(GlobalValue::AvailableExternallyLinkage);

  Result<std::unique_ptr<TargetMachine>> machine = createMachine(features);
  if (!machine)
    return machine.getError();
  if (MaybeError error = optimize(module, **machine, kFunctionPasses))
    return *error;
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  if ((*machine)->addPassesToEmitFile(passes, stream, nullptr,
                                      CodeGenFileType::ObjectFile))
    return makeInternalError("this LLVM cannot write object files");
  passes.run(module);
  return object.str().str();
}

Result<std::vector<std::string>>
generateHostCode(Module &module, const runtime::Signature &signature) {
  Result<std::unique_ptr<TargetMachine>> machine =
      createMachine(signature.cpuFeatures);
  if (!machine)
    return machine.getError();
  module.setTargetTriple((*machine)->getTargetTriple());
  module.setDataLayout((*machine)->createDataLayout());
  StringRef processor = sys::getHostCPUName();
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.setDoesNotThrow();
    function.addFnAttr("tune-cpu", processor);
    // The back end chose the width; some tunings would halve 512-bit vectors.
    function.addFnAttr("prefer-vector-width", "512");
  }
  if (MaybeError error = optimize(module, **machine, kModulePasses))
    return *error;
  addSignature(module, signature);
  hideSymbols(module);

  SmallString<0> bitcode;
  raw_svector_ostream stream(bitcode);
  WriteBitcodeToFile(module, stream);
  std::vector<Part> parts = partition(module);
  std::vector<Result<std::string>> results(parts.size(), std::string());
  DefaultThreadPool pool;
  for (size_t index = 0; index < parts.size(); ++index)
    pool.async([&, index] {
      results[index] =
          compilePart(bitcode, parts[index], index == 0, signature.cpuFeatures);
    });
  pool.wait();

  std::vector<std::string> objects;
  for (Result<std::string> &result : results) {
    if (!result)
      return result.getError();
    objects.push_back(std::move(*result));
  }
  return objects;
}

} // namespace halfulp
