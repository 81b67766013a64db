// Compiles a module to a library, or to any stage on the way.

#include "CommandLine.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Compiler/Files.h"
#include "halfulp/Compiler/SourceText.h"
#include "halfulp/Compiler/StageNames.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace halfulp;
using llvm::StringRef;

namespace {
struct Request {
  Options options;
  std::optional<Output> output;
  std::string outputPath;
  std::optional<Output> report;
};
} // namespace

static MaybeError parseOutput(StringRef name, Request &request) {
  for (auto [spelling, output] : kStageNames) {
    if (name == spelling) {
      request.output = output;
      return std::nullopt;
    }
  }
  return tools::makeUsageError(
      "unknown value '" + name + "' for --emit; the known ones are " +
      llvm::join(llvm::make_first_range(kStageNames), ", "));
}

static MaybeError parseReport(StringRef name, Request &request) {
  if (!name.empty() && name != "text" && name != "json")
    return tools::makeUsageError(
        "unknown value '" + name +
        "' for --report; the known ones are text, json");
  request.report = name == "json" ? Output::JsonReport : Output::Report;
  return std::nullopt;
}

static MaybeError compileFile(StringRef path, const Request &request) {
  bool onlyReport =
      request.report && !request.output && request.outputPath.empty();
  Output output = request.output.value_or(Output::Library);
  bool isBinary = output == Output::Library || output == Output::Cubin;
  if (!onlyReport && isBinary && request.outputPath.empty())
    return tools::makeUsageError(
        "name the output with -o FILE, or print a stage with --emit");
  StringRef outputPath =
      request.outputPath.empty() ? "-" : StringRef(request.outputPath);
  if (MaybeError error = tools::checkNotSameFile(path, outputPath))
    return error;

  Result<std::unique_ptr<llvm::MemoryBuffer>> file =
      readFile(path, kMaxProgramBytes);
  if (!file)
    return file.getError();
  Source source{(*file)->getBuffer(), (*file)->getBufferIdentifier()};
  if (request.report) {
    Result<std::string> report = emit(source, request.options, *request.report);
    if (!report)
      return report.getError();
    // The report must not mix with an output that a pipe is waiting for.
    (!onlyReport && outputPath == "-" ? llvm::errs() : llvm::outs()) << *report;
    if (onlyReport)
      return std::nullopt;
  }
  Result<std::string> bytes = emit(source, request.options, output);
  return bytes ? writeFile(outputPath, StringRef(*bytes)) : bytes.getError();
}

int main(int argc, char **argv) {
  Request request;
  tools::CommandLine commandLine(
      "halfulp-compile", "FILE",
      "Compiles a module in the train dialect, or in plain linalg on tensors.");
  commandLine.addTextFlag("-o", "FILE",
                          "the output (for text, standard output)",
                          request.outputPath);
  commandLine.addFlag(
      "--emit", "STAGE", "legal, linalg, llvm, ptx, cubin or library (library)",
      [&](StringRef name) { return parseOutput(name, request); });
  commandLine.addFlag(
      "--report", "[FORMAT]",
      "print the precision report, as text or json (text)",
      [&](StringRef name) { return parseReport(name, request); });
  commandLine.addCompilerFlags(request.options);
  return commandLine.run(
      argc, argv, [&](StringRef path) { return compileFile(path, request); });
}
