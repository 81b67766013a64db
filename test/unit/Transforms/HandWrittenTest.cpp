// Every backward op, written out with any result type, gives the bits of the
// gradient that `train.gradient` derives (N2, N5, N7, N8).

#include "Samples.h"

#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/DebugStringHelper.h"
#include "gtest/gtest.h"

using namespace mlir;

namespace halfulp::train::test {
namespace {

/// The type of a forward op's floating operands, and what is asked of it.
struct Setting {
  Type element;
  /// Its class in a bf16 region. With none, there is no region.
  StringRef autocastClass;
  Type accumulator;
};

bool runPass(const Module &module, std::unique_ptr<Pass> pass) {
  PassManager manager(getContext());
  manager.addPass(std::move(pass));
  return succeeded(manager.run(*module));
}

Module askForGradient(Operation *sample, unsigned wanted,
                      const Setting &setting) {
  return askForGradients(isolate(sample, setting.element, setting.accumulator),
                         wanted);
}

/// Moves the whole body into a region in which the op `name` has this class.
void enclose(const Module &module, StringRef name, StringRef autocastClass) {
  if (autocastClass.empty())
    return;
  Block &body = getFunction(module).front();
  Operation *exit = body.getTerminator();
  OpBuilder builder(exit);
  auto region =
      AutocastOp::create(builder, exit->getLoc(), exit->getOperandTypes(),
                         TypeAttr::get(builder.getBF16Type()), PolicyAttr(),
                         builder.getDictionaryAttr(NamedAttribute(
                             name, builder.getStringAttr(autocastClass))),
                         /*recast_outputs=*/false, RecipeAttr());
  Block *inside = builder.createBlock(&region.getRegion());
  inside->getOperations().splice(inside->end(), body.getOperations(),
                                 body.begin(), region->getIterator());
  YieldOp::create(builder, exit->getLoc(), exit->getOperands());
  exit->setOperands(region.getResults());
}

/// Returns the backward op's result as it stands, in the type `written`, as a
/// framework would. Fails if the gradient comes from no such op.
bool writeOut(const Module &module, Type written) {
  Operation *exit = getFunction(module).front().getTerminator();
  auto sum = exit->getOperand(0).getDefiningOp<GradientSumOp>();
  if (sum && sum.getContributions().size() == 1) {
    exit->setOperands(sum.getContributions());
    sum.erase();
  }
  auto backward = exit->getOperand(0).getDefiningOp<BackwardOpInterface>();
  if (!backward || isa<GradientSumOp>(backward))
    return false;
  for (Value result : backward->getResults())
    result.setType(withElementType(result, written));
  updateSignature(module);
  return true;
}

class HandWritten : public testing::Test {
protected:
  /// Says whether there was anything to compare.
  bool compare(Operation *sample, unsigned wanted, const Setting &setting) {
    StringRef name = sample->getName().stripDialect();
    Module derived = askForGradient(sample, wanted, setting);
    enclose(derived, name, setting.autocastClass);
    // Not every operand has a gradient, nor every sample takes these inputs.
    std::optional<Tensors> expected = evaluate(derived);
    if (!expected)
      return false;
    bool compared = false;
    for (Type written :
         {types.getBF16Type(), types.getF16Type(), types.getF32Type()}) {
      Module module = askForGradient(sample, wanted, setting);
      if (!runPass(module, createDifferentiatePass()) ||
          !writeOut(module, written) || failed(verify(*module)))
        continue;
      SCOPED_TRACE(debugString(*module) + " " + setting.autocastClass.str());
      errors.clear();
      runPass(module, createVerifyPrecisionPass());
      EXPECT_TRUE(written == setting.element ||
                  StringRef(errors).contains("(N7)"))
          << errors;
      enclose(module, name, setting.autocastClass);
      errors.clear();
      std::optional<Tensors> actual = evaluate(module);
      EXPECT_TRUE(actual && actual->front().elementType == setting.element &&
                  actual->front().bytes == expected->front().bytes)
          << errors;
      compared = true;
    }
    return compared;
  }

  Builder types{getContext()};
  std::string errors;
  ScopedDiagnosticHandler handler{getContext(), [this](Diagnostic &error) {
                                    errors += error.str() + "\n";
                                  }};
};

TEST_F(HandWritten, EveryBackwardOpGivesTheDerivedBits) {
  const Setting settings[] = {{types.getBF16Type(), "", {}},
                              {types.getF32Type(), "", {}},
                              {types.getF32Type(), "low", {}},
                              {types.getBF16Type(), "f32", {}},
                              {types.getF32Type(), "", types.getF64Type()}};
  for (OperationName name :
       llvm::to_vector(getContext()->getRegisteredOperations())) {
    if (!name.hasInterface<BackwardOpInterface>() ||
        name.hasTrait<RoundsExplicitly>())
      continue;
    StringRef forward = name.getStringRef();
    ASSERT_TRUE(forward.consume_back("_backward")) << forward.str();
    for (const Setting &setting : settings) {
      auto compareEach = [&](Operation *op) {
        bool compared = false;
        for (OpOperand &operand : op->getOpOperands())
          if (getFloatElementType(operand.get()))
            compared |= compare(op, operand.getOperandNumber(), setting);
        return compared;
      };
      EXPECT_TRUE(trySamples(forward, compareEach))
          << "no sample of " << forward.str() << " runs in "
          << debugString(setting.element) << " " << setting.autocastClass.str();
    }
  }
}

} // namespace
} // namespace halfulp::train::test
