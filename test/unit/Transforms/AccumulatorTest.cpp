// Under an f64 accumulator, each op that sums is the f64 op, rounded once (N2).

#include "Samples.h"

#include "halfulp/Dialect/Train/Precision.h"
#include "gtest/gtest.h"

using namespace mlir;

namespace halfulp::train::test {
namespace {

/// Makes a function of f64 tensors take and give f32 ones, by casts.
void castAtTheEdges(const Module &module) {
  Block &body = getFunction(module).front();
  auto builder = OpBuilder::atBlockBegin(&body);
  for (Value argument : body.getArguments()) {
    if (!isa_and_present<Float64Type>(getFloatElementType(argument)))
      continue;
    auto wide = CastOp::create(builder, argument.getLoc(), argument.getType(),
                               argument);
    argument.replaceAllUsesExcept(wide, wide);
    argument.setType(withElementType(argument, builder.getF32Type()));
  }
  builder.setInsertionPoint(body.getTerminator());
  for (OpOperand &result : body.getTerminator()->getOpOperands())
    if (getFloatElementType(result.get()))
      result.set(CastOp::create(
          builder, result.get().getLoc(),
          withElementType(result.get(), builder.getF32Type()), result.get()));
  updateSignature(module);
}

TEST(Accumulator, F64WidensEveryOpThatSums) {
  Builder types(getContext());
  // Not every sample takes the inputs that it is given.
  ScopedDiagnosticHandler silence(getContext(), [](Diagnostic &) {});
  auto compare = [&](Operation *sample) {
    Module wide = isolate(sample, types.getF64Type());
    castAtTheEdges(wide);
    std::optional<Tensors> expected = evaluate(wide);
    std::optional<Tensors> actual =
        evaluate(isolate(sample, types.getF32Type(), types.getF64Type()));
    if (!expected || !actual)
      return false;
    for (auto [first, second] : llvm::zip_equal(*actual, *expected))
      EXPECT_TRUE(first.bytes == second.bytes)
          << sample->getName().getStringRef().str();
    return true;
  };
  for (OperationName name :
       llvm::to_vector(getContext()->getRegisteredOperations())) {
    // Attention rounds its weights to its operands' type (N3).
    if (!name.hasInterface<AccumulatingOpInterface>() ||
        name.stripDialect().starts_with("attention"))
      continue;
    EXPECT_TRUE(trySamples(name.getStringRef(), compare))
        << "no sample of " << name.getStringRef().str() << " runs";
  }
}

} // namespace
} // namespace halfulp::train::test
