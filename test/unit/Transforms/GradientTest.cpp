// Gradient rules against central differences in f64, element by element.

#include "Harness.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "gtest/gtest.h"

#include <numeric>
#include <random>

using namespace mlir;

namespace halfulp::train::test {
namespace {

/// A shape is written like `?2x3`, for a dynamic 2 and a static 3.
struct Case {
  std::string name;
  /// The shapes of `%a`, `%b` and `%c`, whose types are `!a`, `!b` and `!c`.
  std::vector<std::string> inputs;
  /// The shape of `%y`, whose type is `!y`.
  std::string output;
  std::string body;
  bool isPositive = false;
};

void PrintTo(const Case &test, std::ostream *out) { // NOLINT: gtest's name
  *out << test.body;
}

struct Sizes {
  explicit Sizes(StringRef shape) {
    for (StringRef size : llvm::split(shape, 'x')) {
      if (size.empty())
        continue;
      bool isDynamic = size.consume_front("?");
      sizes.push_back(std::stoll(size.str()));
      type += isDynamic ? "?x" : size.str() + "x";
    }
    type += "f64>";
  }

  SmallVector<int64_t> sizes;
  std::string type = "tensor<";
};

std::string writeProgram(const Case &test) {
  std::string aliases = "!y = " + Sizes(test.output).type + "\n";
  std::vector<std::string> parameters, names, types, gradients;
  for (auto [name, shape] : llvm::zip(StringRef("abc"), test.inputs)) {
    aliases += llvm::formatv("!{0} = {1}\n", name, Sizes(shape).type);
    parameters.push_back(llvm::formatv("%{0}: !{0}", name));
    names.push_back(llvm::formatv("%{0}", name));
    types.push_back(llvm::formatv("!{0}", name));
    gradients.push_back(llvm::formatv("%d{0}", name));
  }
  constexpr const char *kProgram = R"(
    func.func @forward({0}) -> !y {{
      %zero = arith.constant 0 : index
      %two = arith.constant 2 : index
      %six = arith.constant 6 : index
      %scalar = arith.constant 2.5 : f64
      %indices = arith.constant dense<[2, 0, 2, 1]> : tensor<4xi64>
      %seed = arith.constant dense<7> : tensor<i64>
      {1}
      train.backward @backward of(%y : !y) {{
      ^bb0(%dy: !y):
        {4} = train.gradient of(%y : !y) seeds(%dy : !y) for({2} : {3}) -> {3}
        train.yield {4} : {3}
      }
      return %y : !y
    })";
  return aliases + llvm::formatv(kProgram, llvm::join(parameters, ", "),
                                 test.body, llvm::join(names, ", "),
                                 llvm::join(types, ", "),
                                 llvm::join(gradients, ", "))
                       .str();
}

/// Numbers that keep clear of 0, where rules have kinks and poles.
Tensor draw(StringRef shape, bool isPositive, std::mt19937 &random) {
  SmallVector<int64_t> sizes = Sizes(shape).sizes;
  std::vector<double> numbers(llvm::product_of(sizes));
  for (double &number : numbers) {
    number = 0.3 + static_cast<double>(random()) * 0x1p-32;
    number *= isPositive || random() % 2 ? 1 : -1;
  }
  return makeTensor(Float64Type::get(getContext()), sizes, numbers);
}

class GradientRule : public testing::TestWithParam<Case> {};

TEST_P(GradientRule, MatchesCentralDifferences) {
  const Case &test = GetParam();
  Program program(writeProgram(test));
  ASSERT_TRUE(program);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a failure must repeat.
  std::mt19937 random(1);
  Tensors inputs;
  for (const std::string &shape : test.inputs)
    inputs.push_back(draw(shape, test.isPositive, random));
  Tensor seed = draw(test.output, false, random);
  Tensors gradients = program.runBackward(inputs, {seed});
  ASSERT_EQ(gradients.size(), inputs.size());

  auto evaluate = [&](double &number, double at) {
    double original = std::exchange(number, at);
    Tensor output = program.run("forward", inputs).at(0);
    number = original;
    ArrayRef<double> y = getNumbers<double>(output);
    return std::inner_product(y.begin(), y.end(),
                              getNumbers<double>(seed).begin(), 0.0);
  };
  constexpr double kStep = 1e-6;
  for (auto [index, input, gradient] : llvm::enumerate(inputs, gradients)) {
    ASSERT_EQ(gradient.sizes, input.sizes);
    for (auto [x, slope] :
         llvm::zip(getNumbers<double>(input), getNumbers<double>(gradient))) {
      double rise = evaluate(x, x + kStep) - evaluate(x, x - kStep);
      EXPECT_NEAR(slope, rise / (2 * kStep), 1e-7) << "input " << index;
    }
  }
}

std::vector<Case> getElementwiseCases() {
  std::vector<Case> cases;
  for (std::string op :
       {"neg",         "abs",   "relu",        "exp",       "log",   "sqrt",
        "rsqrt",       "sin",   "cos",         "tanh",      "erf",   "sigmoid",
        "silu",        "gelu",  "exp2",        "expm1",     "log2",  "log10",
        "tan",         "atan",  "sinh",        "cosh",      "asinh", "erfc",
        "log_sigmoid", "mish",  "hardsigmoid", "hardswish", "floor", "ceil",
        "round",       "trunc", "sign"})
    cases.push_back({op,
                     {"?2x4"},
                     "?2x4",
                     "%y = train." + op + " %a : (!a) -> !y",
                     (op.starts_with("log") && op != "log_sigmoid") ||
                         op.ends_with("sqrt")});
  // These have a narrow domain, which a sigmoid or an exponential leads into.
  for (std::string op : {"log1p", "asin", "acos", "atanh", "logit", "acosh"})
    cases.push_back(
        {op,
         {"4"},
         "4",
         std::string("%x = train.") + (op == "acosh" ? "exp" : "sigmoid") +
             " %a : (!a) -> !a\n%y = train." + op + " %x : (!a) -> !y",
         op == "acosh"});
  for (std::string op :
       {"add", "sub", "mul", "div", "pow", "maximum", "minimum", "atan2",
        "hypot", "xlogy", "xlog1py", "prelu", "copysign"}) {
    std::string start = "%y = train." + op;
    bool isPositive = op == "pow" || op.starts_with("xlog");
    cases.push_back({op,
                     {"?2x1x3", "?4x1"},
                     "?2x?4x3",
                     start + " %a, %b : (!a, !b) -> !y",
                     isPositive});
    cases.push_back({op + "_of_itself",
                     {"3"},
                     "3",
                     start + " %a, %a : (!a, !a) -> !y",
                     isPositive});
    cases.push_back({op + "_by_scalar",
                     {"3"},
                     "3",
                     start + " %a, %scalar : (!a, f64) -> !y",
                     isPositive});
    cases.push_back({op + "_of_scalar",
                     {"3"},
                     "3",
                     start + " %scalar, %a : (f64, !a) -> !y",
                     op.starts_with("xlog")});
  }
  return cases;
}

std::vector<Case> getOtherCases() {
  // clang-format off
  return {
    {"approximate_gelu", {"8"}, "8", "%y = train.gelu %a approximate : (!a) -> !y"},
    {"prod", {"?2x3x2"}, "3", "%y = train.prod %a over [0, 2] : (!a) -> !y"},
    {"cumprod", {"?5x2"}, "?5x2", "%y = train.cumprod %a along 0 : (!a) -> !y"},
    {"logcumsumexp", {"?40x2"}, "?40x2", "%y = train.logcumsumexp %a along 0 : (!a) -> !y"},
    {"softplus", {"8"}, "8", "%y = train.softplus %a beta %scalar threshold %scalar : (!a, f64, f64) -> !y"},
    {"elu", {"8"}, "8", "%y = train.elu %a slope %scalar depth %scalar rate %scalar : (!a, f64, f64, f64) -> !y"},
    {"fmod", {"?2x4", "4"}, "?2x4", "%y = train.fmod %a, %b : (!a, !b) -> !y"},
    {"remainder", {"?2x4", "4"}, "?2x4", "%y = train.remainder %a, %b : (!a, !b) -> !y"},
    {"pow_by_zero", {"3"}, "3", R"(
      %e = arith.constant 0 : i64
      %y = train.pow %a, %e : (!a, i64) -> !y)"},
    {"pow_by_size", {"?3"}, "?3", R"(
      %n = tensor.dim %a, %zero : !a
      %e = arith.index_cast %n : index to i64
      %y = train.pow %a, %e : (!a, i64) -> !y)"},
    {"select", {"2x4", "4"}, "2x4", R"(
      %less = train.compare lt %a, %b : (!a, !b) -> tensor<2x4xi1>
      %y = train.select %less, %a, %b : (tensor<2x4xi1>, !a, !b) -> !y)"},
    {"dropout", {"16"}, "16", R"(
      %y = train.dropout %a seed %seed {probability = 0.5, stream = 1 : i32} : (!a, tensor<i64>) -> !y)"},
    {"reshape", {"?2x3"}, "?6", "%y = train.reshape %a sizes(%six) : !a to !y"},
    {"broadcast", {"3x1"}, "?2x3x4", "%y = train.broadcast %a sizes(%two) : !a to !y"},
    {"transpose", {"?2x3x4"}, "3x4x?2", "%y = train.transpose %a [1, 2, 0] : !a to !y"},
    {"slice", {"2x?6"}, "2x?2", "%y = train.slice %a along 1 [1, %two, 3] : !a to !y"},
    {"pad", {"2x?3"}, "2x?6", "%y = train.pad %a, %scalar along 1 [%two, 1] : (!a, f64) -> !y"},
    {"concat", {"1x2", "?3x2", "2x2"}, "?6x2", "%y = train.concat %a, %b, %c along 0 : (!a, !b, !c) -> !y"},
    {"sum", {"?2x3x?4"}, "3", "%y = train.sum %a over [0, 2] : (!a) -> !y"},
    {"mean", {"?2x3x4"}, "3", "%y = train.mean %a over [0, 2] : (!a) -> !y"},
    {"max", {"?2x3"}, "?2", "%y = train.max %a over [1] : (!a) -> !y"},
    {"min", {"?2x3"}, "", "%y = train.min %a over [0, 1] : (!a) -> !y"},
    {"cumsum", {"2x?4"}, "2x?4", "%y = train.cumsum %a along 1 : (!a) -> !y"},
    {"reverse_cumsum", {"3x2"}, "3x2", "%y = train.cumsum %a along 0 reverse : (!a) -> !y"},
    {"linear", {"?2x2x3", "4x3", "4"}, "?2x2x4", "%y = train.linear %a, %b, %c : (!a, !b, !c) -> !y"},
    {"matmul", {"?2x1x2x3", "3x3x4", "2x1"}, "?2x3x2x4", "%y = train.matmul %a, %b, %c : (!a, !b, !c) -> !y"},
    {"conv", {"?2x4x?5", "2x2x3", "2"}, "?2x2x?2", R"(
      %y = train.conv %a, %b, %c strides [2] padding [1] to [2] dilations [2] groups 2 : (!a, !b, !c) -> !y)"},
    {"transposed_conv", {"2x2x3", "2x3x2x1", "3"}, "3x3x3", R"(
      %y = train.conv %a, %b, %c transposed strides [2, 1] padding [1, 0] dilations [1, 1] output_padding [1, 0]
          : (!a, !b, !c) -> !y)"},
    {"max_pool", {"?2x6"}, "?2x3", R"(
      %y, %at = train.max_pool %a window [3] strides [2] padding [1] dilations [1] : (!a) -> (!y, tensor<?x3xi32>))"},
    {"average_pool", {"2x?6"}, "2x?4", "%y = train.average_pool %a window [3] strides [2] padding [1] ceil_mode : (!a) -> !y"},
    {"adaptive_max_pool", {"2x5"}, "3x3", "%y, %at = train.adaptive_max_pool %a to [3, 3] : (!a) -> (!y, tensor<3x3xi64>)"},
    {"adaptive_average_pool", {"?5x4"}, "?2x?6", "%y = train.adaptive_average_pool %a to [%two, %six] : (!a, index, index) -> !y"},
    {"softmax", {"?3x2"}, "?3x2", "%y = train.softmax %a along 0 : (!a) -> !y"},
    {"layer_norm", {"?3x2x2", "2x2", "2x2"}, "?3x2x2", R"(
      %y, %statistics:2 = train.layer_norm %a weight %b bias %c from 1
          : (!a, !b, !c) -> (!y, tensor<?xf64>, tensor<?xf64>))"},
    {"layer_norm_with_no_weight", {"2x4", "4"}, "2x4", R"(
      %y, %statistics:2 = train.layer_norm %a bias %b from 1 : (!a, !b) -> (!y, tensor<2xf64>, tensor<2xf64>))"},
    {"attention", {"1x2x?3x2", "1x2x?4x2", "1x2x?4x3"}, "1x2x?3x3", R"(
      %y, %lse = train.attention %a, %b, %c seed %seed causal {scale = 0.7, dropout = 0.25}
          : (!a, !b, !c, tensor<i64>) -> (!y, tensor<1x2x?xf64>))"},
    {"grouped_linear", {"?4x2", "3x?5x2", "3x?5"}, "?4x?5", R"(
      %sizes = arith.constant dense<[3, 0, 1]> : tensor<3xi32>
      %y = train.grouped_linear %a, %b groups %sizes, %c : (!a, !b, tensor<3xi32>, !c) -> !y)"},
    {"embedding", {"?3x2"}, "4x2", "%y = train.embedding %indices, %a : (tensor<4xi64>, !a) -> !y"},
    {"index", {"3x?3x2"}, "4x2", R"(
      %y = train.index %a[%indices, %indices] : (!a, tensor<4xi64>, tensor<4xi64>) -> !y)"},
    {"cross_entropy", {"4x?3"}, "", R"(
      %y, %statistics:2 = train.cross_entropy mean %a, %indices {ignore_index = 0}
          : (!a, tensor<4xi64>) -> (!y, tensor<4xf64>, tensor<4xf64>))"},
    {"second_derivative", {"3"}, "3", R"(
      %sine = train.sin %a : (!a) -> !a
      %product = train.mul %sine, %a : (!a, !a) -> !a
      %y = train.gradient of(%product : !a) for(%a : !a) -> !y)"},
  };
  // clang-format on
}

std::vector<Case> getNormCases() {
  // clang-format off
  std::vector<Case> cases = {
    {"rms_norm", {"?3x2x2", "2x2"}, "?3x2x2", R"(
      %y, %rstd = train.rms_norm %a weight %b from 1 {epsilon = 0.1} : (!a, !b) -> (!y, tensor<?xf64>))"},
    {"group_norm", {"?2x?4x3", "?4", "4"}, "?2x?4x3", R"(
      %y, %statistics:2 = train.group_norm %a weight %b bias %c groups 2
          : (!a, !b, !c) -> (!y, tensor<?x2xf64>, tensor<?x2xf64>))"},
    {"instance_norm", {"2x3x?4", "3", "3"}, "2x3x?4", R"(
      %y, %statistics:2 = train.instance_norm %a weight %b bias %c
          : (!a, !b, !c) -> (!y, tensor<2x3xf64>, tensor<2x3xf64>))"},
    {"batch_norm", {"?2x3x2x2", "3", "3"}, "?2x3x2x2", R"(
      %y, %statistics:4 = train.batch_norm %a weight %b bias %c running %b, %c momentum %scalar
          : (!a, !b, !c, !b, !c, f64) -> (!y, !b, !b, !b, !b))"},
    {"frozen_batch_norm", {"?2x3", "3", "3"}, "?2x3", R"(
      %running = arith.constant dense<[0.5, 2.0, 3.0]> : !b
      %y, %statistics:2 = train.batch_norm %a weight %b bias %c running %running, %running frozen
          : (!a, !b, !c, !b, !b) -> (!y, !b, !b))"},
    {"log_softmax", {"?3x2"}, "?3x2", R"(
      %y, %statistics:2 = train.log_softmax %a along 0 : (!a) -> (!y, tensor<2xf64>, tensor<2xf64>))"},
    {"logsumexp", {"?2x3x2"}, "3", "%y = train.logsumexp %a over [0, 2] : (!a) -> !y"},
    {"var", {"?2x3x2"}, "3", "%y = train.var %a over [0, 2] {correction = 0.5} : (!a) -> !y"},
    {"std", {"2x?4"}, "2", "%y = train.std %a over [1] : (!a) -> !y"},
    {"normalize", {"2x?4"}, "2x?4", "%y = train.normalize %a over [1] {order = 3.0} : (!a) -> !y"},
    {"normalize_by_epsilon", {"3"}, "3", "%y = train.normalize %a over [0] {epsilon = 9.0} : (!a) -> !y"},
    {"cosine_similarity", {"2x1x3", "?4x3"}, "2x?4", "%y = train.cosine_similarity %a, %b along 2 : (!a, !b) -> !y"},
  };
  // clang-format on
  for (auto [name, order] : {std::pair("zero", "0.0"),
                             {"one", "1.0"},
                             {"two", "2.0"},
                             {"fraction", "0.5"},
                             {"negative", "-1.5"},
                             {"greatest", "0x7FF0000000000000"},
                             {"least", "0xFFF0000000000000"}})
    cases.push_back(
        {std::string("vector_norm_") + name,
         {"2x?4"},
         "2",
         std::string("%y = train.vector_norm %a over [1] {order = ") + order +
             " : f64} : (!a) -> !y"});
  return cases;
}

std::vector<Case> getLookupCases() {
  // clang-format off
  return {
    {"index_add", {"3x?2", "4x1"}, "3x?2", R"(
      %y = train.index_add %a[%indices], %b alpha %scalar : (!a, tensor<4xi64>, !b, f64) -> !y)"},
    {"index_mul", {"?4x2", "4x1"}, "?4x2", "%y = train.index_mul %a[%indices], %b : (!a, tensor<4xi64>, !b) -> !y"},
    {"index_mul_by_scalar", {"4"}, "4", "%y = train.index_mul %a[%indices], %scalar : (!a, tensor<4xi64>, f64) -> !y"},
    {"index_max", {"?4x2", "4x1"}, "?4x2", "%y = train.index_max %a[%indices], %b : (!a, tensor<4xi64>, !b) -> !y"},
    {"index_min", {"4x?2", "4x?2"}, "4x?2", "%y = train.index_min %a[%indices], %b : (!a, tensor<4xi64>, !b) -> !y"},
    {"index_put", {"?4x2", "4x1"}, "?4x2", "%y = train.index_put %a[%indices], %b : (!a, tensor<4xi64>, !b) -> !y"},
    {"scaled_bags", {"3x?2", "4"}, "3x?2", R"(
      %offsets = arith.constant dense<[0, 3, 3]> : tensor<3xi64>
      %y = train.embedding_bag sum %indices, %a offsets %offsets scales %b
          : (tensor<4xi64>, !a, tensor<3xi64>, !b) -> !y)"},
    {"mean_of_bags", {"3x2"}, "2x2", R"(
      %matrix = train.reshape %indices : tensor<4xi64> to tensor<2x2xi64>
      %y = train.embedding_bag mean %matrix, %a {padding_index = 1} : (tensor<2x2xi64>, !a) -> !y)"},
    {"greatest_of_bags", {"3x5"}, "1x5", R"(
      %matrix = train.reshape %indices : tensor<4xi64> to tensor<1x4xi64>
      %y = train.embedding_bag max %matrix, %a : (tensor<1x4xi64>, !a) -> !y)"},
  };
  // clang-format on
}

std::vector<Case> getLossCases() {
  // clang-format off
  std::vector<Case> cases = {
    {"probabilities", {"2x?3x2", "2x?3x2", "?3"}, "", R"(
      %y, %statistics:2 = train.cross_entropy mean %a, %b weight %c {label_smoothing = 0.25}
          : (!a, !b, !c) -> (!y, tensor<2x2xf64>, tensor<2x2xf64>))"},
    {"nll_loss", {"4x?3"}, "", R"(
      %weight = arith.constant dense<[1.0, 2.0, 4.0]> : tensor<3xf64>
      %y = train.nll_loss mean %a, %indices weight %weight {ignore_index = 0}
          : (!a, tensor<4xi64>, tensor<3xf64>) -> !y)"},
    {"binary_cross_entropy", {"?2x3", "3", "?2x1"}, "", R"(
      %x = train.sigmoid %a : (!a) -> !a
      %t = train.sigmoid %b : (!b) -> !b
      %y = train.binary_cross_entropy mean %x, %t weight %c : (!a, !b, !c) -> !y)"},
    {"positive_weight", {"?2x3", "?2x3", "3"}, "?2x3", R"(
      %y = train.binary_cross_entropy_with_logits none %a, %b positive_weight %c : (!a, !b, !c) -> !y)"},
    {"log_target", {"?2x3", "3"}, "", "%y = train.kl_div batch_mean %a, %b {log_target} : (!a, !b) -> !y"},
  };
  for (std::string op : {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "binary_cross_entropy_with_logits", "kl_div"})
    cases.push_back({op, {"?3x1", "4", "4"}, "", "%y = train." + op + " weighted_mean %a, %b weight %c : (!a, !b, !c) -> !y", op == "kl_div"});
  // clang-format on
  return cases;
}

std::string getName(const testing::TestParamInfo<Case> &info) {
  return info.param.name;
}

INSTANTIATE_TEST_SUITE_P(Elementwise, GradientRule,
                         testing::ValuesIn(getElementwiseCases()), getName);
INSTANTIATE_TEST_SUITE_P(Norm, GradientRule, testing::ValuesIn(getNormCases()),
                         getName);
INSTANTIATE_TEST_SUITE_P(Lookup, GradientRule,
                         testing::ValuesIn(getLookupCases()), getName);
INSTANTIATE_TEST_SUITE_P(Loss, GradientRule, testing::ValuesIn(getLossCases()),
                         getName);
INSTANTIATE_TEST_SUITE_P(Other, GradientRule,
                         testing::ValuesIn(getOtherCases()), getName);

} // namespace
} // namespace halfulp::train::test
