// What must hold of any program, on random ones under autocast.

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

#include <random>

using namespace mlir;
using llvm::formatv;

namespace halfulp::train::test {
namespace {

constexpr int kInputs = 3, kOps = 24;

/// Each makes the value `{0}` from `{1}` and `{2}`, and keeps it finite.
constexpr const char *kOpTemplates[] = {
    "{0} = train.tanh {1} : (!t) -> !t",
    "{0} = train.gelu {1} : (!t) -> !t",
    "{0} = train.add {1}, {2} : (!t, !t) -> !t",
    "{0} = train.maximum {1}, {2} : (!t, !t) -> !t",
    "{0}s = train.sin {1} : (!t) -> !t\n"
    "{0} = train.mul {0}s, {2} : (!t, !t) -> !t",
    "{0}m = train.mean {1} over [0] : (!t) -> tensor<4xf32>\n"
    "{0} = train.sub {2}, {0}m : (!t, tensor<4xf32>) -> !t",
    "{0}n = train.cast {1} : !t to tensor<?x4xf16>\n"
    "{0} = train.cast {0}n : tensor<?x4xf16> to !t",
    "{0}t = train.transpose {1} [1, 0] : !t to tensor<4x?xf32>\n"
    "{0} = train.reshape {0}t sizes(%rows) : tensor<4x?xf32> to !t",
    "{0} = train.linear {1}, %w : (!t, !w) -> !t",
    "{0} = train.softmax {1} along 1 : (!t) -> !t",
    "{0}, {0}s:2 = train.layer_norm {1} from 1 {{epsilon = 0.5} "
    ": (!t) -> (!t, tensor<?xf32>, tensor<?xf32>)",
    "{0} = train.dropout {1} seed %seed "
    "{{probability = 0.125, stream = 0 : i32} : (!t, tensor<i64>) -> !t",
};

/// `@forward` has a `train.backward`, and `@whole` asks for the same gradients
/// on the spot.
std::string writeProgram(std::mt19937 &random) {
  std::string ops;
  for (int index = kInputs; index < kInputs + kOps; ++index) {
    auto name = [](int value) { return "%v" + std::to_string(value); };
    int recent = index - 1 - static_cast<int>(random() % 2);
    int any = static_cast<int>(random() % index);
    ops += formatv(/*Validate=*/false,
                   kOpTemplates[random() % std::size(kOpTemplates)],
                   name(index), name(recent), name(any));
    ops += "\n";
  }
  constexpr const char *kForward = R"(
    %zero = arith.constant 0 : index
    %rows = tensor.dim %v0, %zero : !t
    %seed = arith.constant dense<7> : tensor<i64>
    %last = train.autocast to bf16 policy {0} {1} -> !t {{
      {2}
      train.yield %v{3} : !t
    }
    %y = train.cast %last : !t to !t)";
  const char *policy = random() % 2 ? "cpu" : "cuda";
  const char *recast = random() % 4 ? "" : "recast_outputs";
  std::string forward =
      formatv(kForward, policy, recast, ops, kInputs + kOps - 1);

  constexpr const char *kModule = R"(
    !t = tensor<?x4xf32>
    !w = tensor<4x4xf32>
    module attributes {{train.target = #train.target<cpu {0}>} {{
    func.func @forward(%v0: !t, %v1: !t, %v2: !t, %w: !w) -> !t {{
      {1}
      train.backward @backward of(%y : !t) {{
      ^bb0(%dy: !t):
        {2}
        train.yield %d#0, %d#1, %d#2 : !t, !t, !w
      }
      return %y : !t
    }
    func.func @whole(%v0: !t, %v1: !t, %v2: !t, %w: !w, %dy: !t) -> (!t, !t, !w) {{
      {1}
      {2}
      return %d#0, %d#1, %d#2 : !t, !t, !w
    }
    })";
  return formatv(kModule, random() % 4 ? "" : ", accumulator = f64", forward,
                 "%d:3 = train.gradient of(%y : !t) seeds(%dy : !t) "
                 "for(%v1, %v2, %w : !t, !t, !w) -> !t, !t, !w");
}

Tensor draw(int64_t rows, std::mt19937 &random) {
  std::vector<float> numbers(rows * 4);
  for (float &number : numbers)
    number = static_cast<float>(random()) * 0x1p-31F - 1;
  return makeTensor(Float32Type::get(getContext()), {rows, 4}, numbers);
}

constexpr unsigned kPrograms = 100;

TEST(RandomGraph, SavingAndRecomputingChangeNoBit) {
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    std::mt19937 random(seed);
    std::string source = writeProgram(random);
    SCOPED_TRACE(source);
    Program program(source);
    ASSERT_TRUE(program);
    Tensors arguments = {draw(3, random), draw(3, random), draw(3, random),
                         draw(4, random)};
    Tensor dy = draw(3, random);
    Tensors apart = program.runBackward(arguments, {dy});
    arguments.push_back(dy);
    Tensors together = program.run("whole", arguments);
    ASSERT_EQ(apart.size(), together.size());
    for (auto [one, other] : llvm::zip_equal(apart, together))
      ASSERT_EQ(one.bytes, other.bytes);
  }
}

TEST(RandomGraph, LegalizingTwiceChangesNothing) {
  for (unsigned seed = 0; seed < kPrograms; ++seed) {
    std::mt19937 random(seed);
    Program once(writeProgram(random));
    ASSERT_TRUE(once);
    Program twice(once.print());
    ASSERT_TRUE(twice);
    ASSERT_EQ(twice.print(), once.print());
  }
}

} // namespace
} // namespace halfulp::train::test
