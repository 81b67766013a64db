// What holds for every op of the train dialect, tried on its samples. A new op
// gets these tests from one line in a file of test/Dialect/Train.

#include "Samples.h"

#include "../Runtime/SameBits.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "mlir/Support/DebugStringHelper.h"
#include "gmock/gmock.h"

#include <numeric>
#include <random>

using namespace mlir;

namespace halfulp::train::test {
namespace {

double dot(Tensor &first, ArrayRef<double> second) {
  return std::inner_product(second.begin(), second.end(),
                            getNumbers<double>(first).begin(), 0.0);
}

bool isAllNan(Tensor &tensor) {
  return tensor.elementType.isF32() && !tensor.bytes.empty() &&
         llvm::all_of(getNumbers<float>(tensor),
                      [](float number) { return std::isnan(number); });
}

/// Gives a drawn seed the sizes of `output`, where its type left them open.
void fitSeed(Tensor &seed, const Tensor &output) {
  std::vector<std::byte> drawn = std::exchange(seed, output).bytes;
  for (auto [index, byte] : llvm::enumerate(seed.bytes))
    byte = drawn[index % drawn.size()];
}

/// The ops that compute tensors from tensors. A backward op is reached through
/// the gradient of its forward op.
std::vector<std::string> getForwardOps(bool withGradient) {
  std::vector<std::string> names;
  for (OperationName name : getContext()->getRegisteredOperations())
    if (name.getDialectNamespace() == TrainDialect::getDialectNamespace() &&
        name.hasInterface<ShapeRuleOpInterface>() &&
        !name.hasInterface<BackwardOpInterface>() &&
        (!withGradient || name.hasInterface<DifferentiableOpInterface>()))
      names.push_back(name.stripDialect().str());
  return names;
}

class EveryOp : public testing::TestWithParam<std::string> {
protected:
  /// `tryOut` says whether a sample ran on the inputs that it drew.
  void trySamples(function_ref<bool(Operation *)> tryOut) {
    EXPECT_TRUE(test::trySamples("train." + GetParam(), tryOut))
        << "no sample in test/Dialect/Train runs:\n"
        << errors;
  }

  /// The operands of `sample` that are floating tensors with a gradient.
  SmallVector<unsigned> findDifferentiableOperands(Operation *sample) {
    SmallVector<unsigned> numbers;
    Type f32 = types.getF32Type();
    if (!isa<DifferentiableOpInterface>(sample) ||
        !legalize(isolate(sample, f32)))
      return numbers;
    for (auto [number, operand] : llvm::enumerate(sample->getOperands())) {
      if (!getFloatElementType(operand))
        continue;
      size_t earlier = errors.size();
      if (legalize(askForGradients(isolate(sample, f32), number)))
        numbers.push_back(number);
      else
        EXPECT_THAT(errors.substr(earlier),
                    testing::HasSubstr("has no gradient for"));
    }
    return numbers;
  }

  Builder types{getContext()};
  std::string errors;
  ScopedDiagnosticHandler handler{getContext(), [this](Diagnostic &error) {
                                    errors += error.str() + "\n";
                                  }};
};

void expectSameBits(const runtime::Tensor &actual, const Tensor &expected) {
  ASSERT_EQ(actual.getBytes().size(), expected.bytes.size());
  EXPECT_TRUE(haveSameBits(actual, expected.bytes.data()));
}

using EveryForwardOp = EveryOp;

TEST_P(EveryForwardOp, CompilesToTheInterpretersBits) {
  bool isDone = false;
  trySamples([&](Operation *sample) {
    if (isDone)
      return true;
    // A narrow result would hide differences, but some ops fix their types.
    Type element = types.getF32Type();
    if (!legalize(isolate(sample, element)))
      element = nullptr;
    Module module = isolate(sample, element);
    std::optional<Tensors> outputs = evaluate(isolate(sample, element));
    if (!outputs)
      return false;
    SmallVector<unsigned> wanted = findDifferentiableOperands(sample);
    if (!wanted.empty()) {
      module = askForGradients(std::move(module), wanted);
      Block &body = getFunction(module).front();
      body.getTerminator()->insertOperands(0, body.front().getResults());
      updateSignature(module);
    }
    std::string text = debugString(*module);
    Tensors arguments = drawArguments(module);
    if (!wanted.empty())
      fitSeed(arguments.back(), outputs->front());
    // Some ops are defined only above 1, where no drawn number lies.
    if (isAllNan(outputs->front()))
      for (float &number : getNumbers<float>(arguments.front()))
        number += 1;
    std::optional<Tensors> expected =
        legalize(module) ? interpret(module, arguments) : std::nullopt;
    if (!expected || isAllNan(expected->front()))
      return false;

    SCOPED_TRACE(text);
    auto program = compile({text, "sample.mlir"}, {});
    if (!program) {
      ADD_FAILURE() << program.getError().message;
      return isDone = true;
    }
    std::vector<HalfulpTensor> views;
    for (auto [argument, signature] : llvm::zip_equal(
             arguments, (*program)->getSignature().functions[0].arguments))
      views.push_back({.data = argument.bytes.data(),
                       .elementType = signature.elementType,
                       .rank = argument.sizes.size(),
                       .sizes = argument.sizes.data(),
                       .strides = nullptr});
    if (auto actual = (*program)->run(0, views))
      for (auto [first, second] : llvm::zip_equal(*actual, *expected))
        expectSameBits(first, second);
    else
      ADD_FAILURE() << actual.getError().message;
    return isDone = true;
  });
}

/// Compares the gradient of one operand with the op's slope in a random
/// direction, in f64, with `offset` added to that operand. Says whether the
/// slope exists there.
bool compareSlope(Operation *sample, unsigned wanted, double offset) {
  Type f64 = Float64Type::get(getContext());
  Module forward = isolate(sample, f64);
  Module backward = askForGradients(isolate(sample, f64), wanted);
  Tensors all = drawArguments(backward);
  for (double &number : getNumbers<double>(all[wanted]))
    number += offset;
  Tensors arguments(all.begin(), all.end() - 1);
  if (!legalize(forward) || !legalize(backward))
    return false;
  std::optional<Tensors> outputs = interpret(forward, arguments);
  if (!outputs)
    return false;
  Tensor &seed = all.back();
  fitSeed(seed, outputs->front());
  std::optional<Tensors> gradient = interpret(backward, all);
  if (!gradient)
    return false;

  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  std::vector<double> direction(getNumbers<double>(arguments[wanted]).size());
  for (double &number : direction)
    number = static_cast<double>(random()) * 0x1p-31 - 1;
  auto evaluateAt = [&](double step) {
    Tensors moved = arguments;
    for (auto [number, along] :
         llvm::zip_equal(getNumbers<double>(moved[wanted]), direction))
      number += step * along;
    std::optional<Tensors> results = interpret(forward, moved);
    return results ? dot(results->front(), getNumbers<double>(seed)) : NAN;
  };
  constexpr double kStep = 1e-6;
  double slope = (evaluateAt(kStep) - evaluateAt(-kStep)) / (2 * kStep);
  if (!std::isfinite(slope))
    return false;
  EXPECT_NEAR(dot(gradient->front(), direction), slope,
              1e-6 * (1 + std::abs(slope)))
      << "operand " << wanted << " of " << debugString(*sample);
  return true;
}

using EveryGradientRule = EveryOp;

TEST_P(EveryGradientRule, MatchesCentralDifferences) {
  trySamples([&](Operation *sample) {
    bool compared = false;
    // Inputs lie between 0 and 1. The offsets lead to other branches, and into
    // other domains.
    for (unsigned wanted : findDifferentiableOperands(sample))
      for (double offset : {0, 1, -1})
        compared |= compareSlope(sample, wanted, offset);
    return compared;
  });
}

std::string getName(const testing::TestParamInfo<std::string> &info) {
  return info.param;
}

INSTANTIATE_TEST_SUITE_P(, EveryForwardOp,
                         testing::ValuesIn(getForwardOps(false)), getName);
INSTANTIATE_TEST_SUITE_P(, EveryGradientRule,
                         testing::ValuesIn(getForwardOps(true)), getName);

} // namespace
} // namespace halfulp::train::test
