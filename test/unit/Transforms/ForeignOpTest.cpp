// Ops of another dialect, which take part in legalization by interfaces.

#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "gmock/gmock.h"

using namespace mlir;

namespace halfulp::train {
namespace {

struct LowNegation
    : AutocastOpInterface::ExternalModel<LowNegation, arith::NegFOp> {
  static AutocastClasses getAutocastClasses() {
    return {AutocastClass::Low, AutocastClass::Low};
  }
};

TEST(ForeignOp, AnAutocastClassNeedsATypeRule) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<arith::ArithDialect, func::FuncDialect, TrainDialect>();
  arith::NegFOp::attachInterface<LowNegation>(context);
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(R"(
    func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = train.autocast to bf16 -> tensor<4xf32> {
        %0 = arith.negf %x : tensor<4xf32>
        train.yield %0 : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    })",
                                                             &context);
  ASSERT_TRUE(module);

  std::string message;
  ScopedDiagnosticHandler handler(
      &context, [&](Diagnostic &error) { message = error.str(); });
  PassManager manager(&context);
  manager.addPass(createLowerAutocastPass());
  EXPECT_TRUE(failed(manager.run(*module)));
  EXPECT_THAT(message, testing::HasSubstr("give it TypeRuleOpInterface"));
}

} // namespace
} // namespace halfulp::train
