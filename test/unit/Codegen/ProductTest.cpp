// The CPU's quantized and grouped products give the interpreter's bits, and
// touch no byte outside their tensors, whatever the group sizes are.

#include "../Runtime/Matchers.h"
#include "../Runtime/SameBits.h"
#include "Fenced.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "mlir/AsmParser/AsmParser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <random>

using namespace halfulp;
using Sizes = std::vector<int64_t>;

namespace {
/// The last is a grouped linear layer in bf16, with its gradients.
enum Form { Matrix, Transposed, Batch, GroupedRows, GroupedTerms, Layer };

struct Size {
  int64_t m, n, k;
};

struct Case {
  /// The text of each copy's quantizer.
  std::string lhs, rhs;
  Form form;
  int vectorBits;
  bool isWide = false, fuse = true;
  /// If given, the only size, which is then static.
  std::optional<Size> size = {};
};

Quantizer parseQuantizer(const std::string &text) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.loadDialect<ordered::OrderedDialect>();
  return mlir::cast<ordered::QuantizerAttr>(
             mlir::parseAttribute("#ordered.quantizer<" + text + ">", &context))
      .getValue();
}

// NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
class ProductKernel : public testing::TestWithParam<Case> {
protected:
  template <typename T>
  void add(HalfulpElementType type, Sizes shape, llvm::function_ref<T()> draw) {
    int64_t count = llvm::product_of(shape);
    auto *data =
        reinterpret_cast<T *>(memory.emplace_back(count * sizeof(T)).data);
    std::generate_n(data, count, draw);
    const Sizes &sizes = shapes.emplace_back(std::move(shape));
    arguments.push_back({data, type, sizes.size(), sizes.data(), nullptr});
  }

  void addNumbers(HalfulpElementType type, const Sizes &shape) {
    auto draw = [&] { return std::normal_distribution<float>()(random); };
    if (type == HalfulpF32)
      return add<float>(type, shape, draw);
    add<uint16_t>(type, shape,
                  [&] { return std::bit_cast<uint32_t>(draw()) >> 16; });
  }

  /// Unless the bytes are `wild`, they are numbers whose sums stay finite.
  void addBytes(HalfulpElementType type, const Sizes &shape) {
    add<uint8_t>(type, shape, [&]() -> uint8_t {
      uint8_t byte = random();
      if (type == HalfulpI8 || (wild && random() % 64 == 0))
        return byte;
      if (type == HalfulpF8E8M0FNU)
        return byte % 4 ? 120 + byte % 16 : byte % 12;
      return (byte & 0x7F) < 0x7C ? byte : byte & 0x80;
    });
  }

  void addCopy(const std::string &text, Sizes batch, int64_t lines,
               int64_t terms, const Sizes &each) {
    Quantizer quantizer = parseQuantizer(text);
    auto getShape = [&](int64_t rows, int64_t columns) {
      Sizes shape = batch;
      shape.insert(shape.end(), {rows, columns});
      return shape;
    };
    HalfulpElementType types[] = {HalfulpF8E4M3FN, HalfulpF8E5M2, HalfulpI8};
    addBytes(types[llvm::to_underlying(quantizer.format)],
             getShape(lines, terms / quantizer.getTermsPerByte()));
    if (quantizer.hasBlockScales()) {
      Sizes blocks = getShape(llvm::divideCeil(lines, quantizer.blockLines),
                              terms / quantizer.blockTerms);
      if (!quantizer.foldsScales())
        addNumbers(HalfulpF32, blocks);
      else
        addBytes(quantizer.scale == ScaleRule::E8M0 ? HalfulpF8E8M0FNU
                                                    : HalfulpF8E4M3FN,
                 blocks);
    }
    if (quantizer.hasTensorScale())
      addNumbers(HalfulpF32, each);
  }

  /// The group sizes, the bias, something of `k` elements, and the factors.
  void makeArguments(Size size, const Sizes &groups) {
    auto [m, n, k] = size;
    int64_t count = std::ssize(groups);
    arguments.clear();
    add<int64_t>(HalfulpI64, {count},
                 [next = groups.begin()]() mutable { return *next++; });
    addNumbers(HalfulpF32, {count, n});
    addBytes(HalfulpI8, {k});
    if (test.form == Layer) {
      for (const Sizes &shape : {Sizes{m, k}, Sizes{count, n, k}, Sizes{m, n}})
        addNumbers(HalfulpBF16, shape);
      return;
    }
    int64_t multiple = parseQuantizer(test.lhs).getTermMultiple();
    int64_t runs = test.form == GroupedTerms ? count : 1;
    int64_t terms = (k + runs * (multiple - 1)) / multiple * multiple;
    Sizes each = test.form >= Batch ? Sizes{count} : Sizes();
    addCopy(test.lhs, test.form == Batch ? each : Sizes(), m, terms, each);
    addCopy(test.rhs, test.form == GroupedTerms ? Sizes() : each, n, terms,
            each);
  }

  std::string getType(const HalfulpTensor &tensor) const {
    std::string type = "tensor<";
    for (int64_t size : std::span(tensor.sizes, tensor.rank))
      type += (test.size ? std::to_string(size) : "?") + "x";
    return type + std::string(runtime::getElementTypeName(tensor.elementType)) +
           ">";
  }

  /// The ops, and the types of the results that they return.
  std::pair<std::string, std::string> getBody() const {
    if (test.form == Layer)
      return {R"(
        %y = train.grouped_linear %a3, %a4 groups %a0, %a1 : (!a3, !a4, !a0, !a1) -> !matrix
        %d:3 = train.grouped_linear_backward %a5, %a3, %a4 groups %a0, %a1
            : (!a5, !a3, !a4, !a0, !a1) -> (!matrix, !batch, !matrix)
        return %y, %d#0, %d#1, %d#2)",
              "!matrix, !matrix, !batch, !matrix"};
    auto list = [](char sigil, size_t first, size_t end) {
      std::vector<std::string> names;
      for (size_t index : llvm::seq(first, end))
        names.push_back(llvm::formatv("{0}a{1}", sigil, index));
      return llvm::join(names, ", ");
    };
    size_t right = 3 + parseQuantizer(test.lhs).countParts();
    size_t end = arguments.size();
    const char *options[] = {"", "transposed", "", "groups %a0 bias %a1",
                             "groups %a0"};
    const char *optionTypes[] = {"", "", "", ", !a0, !a1", ", !a0"};
    std::string result =
        test.form == Batch || test.form == GroupedTerms ? "!batch" : "!matrix";
    std::string product = llvm::formatv(
        "%y = train.quantized_matmul {0}({1}), ({2}) {3} recipe <current, {0} "
        "= (<{4}>, <{5}>)> : ({6}{7}) -> {8}\n",
        test.form == GroupedTerms ? "weight_gradient" : "forward",
        list('%', 3, right), list('%', right, end), options[test.form],
        test.lhs, test.rhs, list('!', 3, end), optionTypes[test.form], result);
    if (test.form == GroupedTerms)
      return {product + "return %y", result};

    // Only a left copy has groups of rows, and only a right one squares.
    bool isLeft = test.form == GroupedRows;
    size_t first = isLeft ? 3 : right, last = isLeft ? right : end;
    std::string numbers =
        test.form == Batch ? "tensor<?x?x?xf32>" : "tensor<?x?xf32>";
    return {llvm::formatv(R"({0}
        %zero = arith.constant 0 : index
        %k = tensor.dim %a2, %zero : !a2
        %numbers = train.dequantize({1}) <{2}> {3} terms %k : ({4}{5}, index) -> {6}
        return %y, %numbers)",
                          product, list('%', first, last),
                          isLeft ? test.lhs : test.rhs,
                          isLeft ? "groups %a0" : "", list('!', first, last),
                          isLeft ? ", !a0" : "", numbers),
            result + ", " + numbers};
  }

  void compileBoth() {
    std::string text =
        "!matrix = tensor<?x?xf32>\n!batch = tensor<?x?x?xf32>\n";
    std::vector<std::string> parameters;
    for (auto [index, argument] : llvm::enumerate(arguments)) {
      text += llvm::formatv("!a{0} = {1}\n", index, getType(argument));
      parameters.push_back(llvm::formatv("%a{0}: !a{0}", index));
    }
    auto [body, types] = getBody();
    text += llvm::formatv("func.func @main({0}) -> ({1}) {{\n{2} : {1}\n}",
                          llvm::join(parameters, ", "), types, body);
    Options options;
    options.vectorBits = test.vectorBits;
    options.fuse = test.fuse;
    if (test.isWide)
      options.accumulator = Accumulator::F64;
    auto compiled = compile({text, "product.mlir"}, options);
    ASSERT_EQ(errorOf(compiled), std::nullopt) << text;
    program = std::move(*compiled);
    options.executor = Executor::Reference;
    reference = std::move(*compile({text, "product.mlir"}, options));
  }

  MaybeError run() {
    return program->run(0, arguments, callInto(results, /*threads=*/3));
  }

  /// `count` groups of very different sizes, some of them empty.
  Sizes cut(int64_t total, int64_t count) {
    Sizes groups(count);
    for (int64_t &group : groups) {
      group = &group == &groups.back() ? total
              : random() % count < 3   ? random() % (total + 1)
                                       : std::min<int64_t>(random() % 3, total);
      total -= group;
    }
    return groups;
  }

  void compare(Size size, int64_t count) {
    Sizes groups = cut(test.form == GroupedTerms ? size.k : size.m, count);
    SCOPED_TRACE(llvm::formatv("{0}x{1}x{2}, groups {3}", size.m, size.n,
                               size.k, llvm::iterator_range(groups))
                     .str());
    makeArguments(size, groups);
    if (!program)
      ASSERT_NO_FATAL_FAILURE(compileBoth());
    auto expected = reference->run(0, arguments);
    ASSERT_EQ(errorOf(expected), std::nullopt);
    ASSERT_EQ(run(), std::nullopt);
    for (auto [number, tensor] : llvm::enumerate(*expected))
      ASSERT_TRUE(haveSameBits(tensor, results[number].data))
          << "result " << number;
  }

  void expectFault(Size size, const Sizes &groups) {
    makeArguments(size, groups);
    MaybeError error = run();
    EXPECT_THAT(error, isError(HalfulpErrorFailedCheck, "product.mlir:"));
    EXPECT_THAT(error, isError(HalfulpErrorFailedCheck,
                               "group sizes are negative or do not add up"));
  }

  const Case &test = GetParam();
  bool wild = false;
  std::mt19937_64 random;
  std::unique_ptr<runtime::Program> program, reference;
  std::vector<HalfulpTensor> arguments;
  std::deque<Fenced> memory, results;
  std::deque<Sizes> shapes;
};
} // namespace

TEST_P(ProductKernel, GivesTheInterpretersBits) {
  for (bool isWild : {false, true}) {
    wild = isWild;
    ASSERT_NO_FATAL_FAILURE(compare(test.size.value_or(Size{19, 29, 300}), 3));
  }
  if (test.size)
    return;
  wild = false;
  // The last two take several strips and tiles.
  for (Size size : {Size{0, 3, 5}, Size{3, 0, 5}, Size{3, 5, 0}, Size{1, 1, 1},
                    Size{1100, 3, 20}, Size{70, 400, 40}})
    compare(size, 2);
  compare({0, 3, 0}, 0);
  if (test.form < GroupedRows)
    return;
  compare({150, 5, 150}, 200);

  // Groups of terms are padded, so only `train.quantize` sees that they add up.
  for (Size size : {Size{40, 7, 40}, Size{40, 0, 40}, Size{0, 0, 0}}) {
    for (const Sizes &groups :
         {Sizes{-1, 41}, Sizes{500, 0}, Sizes{INT64_MAX, INT64_MAX, 42},
          Sizes{INT64_MIN, INT64_MIN, 40}})
      expectFault(size, groups);
    if (test.form != GroupedTerms && size.m)
      for (const Sizes &groups : {Sizes(), Sizes{39}, Sizes{20, 21}})
        expectFault(size, groups);
  }
}

static std::vector<Case> getCases() {
  std::string current = "e4m3, scale = current",
              gradient = "e5m2, scale = current",
              block = "e4m3, scale = power_of_two, block = 1x128",
              square = "e4m3, scale = power_of_two, block = 128x128",
              mxfp8 = "e4m3, scale = e8m0, block = 1x32",
              nvfp4 = "e2m1, scale = e4m3, block = 1x16",
              weight = "e2m1, scale = e4m3, block = 16x16";
  std::vector<Case> cases = {
      {"", "", Layer, 256},
      {gradient, current, GroupedRows, 512},
      {block, square, GroupedRows, 256},
      {block, block, GroupedTerms, 128, /*isWide=*/true},
      {mxfp8, mxfp8, GroupedTerms, 0},
      {nvfp4, weight, Batch, 512},
      {nvfp4, nvfp4, GroupedTerms, 256},
      {"e2m1, scale = current", gradient, Matrix, 128, false, /*fuse=*/false},
      {"e5m2, scale = e8m0, block = 1x128", square, Transposed, 256, false,
       true, Size{1, 140, 100}},
  };
  if (!std::getenv("HALFULP_EXHAUSTIVE"))
    return cases;
  std::vector<Case> all;
  // NOLINTNEXTLINE(bugprone-random-generator-seed): a test must repeat.
  std::mt19937 random;
  for (const Case &test : cases)
    for (int round : llvm::seq(20)) {
      Case &varied = all.emplace_back(test);
      varied.vectorBits = std::array{0, 128, 256, 512}[round % 4];
      if (test.form != Layer)
        varied.form = static_cast<Form>(round % 5);
      if (varied.form == GroupedTerms &&
          parseQuantizer(test.rhs).blockLines > 1)
        varied.rhs = test.lhs;
      varied.isWide = random() % 5 == 0;
      varied.fuse = random() % 5 != 0;
      int64_t sizes[] = {0, 1, 1, 7, 16, 64, 130, 270};
      varied.size.reset();
      if (random() % 3)
        varied.size = {sizes[random() % 8], sizes[random() % 8],
                       sizes[random() % 8]};
    }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Copies, ProductKernel, testing::ValuesIn(getCases()));
