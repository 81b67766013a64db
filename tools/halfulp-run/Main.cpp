// Runs a module or a compiled library on tensors in files.

#include "CommandLine.h"
#include "TensorFiles.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Compiler/Files.h"
#include "halfulp/Compiler/SourceText.h"

using namespace halfulp;
using llvm::StringRef;

namespace {
struct Request {
  Options options;
  std::string function;
  std::vector<std::string> inputs, outputs;
  int threads = 0;
};
} // namespace

/// Whether `options` ask for nothing that `library` cannot do.
static bool suitsLibrary(const Options &options,
                         const runtime::Program &library) {
  Options plain;
  if (options.executor != Executor::Reference)
    plain.executor = options.executor;
  if (options.target &&
      getChipName(*options.target) == library.getSignature().target)
    plain.target = options.target;
  return options == plain;
}

static Result<std::unique_ptr<runtime::Program>>
loadProgram(StringRef path, const Options &options) {
  Result<std::unique_ptr<llvm::MemoryBuffer>> file =
      readFile(path, kMaxProgramBytes);
  if (!file)
    return file.getError();
  StringRef bytes = (*file)->getBuffer(), name = (*file)->getBufferIdentifier();
  if (!bytes.starts_with("\177ELF") && !path.ends_with(".so"))
    return compile({bytes, name}, options);
  Result<std::unique_ptr<runtime::Program>> library =
      runtime::loadLibrary(bytes, name, options.getLibraryExecutor());
  if (library && !suitsLibrary(options, **library))
    return tools::makeUsageError(
        "'" + name + "' is compiled already, for " +
        (*library)->getSignature().target +
        "; leave out the compiler's flags, or run its .mlir file");
  return library;
}

static Result<size_t> selectFunction(const runtime::Program &program,
                                     const std::string &name) {
  if (name.empty() && program.getSignature().functions.size() == 1)
    return 0;
  Result<size_t> function = program.findFunction(name.empty() ? "main" : name);
  if (!function)
    return tools::makeUsageError(function.getError().message +
                                 "; choose one with --function");
  return function;
}

static MaybeError runFile(StringRef path, const Request &request) {
  for (const std::string &output : request.outputs)
    if (MaybeError error = tools::checkNotSameFile(path, output))
      return error;
  Result<std::unique_ptr<runtime::Program>> program =
      loadProgram(path, request.options);
  if (!program)
    return program.getError();
  Result<size_t> index = selectFunction(**program, request.function);
  if (!index)
    return index.getError();
  const runtime::FunctionSignature &function =
      (*program)->getSignature().functions[*index];
  if (MaybeError error = tools::checkResultPaths(function, request.outputs))
    return error;

  Result<std::vector<runtime::Tensor>> arguments =
      tools::readArguments(function, request.inputs);
  if (!arguments)
    return arguments.getError();
  std::vector<HalfulpTensor> views;
  for (const runtime::Tensor &argument : *arguments)
    views.push_back(argument.getView());
  Result<std::vector<runtime::Tensor>> results =
      (*program)->run(*index, views, request.threads);
  if (!results)
    return results.getError();
  return tools::writeResults(function, *results, request.outputs);
}

int main(int argc, char **argv) {
  Request request;
  tools::CommandLine commandLine(
      "halfulp-run", "FILE",
      "Runs a .mlir file or a compiled library on safetensors or .npy files.");
  auto appendTo = [](std::vector<std::string> &paths) {
    return [&paths](StringRef list) {
      tools::appendPaths(list, paths);
      return std::nullopt;
    };
  };
  commandLine.addFlag("--inputs", "FILES", "the arguments; may be repeated",
                      appendTo(request.inputs));
  commandLine.addFlag("--outputs", "FILES",
                      "the results; without it they are printed",
                      appendTo(request.outputs));
  commandLine.addTextFlag("--function", "NAME",
                          "what to run (main, or the only public function)",
                          request.function);
  commandLine.addCountFlag("--threads", "how many to use (OpenMP's default)",
                           request.threads);
  commandLine.addExecutorFlag(request.options);
  commandLine.addCompilerFlags(request.options);
  return commandLine.run(
      argc, argv, [&](StringRef path) { return runFile(path, request); });
}
