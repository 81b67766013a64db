// N5 to N8 on random graphs of integers, against an evaluator that works in f64
// and rounds where those rules say. The interpreter cannot be the oracle here,
// since it runs what the passes made.

#include "Harness.h"

#include "llvm/Support/FormatVariadic.h"
#include "gmock/gmock.h"

#include <array>
#include <random>

using namespace mlir;
using llvm::formatv;

namespace halfulp::train::test {
namespace {

/// Two rows of two.
using Matrix = std::array<double, 4>;

Matrix roundTo(bool isLow, Matrix matrix) {
  for (double &number : matrix) {
    int exponent = 0;
    std::frexp(number, &exponent);
    // bf16 has eight significant bits, and f32 holds all that is tested here.
    if (isLow)
      number =
          std::ldexp(std::rint(std::ldexp(number, 8 - exponent)), exponent - 8);
  }
  return matrix;
}

Matrix transpose(const Matrix &m) { return {m[0], m[2], m[1], m[3]}; }

template <typename Combine>
Matrix zip(const Matrix &a, const Matrix &b, Combine combine) {
  Matrix result;
  std::ranges::transform(a, b, result.begin(), combine);
  return result;
}

const char *spell(bool isLow) { return isLow ? "!low" : "!wide"; }

/// Writes a program, and evaluates it on the way.
class Graph {
public:
  explicit Graph(unsigned seed) : random(seed) {
    for (int input = 0; input < kInputs; ++input)
      addInput(/*isRow=*/input == 0);
    for (int op = 0; op < kOps; ++op)
      addOp();
    differentiate();
  }

  std::string source;
  /// The last value and each input's gradient.
  std::vector<Matrix> expected;
  /// Whether every sum is exact in f32, so that its order does not matter.
  bool isExact = true;

private:
  static constexpr int kInputs = 3, kOps = 5;

  struct Node {
    Matrix value;
    /// Whether it is bf16 as written, and once autocast has applied.
    bool isWrittenLow, isLow;
    /// Hands the node's rounded gradient on to its operands.
    std::function<void(const Matrix &)> backward = [](const Matrix &) {};
    Matrix contributions = {};
  };

  Matrix draw(int limit) {
    Matrix matrix;
    for (double &number : matrix)
      number = static_cast<int>(random() % (2 * limit + 1)) - limit;
    return matrix;
  }

  /// Notes a term that is too large for any sum of a few like it to be exact.
  Matrix term(const Matrix &matrix) {
    isExact &=
        llvm::all_of(matrix, [](double x) { return std::abs(x) < 0x1p20; });
    return matrix;
  }
  Matrix multiply(const Matrix &a, const Matrix &b) {
    return term(zip(a, b, std::multiplies()));
  }
  Matrix matmul(const Matrix &a, const Matrix &b) {
    return zip(multiply({a[0], a[0], a[2], a[2]}, {b[0], b[1], b[0], b[1]}),
               multiply({a[1], a[1], a[3], a[3]}, {b[2], b[3], b[2], b[3]}),
               std::plus());
  }
  void contribute(size_t node, const Matrix &contribution) {
    Matrix &sum = nodes[node].contributions;
    sum = zip(sum, term(contribution), std::plus());
  }

  static std::string spellConstant(const Matrix &m) {
    return formatv("arith.constant dense<[[{0:F1}, {1:F1}], [{2:F1}, {3:F1}]]>",
                   m[0], m[1], m[2], m[3]);
  }

  /// Input 0 is one row, which is broadcast.
  void addInput(bool isRow) {
    bool isLow = random() % 2;
    Matrix value = roundTo(isLow, draw(nodes.size() == 1 ? 300 : 9));
    if (isRow) {
      value = {value[0], value[1], value[0], value[1]};
      rowType = isLow ? "tensor<2xbf16>" : "tensor<2xf32>";
      body += formatv("%v0 = arith.constant dense<[{0:F1}, {1:F1}]> : {2}\n",
                      value[0], value[1], rowType);
    } else {
      body += formatv("%v{0} = {1} : {2}\n", nodes.size(), spellConstant(value),
                      spell(isLow));
    }
    nodes.push_back({value, isLow, isLow});
  }

  std::string getType(size_t node) const {
    return node == 0 ? rowType : spell(nodes[node].isWrittenLow);
  }

  void addOp();
  void differentiate();

  std::mt19937 random;
  std::vector<Node> nodes;
  std::string body, rowType;
};

void Graph::addOp() {
  enum Kind { Add, Mul, Matmul, AutocastMatmul, RecastMatmul, Cast };
  auto kind = static_cast<Kind>(random() % 6);
  size_t self = nodes.size(), a = self - 1;
  size_t b = kind <= Mul ? random() % self : 1 + random() % (self - 1);
  Matrix x = nodes[a].value, y = nodes[b].value;
  Node node = {{},
               nodes[a].isWrittenLow && nodes[b].isWrittenLow,
               nodes[a].isLow && nodes[b].isLow};
  const char *type = spell(node.isWrittenLow);
  const char *name = kind == Add ? "add" : kind == Mul ? "mul" : "matmul";
  std::string op = formatv("train.{0} %v{1}, %v{2} : ({3}, {4}) -> {5}", name,
                           a, b, getType(a), getType(b), type);

  if (kind == Cast) {
    node.isWrittenLow = node.isLow = random() % 2;
    op = formatv("train.cast %v{0} : {1} to {2}", a, getType(a),
                 spell(node.isLow));
    node.value = x;
    node.backward = [=, this](const Matrix &dz) { contribute(a, dz); };
  } else if (kind <= Mul) {
    Matrix ones = {1, 1, 1, 1};
    node.value = kind == Add ? term(zip(x, y, std::plus())) : multiply(x, y);
    node.backward = [=, this](const Matrix &dz) {
      contribute(a, multiply(dz, kind == Add ? ones : y));
      contribute(b, multiply(dz, kind == Add ? ones : x));
    };
  } else {
    bool isAutocast = kind != Matmul;
    if (isAutocast) {
      op = formatv("train.autocast to bf16 {0} -> {1} {{\n%p = "
                   "{2}\ntrain.yield %p : {1}\n}",
                   kind == RecastMatmul ? "recast_outputs" : "", type, op);
      node.isLow = kind == AutocastMatmul;
    }
    x = roundTo(isAutocast, x);
    y = roundTo(isAutocast, y);
    node.value = roundTo(isAutocast, matmul(x, y));
    node.backward = [=, this](const Matrix &dz) {
      contribute(a, matmul(roundTo(isAutocast, dz), transpose(y)));
      contribute(b, matmul(transpose(x), roundTo(isAutocast, dz)));
    };
  }
  node.value = roundTo(node.isLow, node.value);
  body += formatv("%v{0} = {1}\n", self, op);
  nodes.push_back(node);
}

void Graph::differentiate() {
  size_t last = nodes.size() - 1;
  Matrix seed = draw(9);
  contribute(last, seed);
  for (Node &node : llvm::reverse(nodes))
    node.backward(roundTo(node.isLow, node.contributions));
  Matrix &rows = nodes[0].contributions;
  rows = zip(rows, {rows[2], rows[3], rows[0], rows[1]}, std::plus());
  expected = {nodes[last].value};
  for (const Node &input : ArrayRef(nodes).take_front(kInputs))
    expected.push_back(roundTo(input.isLow, input.contributions));

  constexpr const char *kModule = R"(
    !low = tensor<2x2xbf16>
    !wide = tensor<2x2xf32>
    func.func @main() -> (!wide, !wide, !wide, !wide) {{
      {0}
      %seed = {1} : !wide
      %d:3 = train.gradient of(%v{2} : {3}) seeds(%seed : !wide)
          for(%v0, %v1, %v2 : {4}, {5}, {6}) -> {4}, {5}, {6}
      %row = train.cast %d#0 : {4} to tensor<2xf32>
      %0 = train.cast %v{2} : {3} to !wide
      %1 = train.broadcast %row : tensor<2xf32> to !wide
      %2 = train.cast %d#1 : {5} to !wide
      %3 = train.cast %d#2 : {6} to !wide
      return %0, %1, %2, %3 : !wide, !wide, !wide, !wide
    })";
  source = formatv(kModule, body, spellConstant(seed), last, getType(last),
                   getType(0), getType(1), getType(2));
}

TEST(Rounding, HappensWhereTheRulesSayAndNowhereElse) {
  int checked = 0;
  for (unsigned seed = 0; checked < 500; ++seed) {
    Graph graph(seed);
    if (!graph.isExact)
      continue;
    ++checked;
    SCOPED_TRACE(graph.source);
    Program program(graph.source);
    ASSERT_TRUE(program);
    Tensors results = program.run("main", {});
    ASSERT_EQ(results.size(), graph.expected.size());
    for (auto [index, result, expected] :
         llvm::enumerate(results, graph.expected)) {
      std::array<float, 4> numbers;
      std::memcpy(numbers.data(), result.bytes.data(), sizeof(numbers));
      ASSERT_THAT(numbers, testing::ElementsAreArray(expected))
          << "result " << index;
    }
  }
}

} // namespace
} // namespace halfulp::train::test
