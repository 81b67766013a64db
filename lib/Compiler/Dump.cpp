#include "Dump.h"

#include "halfulp/Compiler/Files.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace halfulp {

std::string printModule(ModuleOp module, bool withLocations) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  AsmState state(module, OpPrintingFlags().assumeVerified().enableDebugInfo(
                             withLocations));
  module.print(stream, state);
  return text.ends_with('\n') ? text : text + "\n";
}

MaybeError Dump::writeText(StringRef file, StringRef text) const {
  if (directory.empty())
    return std::nullopt;
  if (std::error_code code = llvm::sys::fs::create_directories(directory))
    return Error{HalfulpErrorFile, "cannot create the dump_dir '" + directory +
                                       "': " + code.message()};
  return writeFile(directory + "/" + file.str(), text);
}

MaybeError Dump::writeModule(StringRef name, ModuleOp module) const {
  if (directory.empty())
    return std::nullopt;
  return writeText(name.str() + ".mlir",
                   printModule(module, /*withLocations=*/true));
}

/// A symbol may be any string, such as `../legal`.
static std::string makeFileName(StringRef symbol, llvm::StringSet<> &taken) {
  constexpr size_t kMaxLength = 100;
  std::string stem = symbol.take_front(kMaxLength).str();
  for (char &character : stem)
    if (!llvm::isAlnum(character))
      character = '_';
  std::string name = stem;
  for (int copy = 2; !taken.insert(name).second; ++copy)
    name = stem + "-" + std::to_string(copy);
  return name;
}

MaybeError Dump::writeFunctions(ModuleOp module) const {
  if (directory.empty())
    return std::nullopt;
  PassManager dropUnused(module.getContext());
  dropUnused.addPass(createSymbolDCEPass());
  llvm::StringSet<> taken = {"", "input", "legal", "probed", "linalg", "llvm"};
  for (auto function : module.getOps<func::FuncOp>()) {
    if (!function.isPublic())
      continue;
    OwningOpRef<ModuleOp> alone = module.clone();
    for (auto other : alone->getOps<func::FuncOp>())
      if (other.getName() != function.getName())
        other.setPrivate();
    if (failed(dropUnused.run(*alone)))
      return Error{HalfulpErrorInternal, "cannot dump the function '" +
                                             function.getName().str() + "'"};
    if (MaybeError error =
            writeModule(makeFileName(function.getName(), taken), *alone))
      return error;
  }
  return std::nullopt;
}

} // namespace halfulp
