// The CPU's kernel of `ordered.quantize` gives the interpreter's bits, writes
// every byte of its results, and touches none outside its tensors.

#include "../Runtime/Matchers.h"
#include "../Runtime/SameBits.h"
#include "Fenced.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Support/DebugStringHelper.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <deque>
#include <random>

using namespace halfulp;
using llvm::APFloat;

namespace {
enum Form { Matrix, Transposed, Batch, Groups };

struct Size {
  int64_t rows, columns;
};

struct Case {
  /// The text of each copy's quantizer, or nothing.
  std::string rows, columns;
  Form form;
  HalfulpElementType element;
  int vectorBits;
  /// If given, the only size, which is then static.
  std::optional<Size> size = {};
};

/// What the elements are like. The last has a few infinities and NaN.
enum Fill { Ordinary, Tiny, AnyFinite, NotFinite };

class QuantizeKernel : public testing::TestWithParam<Case> {
protected:
  void SetUp() override {
    std::string text = getProgram();
    Options options, interpreting;
    options.vectorBits = test.vectorBits;
    interpreting.executor = Executor::Reference;
    auto compiled = compile({text, "quantize.mlir"}, options);
    auto interpreted = compile({text, "quantize.mlir"}, interpreting);
    ASSERT_EQ(errorOf(compiled), std::nullopt) << text;
    program = std::move(*compiled);
    reference = std::move(*interpreted);
  }

  std::string getProgram() const {
    mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
    context.loadDialect<ordered::OrderedDialect>();
    std::string batch = test.form == Batch ? "?x" : "", copies;
    std::string each = test.form >= Batch ? "tensor<?xf32>" : "tensor<f32>";
    std::vector<std::string> results, values;
    bool measures = false, isDelayed = false, draws = false;
    for (auto [name, text] :
         {std::pair("rows", test.rows), std::pair("columns", test.columns)}) {
      if (text.empty())
        continue;
      copies += llvm::formatv(" {0} <{1}>", name, text);
      Quantizer quantizer =
          mlir::cast<ordered::QuantizerAttr>(
              mlir::parseAttribute("#ordered.quantizer<" + text + ">",
                                   &context))
              .getValue();
      for (mlir::Type part : quantizer.getPartTypes(&context))
        results.push_back("tensor<" + batch + "?x?x" + debugString(part) + ">");
      if (quantizer.hasTensorScale())
        results.back() = each;
      measures |= quantizer.hasTensorScale();
      isDelayed |= quantizer.scale == ScaleRule::Delayed;
      draws |= quantizer.stochastic;
    }
    if (measures)
      results.push_back(each);
    for (size_t index : llvm::seq(results.size()))
      values.push_back("%q#" + std::to_string(index));

    auto getType = [&](bool swaps) {
      auto [rows, columns] = test.size.value_or(Size());
      if (swaps)
        std::swap(rows, columns);
      std::string sizes =
          test.size ? llvm::formatv("{0}x{1}", rows, columns).str() : "?x?";
      return llvm::formatv("tensor<{0}{1}x{2}>", batch, sizes,
                           runtime::getElementTypeName(test.element))
          .str();
    };
    bool swaps = test.form == Transposed, hasGroups = test.form == Groups;
    return llvm::formatv(
        R"(
      func.func @main(%x: {0}, %sizes: tensor<?xi64>, %scale: {2}, %seed: tensor<i64>) -> ({3}) {{
        {4}
        %q:{5} = train.quantize {6} {7} {8} {9} {{stream = 3 : i32} : ({1}{10}{11}{12}) -> ({3})
        return {13} : {3}
      })",
        getType(swaps), getType(false), each, llvm::join(results, ", "),
        swaps ? "%t = train.transpose %x [1, 0] : " + getType(true) + " to " +
                    getType(false)
              : "",
        results.size(),
        swaps       ? "%t"
        : hasGroups ? "%x groups %sizes"
                    : "%x",
        copies, isDelayed ? "scale %scale" : "", draws ? "seed %seed" : "",
        hasGroups ? ", tensor<?xi64>" : "", isDelayed ? ", " + each : "",
        draws ? ", tensor<i64>" : "", llvm::join(values, ", "));
  }

  float draw(Fill fill, int64_t count) {
    if (fill == NotFinite && random() % count < 2)
      return random() % 2 ? NAN : -INFINITY;
    bool isF16 = test.element == HalfulpF16;
    int lowest = isF16 ? -26 : -140, highest = isF16 ? 12 : 124;
    int exponent = fill == Tiny        ? lowest + random() % 10
                   : fill == AnyFinite ? lowest + random() % (highest - lowest)
                                       : random() % 4;
    return std::ldexp(std::normal_distribution<float>()(random), exponent);
  }

  template <typename T>
  HalfulpTensor place(HalfulpElementType type, std::vector<int64_t> shape,
                      const std::vector<T> &elements) {
    auto *data = reinterpret_cast<T *>(
        memory.emplace_back(elements.size() * sizeof(T)).data);
    llvm::copy(elements, data);
    const auto &sizes = shapes.emplace_back(std::move(shape));
    return {data, type, sizes.size(), sizes.data(), nullptr};
  }

  HalfulpTensor makeInput(const std::vector<int64_t> &shape, Fill fill) {
    std::vector<float> wide(llvm::product_of(shape));
    for (float &element : wide)
      element = draw(fill, std::ssize(wide));
    if (test.element == HalfulpF32)
      return place(test.element, shape, wide);
    std::vector<uint16_t> narrow;
    for (float element : wide) {
      APFloat number(element);
      bool isInexact = false;
      number.convert(test.element == HalfulpF16 ? APFloat::IEEEhalf()
                                                : APFloat::BFloat(),
                     APFloat::rmNearestTiesToEven, &isInexact);
      narrow.push_back(number.bitcastToAPInt().getZExtValue());
    }
    return place(test.element, shape, narrow);
  }

  std::vector<HalfulpTensor> makeArguments(Size size, Fill fill,
                                           const std::vector<int64_t> &groups) {
    std::vector<int64_t> shape = {size.rows, size.columns}, each;
    if (test.form == Transposed)
      std::swap(shape[0], shape[1]);
    if (test.form >= Batch)
      each = {test.form == Batch ? 2 : std::ssize(groups)};
    if (test.form == Batch)
      shape.insert(shape.begin(), each[0]);
    std::vector<float> scales(llvm::product_of(each));
    for (float &scale : scales)
      scale = std::uniform_real_distribution<float>(1, 200)(random);
    return {makeInput(shape, fill),
            place(HalfulpI64, {std::ssize(groups)}, groups),
            place(HalfulpF32, each, scales),
            place(HalfulpI64, {}, std::vector{random()})};
  }

  /// Random cuts, among which some groups are empty.
  std::vector<int64_t> cut(int64_t rows) {
    std::vector<int64_t> groups(rows ? 1 + random() % 6 : random() % 3);
    for (int64_t &group : groups) {
      group = &group == &groups.back() ? rows
              : random() % 3           ? random() % (rows + 1)
                                       : 0;
      rows -= group;
    }
    return groups;
  }

  MaybeError run(std::span<const HalfulpTensor> arguments) {
    return program->run(0, arguments, callInto(results, /*threads=*/2));
  }

  void compare(Size size, Fill fill) {
    std::vector<int64_t> groups = cut(size.rows);
    SCOPED_TRACE(llvm::formatv("{0}x{1}, fill {2}, groups {3}", size.rows,
                               size.columns, llvm::to_underlying(fill),
                               llvm::iterator_range(groups))
                     .str());
    std::vector<HalfulpTensor> arguments = makeArguments(size, fill, groups);
    auto expected = reference->run(0, arguments);
    ASSERT_EQ(errorOf(expected), std::nullopt);
    ASSERT_EQ(run(arguments), std::nullopt);
    for (auto [number, tensor] : llvm::enumerate(*expected))
      ASSERT_TRUE(haveSameBits(tensor, results[number].data))
          << "result " << number;
  }

  const Case &test = GetParam();
  std::mt19937_64 random{1}; // NOLINT: a test must repeat
  std::unique_ptr<runtime::Program> program, reference;
  std::deque<Fenced> memory, results;
  std::deque<std::vector<int64_t>> shapes;
};
} // namespace

TEST_P(QuantizeKernel, GivesTheInterpretersBits) {
  for (Fill fill : {Ordinary, Tiny, AnyFinite, NotFinite})
    compare(test.size.value_or(Size{37, 70}), fill);
  if (test.size)
    return;
  // The long ones take several tiles.
  for (Size size : {Size{0, 0}, Size{0, 5}, Size{5, 0}, Size{1, 1}, Size{1, 33},
                    Size{33, 1}, Size{16, 32}, Size{3, 2100}, Size{300, 19},
                    Size{131, 515}})
    compare(size, Ordinary);
  if (test.form != Groups)
    return;
  for (const std::vector<int64_t> &groups : {std::vector<int64_t>{},
                                             {39},
                                             {20, 21},
                                             {-1, 41},
                                             {INT64_MAX, INT64_MAX, 42}})
    EXPECT_THAT(run(makeArguments({40, 20}, Ordinary, groups)),
                isError(HalfulpErrorFailedCheck, "group sizes are negative"));
}

static std::vector<Case> getCases() {
  std::string delayed = "e4m3, scale = delayed",
              current = "e5m2, scale = current",
              block = "e4m3, scale = power_of_two, block = 1x128",
              square = "e4m3, scale = current, block = 128x128",
              mxfp8 = "e4m3, scale = e8m0, block = 1x32",
              nvfp4 = "e2m1, scale = e4m3, block = 1x16",
              weight = "e2m1, scale = e4m3, block = 16x16",
              draws = ", stochastic", hadamard = ", hadamard";
  std::vector<Case> cases = {
      {delayed, delayed, Groups, HalfulpBF16, 256},
      {current, current, Groups, HalfulpF16, 512},
      {current + draws, "", Transposed, HalfulpF32, 128},
      {block, square, Batch, HalfulpF32, 256},
      {mxfp8, mxfp8, Groups, HalfulpBF16, 0},
      {mxfp8, mxfp8, Matrix, HalfulpF32, 256, Size{128, 96}},
      {weight, weight, Batch, HalfulpBF16, 128, Size{20, 1}},
      {nvfp4 + draws, nvfp4 + draws + hadamard, Groups, HalfulpBF16, 256},
      {"e2m1, scale = delayed" + draws,
       "e5m2, scale = e8m0, block = 1x64" + hadamard, Transposed, HalfulpF16,
       512},
      {"e5m2, scale = e4m3, block = 32x32", "e2m1, scale = current" + draws,
       Batch, HalfulpBF16, 0, Size{1, 45}},
  };
  if (!std::getenv("HALFULP_EXHAUSTIVE"))
    return cases;
  std::vector<Case> all;
  std::mt19937 random(1); // NOLINT: a test must repeat
  for (Case test : cases)
    for (int vectorBits : {0, 128, 256, 512})
      for (Form form : {Matrix, Transposed, Batch, Groups}) {
        // Only the cases with a batch have squares, which groups cannot.
        if (form == Groups && test.form == Batch)
          continue;
        test.vectorBits = vectorBits;
        all.push_back(test);
        all.back().form = form;
        all.back().size.reset();
        int64_t sizes[] = {0, 1, 7, 16, 64, 130, 256, 530};
        if (random() % 2)
          all.back().size = {sizes[random() % 8], sizes[random() % 8]};
      }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Rules, QuantizeKernel, testing::ValuesIn(getCases()));
