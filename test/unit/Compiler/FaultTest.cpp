// What the compiler does about faults of its own.

#include "../../../lib/Compiler/BlameInvalidIr.h"
#include "../../../lib/Compiler/Reproducer.h"
#include "../Runtime/Matchers.h"
#include "halfulp/Compiler/Files.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

#include <csignal>

using namespace halfulp;
using namespace mlir;

namespace {
struct DropReturn : PassWrapper<DropReturn, OperationPass<func::FuncOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(DropReturn)
  explicit DropReturn(bool admits) : admits(admits) {}

  void runOnOperation() override {
    getOperation().front().back().erase();
    if (admits)
      signalPassFailure();
  }

  bool admits;
};
} // namespace

TEST(Fault, OnlyAPassThatClaimsSuccessIsBlamedForInvalidIr) {
  for (bool admits : {false, true}) {
    MLIRContext context;
    context.loadDialect<func::FuncDialect>();
    ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
    auto module =
        parseSourceString<ModuleOp>("func.func @f() { return }", &context);
    PassManager manager(&context);
    manager.addNestedPass<func::FuncOp>(std::make_unique<DropReturn>(admits));
    std::string culprit;
    manager.addInstrumentation(std::make_unique<BlameInvalidIr>(culprit));
    EXPECT_TRUE(failed(manager.run(*module)));
    EXPECT_EQ(StringRef(culprit).contains("DropReturn"), !admits);
    EXPECT_EQ(culprit.empty(), admits);
  }
}

TEST(Fault, AnInternalErrorKeepsItsSourceAndOptions) {
  Options options;
  options.target = Chip::Sm89;
  options.fuse = false;
  options.vectorBits = 0;
  Reproducer reproducer({"the text", "name"}, options, Output::Ptx);
  auto explain = [&](HalfulpErrorKind kind) {
    return reproducer.explain<int>(Error{kind, "why"}).getError().message;
  };
  EXPECT_EQ(explain(HalfulpErrorInvalidProgram), "why");
  std::string message = explain(HalfulpErrorInternal);
  auto [path, rest] = StringRef(message).split('\'').second.split('\'');
  EXPECT_EQ(rest, " --target=sm_89 --fuse=false --vector-bits=0 --emit=ptx -o "
                  "/dev/null\nwhy");
  auto file = readFile(path);
  ASSERT_TRUE(file);
  EXPECT_EQ((*file)->getBuffer(), "the text");
  EXPECT_FALSE(llvm::sys::fs::remove(path));
}

TEST(Fault, TheHostsHandlersStay) {
  sighandler_t own = [](int) {};
  sighandler_t abort = signal(SIGABRT, own), trap = signal(SIGTRAP, SIG_DFL);
  auto getHandler = [](int number) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    return action.sa_handler;
  };
  {
    Reproducer reproducer({"", ""}, {}, Output::Legal);
    EXPECT_EQ(getHandler(SIGABRT), own);
    EXPECT_NE(getHandler(SIGTRAP), SIG_DFL);
  }
  EXPECT_EQ(signal(SIGABRT, abort), own);
  EXPECT_EQ(signal(SIGTRAP, trap), SIG_DFL);
}

TEST(Fault, TheHostsSignalStackComesBack) {
  std::vector<char> small(size_t{64} << 10);
  stack_t own{small.data(), 0, small.size()}, before{}, during{}, after{};
  ASSERT_EQ(sigaltstack(&own, &before), 0);
  {
    Reproducer reproducer({"", ""}, {}, Output::Legal);
    sigaltstack(nullptr, &during);
  }
  sigaltstack(&before, &after);
  // lld keeps a stack only if it has 64 KiB more than the least.
  EXPECT_GE(during.ss_size, own.ss_size + MINSIGSTKSZ);
  EXPECT_EQ(after.ss_sp, own.ss_sp);
  EXPECT_EQ(after.ss_size, own.ss_size);
}
