#include "Harness.h"

#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Reference/Interpreter.h"
#include "mlir/AsmParser/AsmParser.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Parser/Parser.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace halfulp::reference::test {

static MLIRContext *getContext() {
  static MLIRContext context(MLIRContext::Threading::DISABLED);
  context.loadDialect<cf::ControlFlowDialect, func::FuncDialect,
                      train::TrainDialect>();
  return &context;
}

static std::string spellType(const Literal &literal) {
  StringRef type = literal.type;
  if (type.consume_front("x") || llvm::isDigit(type.front()))
    return ("tensor<" + type + ">").str();
  return literal.type;
}

static APInt getBits(double number, Type type) {
  auto floating = dyn_cast<FloatType>(type);
  if (!floating)
    return APInt(64, static_cast<int64_t>(number))
        .trunc(type.isIndex() ? 64 : type.getIntOrFloatBitWidth());
  APFloat rounded(number);
  bool isInexact = false;
  rounded.convert(floating.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                  &isInexact);
  return rounded.bitcastToAPInt();
}

static Tensor makeTensor(const Literal &literal) {
  Type type = parseType(spellType(literal), getContext());
  Tensor tensor{getElementTypeOrSelf(type), {}, {}};
  std::vector<double> numbers = literal.numbers;
  if (auto shaped = dyn_cast<ShapedType>(type)) {
    llvm::append_range(tensor.sizes, shaped.getShape());
    if (numbers.size() == 1)
      numbers.assign(shaped.getNumElements(), literal.numbers.front());
  }
  for (double number : numbers) {
    APInt bits = getBits(number, tensor.elementType);
    for (unsigned bit = 0; bit < bits.getBitWidth(); bit += 8)
      tensor.bytes.push_back(
          static_cast<std::byte>(bits.getZExtValue() >> bit));
  }
  return tensor;
}

/// Each element, exactly, but with all NaNs alike.
static std::vector<std::string> describe(const Tensor &tensor) {
  std::vector<std::string> elements;
  unsigned width = getBits(0, tensor.elementType).getBitWidth();
  for (size_t start = 0; start < tensor.bytes.size();
       start += (width + 7) / 8) {
    APInt bits(llvm::alignTo(width, 8), 0);
    llvm::LoadIntFromMemory(
        bits, reinterpret_cast<const uint8_t *>(&tensor.bytes[start]),
        bits.getBitWidth() / 8);
    llvm::SmallString<32> text;
    if (auto floating = dyn_cast<FloatType>(tensor.elementType))
      APFloat(floating.getFloatSemantics(), bits).toString(text);
    else
      bits.toStringSigned(text);
    elements.emplace_back(text);
  }
  return elements;
}

static llvm::Expected<std::vector<Tensor>> run(const std::string &source,
                                               const Literals &arguments) {
  auto module = parseSourceString<ModuleOp>(source, getContext(), "test.mlir");
  if (!module)
    return llvm::createStringError("the test's program is invalid");
  return interpret(*module->getOps<func::FuncOp>().begin(),
                   llvm::map_to_vector(arguments, makeTensor));
}

void expectProgram(const std::string &module, const Literals &arguments,
                   const Literals &results) {
  SCOPED_TRACE(module);
  llvm::Expected<std::vector<Tensor>> tensors = run(module, arguments);
  ASSERT_TRUE(!!tensors) << toString(tensors.takeError());
  ASSERT_EQ(tensors->size(), results.size());
  for (auto [index, tensor, literal] : llvm::enumerate(*tensors, results)) {
    Tensor expected = makeTensor(literal);
    EXPECT_TRUE(tensor.elementType == expected.elementType &&
                tensor.sizes == expected.sizes)
        << "result " << index << " is not " << literal.type;
    EXPECT_EQ(describe(tensor), describe(expected)) << "result " << index;
  }
}

std::string getProgramError(const std::string &module,
                            const Literals &arguments) {
  return toString(run(module, arguments).takeError());
}

static std::string wrapOp(const std::string &op, const Literals &operands,
                          const Literals &results) {
  auto joinTypes = [](const Literals &literals) {
    return llvm::join(llvm::map_to_vector(literals, spellType), ", ");
  };
  std::vector<std::string> parameters, names;
  for (auto [index, operand] : llvm::enumerate(operands))
    parameters.push_back(llvm::formatv("%{0}: {1}", index, spellType(operand)));
  for (size_t index = 0; index < results.size(); ++index)
    names.push_back("%result" + std::to_string(index));
  std::string signature;
  if (!StringRef(op).contains(" : ") || StringRef(op).ends_with("}"))
    signature =
        " : (" + joinTypes(operands) + ") -> (" + joinTypes(results) + ")";
  return llvm::formatv(
      "func.func @main({0}) -> ({1}) {{\n  {2} = {3}\n  return {2} : {1}\n}",
      llvm::join(parameters, ", "), joinTypes(results), llvm::join(names, ", "),
      op + signature);
}

void expectOp(const std::string &op, const Literals &operands,
              const Literals &results) {
  expectProgram(wrapOp(op, operands, results), operands, results);
}

std::string getOpError(const std::string &op, const Literals &operands,
                       const Literals &results) {
  return getProgramError(wrapOp(op, operands, results), operands);
}

std::vector<double>
sparse(size_t count, const std::vector<std::pair<size_t, double>> &entries) {
  std::vector<double> numbers(count);
  for (auto [position, number] : entries)
    numbers[position] = number;
  return numbers;
}

} // namespace halfulp::reference::test
