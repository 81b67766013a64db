// MLIR's own reproducers need its crash recovery, which takes the host's
// signals for good and goes on with a corrupt heap. They also miss LLVM.

#include "Reproducer.h"

#include "halfulp/Compiler/StageNames.h"
#include "halfulp/Runtime/ForkSafeMutex.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace halfulp {

static constexpr int kSignals[] = {SIGABRT, SIGBUS,  SIGFPE,
                                   SIGILL,  SIGSEGV, SIGTRAP};
/// At each link, lld would replace a smaller one for good.
static constexpr size_t kSignalStackBytes = 256 << 10;
static constexpr size_t kMaxActive = 64;

static std::atomic<const Reproducer *> active[kMaxActive];

static std::mutex &getMutex() {
  return runtime::getForkSafeMutex<Reproducer>();
}

static std::string quoteForShell(StringRef word) {
  std::string quoted = "'";
  for (char character : word)
    quoted += character == '\'' ? "'\\''" : std::string(1, character);
  return quoted + "'";
}

static std::string formatFlags(const Options &options, Output output) {
  std::string flags;
  auto add = [&](bool isSet, const Twine &flag) {
    if (isSet)
      flags += (" " + flag).str();
  };
  add(options.target.has_value(),
      "--target=" + getChipName(options.target.value_or(Chip::Cpu)));
  add(options.accumulator == Accumulator::F64, "--accumulator=f64");
  add(options.checkFinite, "--check-finite");
  add(options.measure, "--measure");
  add(!options.fuse, "--fuse=false");
  add(options.tune, "--tune");
  add(options.vectorBits.has_value(),
      "--vector-bits=" + Twine(options.vectorBits.value_or(0)));
  add(output == Output::Report, "--report");
  add(output == Output::JsonReport, "--report=json");
  for (auto [name, stage] : kStageNames)
    add(output == stage, "--emit=" + name + " -o /dev/null");
  return flags;
}

static void replaceHandlers(sighandler_t old, sighandler_t handler) {
  for (int signal : kSignals) {
    struct sigaction action{};
    if (sigaction(signal, nullptr, &action) || action.sa_handler != old)
      continue;
    action.sa_handler = handler;
    action.sa_flags = SA_ONSTACK;
    sigaction(signal, &action, nullptr);
  }
}

static bool writeAll(int file, StringRef bytes) {
  for (ssize_t written = 0; !bytes.empty(); bytes = bytes.substr(written))
    if (written = write(file, bytes.data(), bytes.size()); written <= 0)
      return false;
  return true;
}

Reproducer::Reproducer(Source source, const Options &options, Output output)
    : text(source.text) {
  SmallString<128> unique;
  sys::fs::createUniquePath("halfulp-fault-%%%%%%%%%%%%.mlir", unique,
                            /*MakeAbsolute=*/true);
  path = unique.str();
  notice = "internal compiler error; to repeat it, run: halfulp-compile " +
           quoteForShell(path) + formatFlags(options, output) + "\n";

  if (!sigaltstack(nullptr, &hostsStack) &&
      hostsStack.ss_size < kSignalStackBytes) {
    signalStack.resize(kSignalStackBytes);
    stack_t stack{signalStack.data(), 0, signalStack.size()};
    sigaltstack(&stack, nullptr);
  }
  std::scoped_lock lock(getMutex());
  if (auto *free = llvm::find(active, nullptr); free != std::end(active))
    (slot = free)->store(this);
  replaceHandlers(SIG_DFL, handleCrash);
}

Reproducer::~Reproducer() {
  if (!signalStack.empty())
    sigaltstack(&hostsStack, nullptr);
  std::scoped_lock lock(getMutex());
  if (slot)
    *slot = nullptr;
  if (llvm::count(active, nullptr) == kMaxActive)
    replaceHandlers(handleCrash, SIG_DFL);
}

StringRef Reproducer::write() const {
  int file = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                  S_IRUSR | S_IWUSR);
  if (file >= 0) {
    bool isWhole = writeAll(file, text);
    if (!close(file) && isWhole)
      return notice;
    unlink(path.c_str());
  }
  return "internal compiler error; set TMPDIR to a folder that can take a "
         "reproducer\n";
}

void Reproducer::handleCrash(int signal) {
  // A second thread with the same fault must not end the process meanwhile.
  static std::atomic<pid_t> first = 0;
  pid_t earlier = 0;
  while (!first.compare_exchange_strong(earlier, gettid()) &&
         earlier != gettid())
    pause();
  std::signal(signal, SIG_DFL);
  // Any of them may have lent its work to the thread that crashed.
  for (const Reproducer *reproducer : active)
    if (reproducer)
      writeAll(STDERR_FILENO, reproducer->write());
  raise(signal);
}

} // namespace halfulp
