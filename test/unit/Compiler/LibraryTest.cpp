// Generating, linking and loading a library, from LLVM IR written by hand.

#include "../../../lib/Compiler/HostCode.h"
#include "../../../lib/Compiler/Link.h"
#include "../Runtime/Matchers.h"
#include "halfulp/Runtime/LibraryFormat.h"
#include "halfulp/Runtime/Program.h"
#include "llvm/AsmParser/Parser.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SourceMgr.h"

#include <csignal>

using namespace halfulp;
using namespace halfulp::runtime;

static Signature makeSignature() {
  return {"cpu", getHostFeatures(), {{"f", {}, {}}}};
}

static Result<std::vector<std::string>> generate(const std::string &text,
                                                 const Signature &signature) {
  llvm::LLVMContext context;
  llvm::SMDiagnostic diagnostic;
  auto module = llvm::parseAssemblyString(text, diagnostic, context);
  if (!module)
    return Error{HalfulpErrorInvalidProgram, diagnostic.getMessage().str()};
  return generateHostCode(*module, signature);
}

/// A library whose function fails the check `fault`.
static std::string makeLibrary(int fault,
                               const Signature &signature = makeSignature()) {
  auto objects = generate(R"(
    @halfulp_faults = constant [9 x i8] c"one\00two\00\00"
    define i32 @halfulp_entry_0(ptr, ptr) { ret i32 )" +
                              std::to_string(fault) + "}",
                          signature);
  auto library = objects ? linkSharedLibrary(*objects) : objects.getError();
  EXPECT_EQ(errorOf(library), std::nullopt);
  return library ? *library : "";
}

static MaybeError loadAndRun(std::string_view library) {
  auto program = loadLibrary(library, "f.so");
  return program ? errorOf((*program)->run(0, {})) : program.getError();
}

TEST(Library, EachThatIsLoadedRunsItsOwnCode) {
  auto first = loadLibrary(makeLibrary(1), "f.so");
  ASSERT_TRUE(first);
  EXPECT_EQ(loadAndRun(makeLibrary(0)), std::nullopt);
  EXPECT_THAT(loadAndRun(makeLibrary(2)),
              isError(HalfulpErrorFailedCheck, "two"));
  EXPECT_THAT(errorOf((*first)->run(0, {})),
              isError(HalfulpErrorFailedCheck, "one"));
}

TEST(Library, RefusesEveryCut) {
  std::string library = makeLibrary(0);
  for (size_t length = 4; length < library.size(); ++length)
    ASSERT_THAT(loadAndRun(library.substr(0, length)),
                isError(HalfulpErrorFile, "'f.so' is cut short"));
}

TEST(Library, AChangedByteIsRefusedOrHarmless) {
  std::string library = makeLibrary(2);
  size_t refused = 0;
  for (char &byte : library) {
    byte ^= 0x10;
    MaybeError error = loadAndRun(library);
    ASSERT_TRUE(error);
    refused += error->kind != HalfulpErrorFailedCheck;
    EXPECT_TRUE(error->kind != HalfulpErrorFailedCheck ||
                error->message.starts_with("two"));
    byte ^= 0x10;
  }
  EXPECT_GT(refused, library.size() / 3);
}

TEST(Library, RefusesWhatItCannotRun) {
  EXPECT_THAT(loadAndRun("func.func @main()"),
              isError(HalfulpErrorFile, "is not a Halfulp library"));
  EXPECT_THAT(errorOf(loadLibraryFile("/proc/self/exe")),
              isError(HalfulpErrorFile, "is not a Halfulp library"));
  EXPECT_THAT(errorOf(loadLibraryFile("/dev/zero")),
              isError(HalfulpErrorFile, "is not a Halfulp library"));
  EXPECT_THAT(errorOf(loadLibraryFile("/")),
              isError(HalfulpErrorFile, "cannot read '/'"));

  // A real feature, which no host reports.
  Signature signature = makeSignature();
  signature.cpuFeatures.emplace_back("sha");
  EXPECT_THAT(loadAndRun(makeLibrary(0, signature)),
              isError(HalfulpErrorUnavailable, "lacks (sha)"));

  signature = makeSignature();
  signature.functions.push_back({"g", {}, {}});
  EXPECT_THAT(loadAndRun(makeLibrary(0, signature)),
              isError(HalfulpErrorFile, "has no code for 'g'"));

  signature = makeSignature();
  signature.target = "sm_80";
  EXPECT_THAT(loadAndRun(makeLibrary(0, signature)),
              isError(HalfulpErrorFile, "has no PTX"));
}

TEST(Library, PartsShareFunctionsAndGlobals) {
  constexpr int kFunctions = 4, kIncrements = 1000;
  std::string text = "@count = private global i32 0\n", calls;
  for (int function = 0; function < kFunctions; ++function) {
    text += llvm::formatv("define internal void @f{0}() {{\n", function);
    for (int step = 0; step < kIncrements; ++step)
      text += llvm::formatv("%a{0} = load i32, ptr @count\n"
                            "%b{0} = add i32 %a{0}, 1\n"
                            "store i32 %b{0}, ptr @count\n",
                            step);
    text += "ret void }\n";
    calls += llvm::formatv("call void @f{0}()\n", function);
  }
  // The count passes through libm, and comes out as the number of a check.
  text += "declare double @hypot(double, double)\n"
          "define i32 @halfulp_entry_0(ptr, ptr) {\n" +
          calls + R"(
    %count = load i32, ptr @count
    %wide = sitofp i32 %count to double
    %same = call double @hypot(double %wide, double 1.0)
    %fault = fptosi double %same to i32
    ret i32 %fault })";
  auto objects = generate(text, makeSignature());
  ASSERT_EQ(errorOf(objects), std::nullopt);
  EXPECT_GT(objects->size(), 1u);
  auto library = linkSharedLibrary(*objects);
  ASSERT_EQ(errorOf(library), std::nullopt);
  EXPECT_THAT(loadAndRun(*library),
              isError(HalfulpErrorFailedCheck, "check 4000 failed"));
}

TEST(Library, AnUndefinedSymbolFailsTheLink) {
  auto objects = generate(R"(
    declare i32 @absent()
    define i32 @halfulp_entry_0(ptr, ptr) {
      %status = call i32 @absent()
      ret i32 %status })",
                          makeSignature());
  ASSERT_TRUE(objects);
  EXPECT_THAT(errorOf(linkSharedLibrary(*objects)),
              isError(HalfulpErrorInternal, "absent"));
  EXPECT_EQ(loadAndRun(makeLibrary(0)), std::nullopt);
}

TEST(Library, LinkingLeavesSignalHandlersAlone) {
  makeLibrary(0);
  struct sigaction action{};
  sigaction(SIGUSR1, nullptr, &action);
  EXPECT_EQ(action.sa_handler, SIG_DFL);
}
