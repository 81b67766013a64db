// Trains the transformer of examples/, and shows what the compiler made of it.

#include "CommandLine.h"
#include "Trainer.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Compiler/Files.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/raw_ostream.h"

#include <chrono>
#include <cmath>

using namespace halfulp;
using llvm::formatv;
using llvm::outs;
using llvm::StringRef;

static constexpr int64_t kBatch = 16;
static constexpr float kPeakRate = 6e-3f;
static constexpr int kWarmUpSteps = 20;

namespace {
struct Request {
  Options options;
  int steps = 800;
  int sampleLength = 200;
};

class Stopwatch {
public:
  double getSeconds() const {
    return std::chrono::duration<double>(Clock::now() - start).count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};
} // namespace

static void printHeading(const llvm::Twine &title) {
  outs() << "\n== " << title << "\n\n";
  outs().flush();
}

/// A short warm-up, then a straight line down to zero.
static float getRate(int step, int steps) {
  return kPeakRate * std::min(1.0f, float(step) / kWarmUpSteps) *
         (1 - float(step - 1) / steps);
}

static MaybeError runSteps(demo::Trainer &trainer, int steps) {
  constexpr int kLines = 10, kBarPerLoss = 10;
  Stopwatch stopwatch;
  float first = 0, loss = 0;
  for (int step = 1; step <= steps; ++step) {
    Result<float> result = trainer.step(kBatch, getRate(step, steps));
    if (!result)
      return result.getError();
    loss = *result;
    if (step == 1)
      first = loss;
    else if (step % std::max(steps / kLines, 1) && step != steps)
      continue;
    outs() << formatv("  step {0,4}/{1}  loss {2:F4}  {3}\n", step, steps, loss,
                      std::string(std::fmin(loss * kBarPerLoss, 60) + 1, '#'));
    outs().flush();
  }
  if (!(loss < first))
    return Error{HalfulpErrorFailedCheck,
                 formatv("the loss did not fall: it went from {0:F4} to {1:F4}",
                         first, loss)};
  outs() << formatv(
      "\nThe loss fell from {0:F4} to {1:F4}, at {2:F1} ms a step.\n", first,
      loss, 1000 * stopwatch.getSeconds() / steps);
  return std::nullopt;
}

static MaybeError showSample(const demo::Trainer &trainer, StringRef text,
                             int length) {
  StringRef prompt = text.take_front(trainer.getContext());
  Result<std::string> sample = trainer.generate(prompt, length);
  if (!sample)
    return sample.getError();
  std::ranges::replace_if(*sample, std::not_fn(llvm::isPrint), ' ');
  outs() << "  [" << prompt << "]" << *sample << "\n";
  return std::nullopt;
}

static MaybeError showReport(Source source, const Options &options) {
  Result<std::string> report = emit(source, options, Output::Report);
  if (!report)
    return report.getError();
  constexpr int kShownLines = 28;
  llvm::SmallVector<StringRef> lines;
  StringRef(*report).rtrim().split(lines, '\n', kShownLines);
  if (lines.size() > kShownLines)
    lines.back() = "... (halfulp-compile --report prints the rest)";
  outs() << llvm::join(lines, "\n") << "\n";
  return std::nullopt;
}

static MaybeError showPtx(Source source, Options options) {
  constexpr StringRef kProduct = "wgmma.mma_async";
  options.target = Chip::Sm90a;
  options.accumulator = Accumulator::Default;
  options.dumpDirectory.clear();
  Result<std::string> ptx = emit(source, options, Output::Ptx);
  if (!ptx)
    return ptx.getError();
  StringRef text = *ptx;
  outs() << formatv("{0} kernels, with {1} wgmma instructions for the tensor "
                    "cores. Nothing was run on a GPU.\n\n",
                    text.count(".entry "), text.count(kProduct));
  // An instruction may take several lines, most of which list its registers.
  StringRef first = text.substr(text.find(kProduct));
  outs() << "  " << first.take_until(llvm::isSpace) << "\n";
  return std::nullopt;
}

static MaybeError runDemo(StringRef folder, const Request &request) {
  if (request.steps < 2)
    return tools::makeUsageError("a loss needs at least 2 --steps to fall");
  auto model = readFile(folder.str() + "/transformer.mlir");
  auto story = readFile(folder.str() + "/transformer.txt");
  if (!model || !story)
    return (model ? story : model).getError();
  Source source{(*model)->getBuffer(), (*model)->getBufferIdentifier()};
  StringRef text = (*story)->getBuffer();

  printHeading("What the precision passes decided for " + source.name);
  if (MaybeError error = showReport(source, request.options))
    return error;

  printHeading("Training under bf16 autocast");
  Stopwatch stopwatch;
  Result<std::unique_ptr<runtime::Program>> program =
      compile(source, request.options);
  if (!program)
    return program.getError();
  Result<demo::Trainer> trainer = demo::Trainer::create(**program, text);
  if (!trainer)
    return trainer.getError();
  outs() << formatv(
      "Ready in {0:F1} s. {1} parameters, {2} characters of text, "
      "batches of {3} x {4}.\n\n",
      stopwatch.getSeconds(), trainer->countParameters(), text.size(), kBatch,
      trainer->getContext());
  if (MaybeError error = runSteps(*trainer, request.steps))
    return error;

  printHeading("How it continues the text that it was trained on");
  if (MaybeError error = showSample(*trainer, text, request.sampleLength))
    return error;

  printHeading("The same module compiled for sm_90a");
  return showPtx(source, request.options);
}

int main(int argc, char **argv) {
  Request request;
  tools::CommandLine commandLine(
      "halfulp-demo", "FOLDER",
      "Trains FOLDER/transformer.mlir on FOLDER/transformer.txt.");
  commandLine.addCountFlag("--steps", "how many to take (800)", request.steps);
  commandLine.addCountFlag("--sample", "characters to generate (200)",
                           request.sampleLength);
  commandLine.addExecutorFlag(request.options);
  commandLine.addCompilerFlags(request.options);
  return commandLine.run(
      argc, argv, [&](StringRef folder) { return runDemo(folder, request); });
}
