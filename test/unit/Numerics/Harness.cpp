#include "Harness.h"

#include "halfulp/Numerics/Passes.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"

#include <bit>
#include <cmath>
#include <cstdlib>
#include <numbers>

using namespace mlir;

namespace halfulp::numerics::test {

constexpr const char *kProgram = R"(
  !in = {0}
  !out = {1}
  llvm.func @kernel(%first: !llvm.ptr, %second: !llvm.ptr, %result: !llvm.ptr) {{
    %a = llvm.load %first {{alignment = 1} : !llvm.ptr -> !in
    %b = llvm.load %second {{alignment = 1} : !llvm.ptr -> !in
    %y = {2}
    llvm.store %y, %result {{alignment = 1} : !out, !llvm.ptr
    llvm.return
  })";

static std::unique_ptr<llvm::Module> lower(StringRef source,
                                           Kernel::Build build, bool nativeF16,
                                           llvm::LLVMContext &llvmContext) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context
      .loadDialect<arith::ArithDialect, LLVM::LLVMDialect, math::MathDialect>();
  registerBuiltinDialectTranslation(context);
  registerLLVMDialectTranslation(context);
  PassManager passes(&context);
  passes.addPass(createExpandArithmeticPass({nativeF16}));
  passes.addPass(createConvertMathToLLVMPass());
  passes.addPass(createArithToLLVMConversionPass());

  auto module = parseSourceString<ModuleOp>(source, &context);
  if (module && build)
    module->walk([&](UnrealizedConversionCastOp blank) {
      OpBuilder builder(blank);
      blank.getResult(0).replaceAllUsesWith(
          build(builder, blank.getOperand(0), blank.getOperand(1)));
      blank.erase();
    });
  if (!module || failed(passes.run(*module)))
    llvm::reportFatalInternalError("a test's kernel does not compile");
  return translateModuleToLLVMIR(*module, llvmContext);
}

Kernel::Kernel(Build build, StringRef input, StringRef output, int lanes,
               bool nativeF16)
    : Kernel("builtin.unrealized_conversion_cast %a, %b : !in, !in to !out",
             build, input, output, lanes, nativeF16) {}

Kernel::Kernel(StringRef op, Build build, StringRef input, StringRef output,
               int lanes, bool nativeF16)
    : step(std::max(lanes, 1)) {
  auto getType = [&](StringRef element) {
    return lanes ? llvm::formatv("vector<{0}x{1}>", lanes, element).str()
                 : element.str();
  };
  auto context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module =
      lower(llvm::formatv(kProgram, getType(input), getType(output), op).str(),
            build, nativeF16, *context);

  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  llvm::ExitOnError check;
  engine = check(llvm::orc::LLJITBuilder().create());
  check(engine->addIRModule({std::move(module), std::move(context)}));
  function = check(engine->lookup("kernel")).toPtr<decltype(function)>();
}

Kernel::~Kernel() = default;

std::vector<float> getEdgeCases() {
  constexpr float kPi = std::numbers::pi_v<float>;
  std::vector<float> centres = {0, INFINITY, 0.625F, 2.0F / 3, 4.0F / 3, 1.5F,
                                3, 5, 10, 88.72284F, 89, 87.33655F, 103.97208F,
                                104, kPi / 2, kPi, 65504, 65520, 0x1.ffp127F,
                                // Next to a multiple of pi / 2.
                                0x1.f37c8ap95F, 0x1.47d0fep34F};
  for (int exponent = -149; exponent <= 127; ++exponent)
    centres.push_back(std::ldexp(1.0F, exponent));

  std::vector<float> cases = {NAN, std::bit_cast<float>(0x7F800001U),
                              std::bit_cast<float>(0xFFFFFFFFU)};
  for (float centre : centres)
    for (float x : {std::nextafter(centre, 0.0F), centre,
                    std::nextafter(centre, INFINITY)})
      cases.insert(cases.end(), {x, -x});
  return cases;
}

constexpr uint64_t kPatterns = uint64_t{1} << 32;

std::vector<float> getSample() {
  constexpr uint64_t kPrimeStride = 4099;
  std::vector<float> sample = getEdgeCases();
  for (uint64_t bits = 0; bits < kPatterns; bits += kPrimeStride)
    sample.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return sample;
}

void sweep(function_ref<void(const std::vector<float> &)> visit) {
  if (!std::getenv("HALFULP_EXHAUSTIVE"))
    return visit(getSample());
  std::vector<float> batch(1 << 12);
  for (uint64_t bits = 0; bits < kPatterns;) {
    for (float &x : batch)
      x = std::bit_cast<float>(static_cast<uint32_t>(bits++));
    visit(batch);
  }
}

bool isSame(float a, float b) {
  return std::bit_cast<uint32_t>(a) == std::bit_cast<uint32_t>(b) ||
         (std::isnan(a) && std::isnan(b));
}

} // namespace halfulp::numerics::test
