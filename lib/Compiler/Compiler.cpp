#include "halfulp/Compiler/Compiler.h"

#include "Cache.h"
#include "Compilation.h"
#include "Link.h"
#include "ReferenceProgram.h"
#include "Reproducer.h"
#include "halfulp/Transforms/Report.h"

namespace halfulp {

/// Runs the stages up to `output`.
static Result<std::string> runStages(Source source, const Options &options,
                                     Output output) {
  Compilation compilation(options);
  auto print = [&] {
    return printModule(compilation.getModule(), /*withLocations=*/false);
  };

  if (MaybeError error = compilation.legalize(source))
    return *error;
  if (output == Output::Report || output == Output::JsonReport) {
    std::string report;
    llvm::raw_string_ostream stream(report);
    if (output == Output::Report)
      train::printPrecisionReport(compilation.getModule(), stream);
    else
      train::printPrecisionReportAsJson(compilation.getModule(), stream);
    return report;
  }
  if (output == Output::Legal)
    return print();

  Chip chip = compilation.getChip();
  if (chip == Chip::Cpu && (output == Output::Ptx || output == Output::Cubin))
    return Error{HalfulpErrorInvalidOption,
                 "the target 'cpu' has no PTX; choose a GPU, such as sm_80"};
  if (MaybeError error = compilation.insertProbes())
    return *error;
  if (MaybeError error = compilation.lowerToLinalg())
    return *error;
  if (output == Output::Linalg)
    return print();

  if (MaybeError error = compilation.lowerToLLVM())
    return *error;
  if (output == Output::LLVM)
    return print();

  if (chip != Chip::Cpu) {
    Result<std::string> ptx = compilation.lowerToPtx();
    if (!ptx || output == Output::Ptx)
      return ptx;
    if (output == Output::Cubin)
      return assemblePtx(*ptx, chip);
  }
  return compilation.buildLibrary();
}

static Result<std::string> build(Source source, const Options &options,
                                 Output output) {
  Reproducer reproducer(source, options, output);
  return reproducer.explain(runStages(source, options, output));
}

Result<std::string> emit(Source source, const Options &options, Output output) {
  if (output != Output::Library)
    return build(source, options, output);
  CacheEntry entry(source, options);
  // Dumps come from running the stages, so they cannot be skipped.
  if (options.dumpDirectory.empty())
    if (std::optional<std::string> library = entry.load())
      return std::move(*library);
  Result<std::string> library = build(source, options, output);
  if (library)
    entry.store(*library);
  return library;
}

Result<std::unique_ptr<runtime::Program>> compile(Source source,
                                                  const Options &options) {
  if (options.executor == Executor::Reference) {
    // The first stage that has the probes.
    Reproducer reproducer(source, options, Output::Linalg);
    return reproducer.explain(createReferenceProgram(source, options));
  }
  Result<std::string> library = emit(source, options, Output::Library);
  if (!library)
    return library.getError();
  return runtime::loadLibrary(*library, source.name,
                              options.getLibraryExecutor());
}

} // namespace halfulp
