#include "halfulp/Compiler/Compiler.h"

#include "../Runtime/Matchers.h"

#include <thread>

using namespace halfulp;

/// A program that gives `factor` times the sum of its argument.
static Result<std::unique_ptr<runtime::Program>>
compileScaledSum(int64_t factor, Executor executor) {
  std::string text = R"(
    func.func @main(%x: tensor<?xi64>) -> tensor<i64> {
      %factor = arith.constant )" +
                     std::to_string(factor) + R"( : i64
      %scaled = train.mul %x, %factor : (tensor<?xi64>, i64) -> tensor<?xi64>
      %sum = train.sum %scaled over [0] : (tensor<?xi64>) -> tensor<i64>
      return %sum : tensor<i64>
    })";
  Options options;
  options.executor = executor;
  return compile({text, "sum.mlir"}, options);
}

static void checkSumOfOnes(const runtime::Program &program, int64_t count,
                           int64_t factor) {
  int64_t one = 1, stride = 0;
  HalfulpTensor ones = {&one, HalfulpI64, 1, &count, &stride};
  auto results = program.run(0, {&ones, 1});
  ASSERT_EQ(errorOf(results), std::nullopt);
  EXPECT_EQ(results->front().getElements<int64_t>()[0], count * factor);
}

TEST(Compiler, ThreadsCompileAtOnce) {
  std::vector<std::jthread> threads;
  // Two of them race for one entry of the cache.
  for (int64_t factor : {2, 3, 3, 5})
    threads.emplace_back([factor] {
      auto program = compileScaledSum(factor, Executor::Native);
      ASSERT_EQ(errorOf(program), std::nullopt);
      checkSumOfOnes(**program, 10, factor);
    });
}

TEST(Compiler, ThreadsRunOneProgramAtOnce) {
  for (Executor executor : {Executor::Native, Executor::Reference}) {
    auto program = compileScaledSum(7, executor);
    ASSERT_EQ(errorOf(program), std::nullopt);
    std::vector<std::jthread> threads;
    for (int64_t count : {0, 100, 40000, 50000})
      threads.emplace_back([&program, count] {
        for (int call = 0; call < 5; ++call)
          checkSumOfOnes(**program, count, 7);
      });
  }
}
