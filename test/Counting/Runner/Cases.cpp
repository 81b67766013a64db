#include "Cases.h"

#include "Sums.h"
#include "halfulp/Compiler/Compiler.h"
#include "halfulp/Dialect/Train/Layer.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace mlir;

namespace halfulp::counting {

static constexpr StringLiteral kHolds = "count.is";

OperationName getOpUnderTest(func::FuncOp function) {
  return {("train." + function.getName().split('.').first).str(),
          function.getContext()};
}

/// The numbers of a `count.is`, which repeat to fill their tensor. There are
/// none if it is absent or malformed.
static SmallVector<double> readNumbers(Attribute holds) {
  if (auto number = dyn_cast_if_present<FloatAttr>(holds))
    return {number.getValueAsDouble()};
  if (auto number = dyn_cast_if_present<IntegerAttr>(holds))
    return {static_cast<double>(number.getValue().getSExtValue())};
  SmallVector<double> numbers;
  if (auto list = dyn_cast_if_present<ArrayAttr>(holds))
    for (Attribute element : list)
      numbers.append(readNumbers(element));
  return numbers;
}

static uint64_t encode(double number, Type type) {
  auto floating = dyn_cast<FloatType>(type);
  if (!floating)
    return static_cast<int64_t>(number);
  APFloat value(number);
  bool isInexact = false;
  value.convert(floating.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                &isInexact);
  return value.bitcastToAPInt().getZExtValue();
}

static double decode(const runtime::Tensor &tensor, size_t index, Type type) {
  size_t width = runtime::getElementBytes(tensor.getElementType());
  uint64_t word = 0;
  std::memcpy(&word, &tensor.getBytes()[index * width], width);
  APInt bits(8 * width, word);
  if (auto floating = dyn_cast<FloatType>(type))
    return APFloat(floating.getFloatSemantics(), bits).convertToDouble();
  return static_cast<double>(bits.getSExtValue());
}

/// Where a sum of ones stops in the narrow type of the case's arguments.
static std::optional<double> getLimit(func::FuncOp function) {
  auto elements = llvm::map_range(function.getArgumentTypes(), [](Type type) {
    return getElementTypeOrSelf(type);
  });
  if (llvm::any_of(elements, llvm::IsaPred<Float16Type>))
    return 2048;
  if (llvm::any_of(elements, llvm::IsaPred<BFloat16Type>))
    return 256;
  return std::nullopt;
}

static LogicalResult checkForm(func::FuncOp function) {
  if (!getOpUnderTest(function).isRegistered())
    return function.emitError("the case is not named after an op");
  if (!getLimit(function))
    return function.emitError("the case has no bf16 or f16 argument");
  auto isFilled = [](Type type, Attribute holds) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && tensor.hasStaticShape() && !readNumbers(holds).empty();
  };
  bool isWhole = true;
  for (auto [index, type] : llvm::enumerate(function.getArgumentTypes()))
    isWhole &= isFilled(type, function.getArgAttr(index, kHolds));
  for (auto [index, type] : llvm::enumerate(function.getResultTypes()))
    isWhole &= isFilled(type, function.getResultAttr(index, kHolds));
  if (!isWhole)
    return function.emitError("each argument and result must be a static "
                              "tensor with a `count.is`");
  return success();
}

static Result<std::vector<runtime::Tensor>>
call(const runtime::Program &program, func::FuncOp function) {
  size_t position = *program.findFunction(function.getName());
  std::vector<runtime::Tensor> tensors;
  std::vector<HalfulpTensor> views;
  for (auto [index, declared] :
       llvm::enumerate(program.getSignature().functions[position].arguments)) {
    tensors.push_back(std::move(
        *runtime::Tensor::allocate(declared.elementType, declared.sizes)));
    views.push_back(tensors.back().getView());
    SmallVector<double> numbers =
        readNumbers(function.getArgAttr(index, kHolds));
    Type type = getElementTypeOrSelf(function.getArgument(index));
    std::span<char> bytes = tensors.back().getBytes();
    size_t width = runtime::getElementBytes(declared.elementType);
    for (size_t at = 0; at < bytes.size() / width; ++at) {
      uint64_t word = encode(numbers[at % numbers.size()], type);
      std::memcpy(&bytes[at * width], &word, width);
    }
  }
  return program.run(position, views);
}

/// Describes the first element that is not as the case says, if there is one.
static std::optional<std::string>
findDifference(func::FuncOp function, ArrayRef<runtime::Tensor> results) {
  for (auto [index, result] : llvm::enumerate(results)) {
    SmallVector<double> numbers =
        readNumbers(function.getResultAttr(index, kHolds));
    auto type = cast<ShapedType>(function.getResultTypes()[index]);
    for (int64_t at : llvm::seq(type.getNumElements())) {
      double found = decode(result, at, type.getElementType());
      if (double wanted = numbers[at % numbers.size()]; found != wanted)
        return llvm::formatv("element {0} of result {1} is {2:F9}, not {3:F9}",
                             at, index, found, wanted);
    }
  }
  return std::nullopt;
}

using Judge = function_ref<LogicalResult(
    func::FuncOp, const std::optional<std::string> &difference)>;

/// Runs each of `cases` as `compiled` defines it.
static LogicalResult judgeAll(ModuleOp cases, ModuleOp compiled,
                              const Options &options, Judge judge) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  compiled.print(stream, OpPrintingFlags().enableDebugInfo());
  auto program = compile({text, "cases"}, options);
  if (!program)
    return emitError(cases.getLoc(), program.getError().message);
  bool passed = true;
  for (auto function : cases.getOps<func::FuncOp>()) {
    auto results = call(**program, function);
    if (!results)
      return emitError(function.getLoc(), results.getError().message);
    passed &= succeeded(judge(function, findDifference(function, *results)));
  }
  return success(passed);
}

static LogicalResult checkValues(ModuleOp module, StringRef how, Chip chip,
                                 Executor executor) {
  Options options;
  options.target = chip;
  options.executor = executor;
  return judgeAll(module, module, options,
                  [&](func::FuncOp function, const auto &difference) {
                    if (difference)
                      emitError(function.getLoc(), "on the ")
                          << how << ", " << *difference;
                    return failure(difference.has_value());
                  });
}

static LogicalResult checkCountsAreNeeded(ModuleOp module) {
  OwningOpRef<ModuleOp> stalled = module.clone();
  FailureOr<SmallVector<Sum>> sums = lowerAndFindSums(*stalled);
  if (failed(sums))
    return failure();
  for (const Sum &sum : *sums) {
    auto function = sum.value.getOwner()->getParentOfType<func::FuncOp>();
    OperationName tested = getOpUnderTest(function);
    // A layer adds integers only to find its groups.
    if (sum.origin.hasInterface<train::LayerOpInterface>() &&
        getElementTypeOrSelf(sum.value).isInteger())
      continue;
    // An op that does not sum has a case for the sums of its gradient.
    if (sum.origin == tested || !declaresSum(tested))
      stall(sum, *getLimit(function));
  }
  return judgeAll(module, *stalled, {},
                  [](func::FuncOp function, const auto &difference) {
                    if (!difference)
                      emitError(function.getLoc(), "the case also passes if '")
                          << getOpUnderTest(function) << "' stops counting at "
                          << static_cast<int>(*getLimit(function));
                    return success(difference.has_value());
                  });
}

LogicalResult runCases(ModuleOp module) {
  for (auto function : module.getOps<func::FuncOp>())
    if (failed(checkForm(function)))
      return failure();
  return failure(
      failed(
          checkValues(module, "reference", Chip::Cpu, Executor::Reference)) ||
      failed(checkValues(module, "CPU", Chip::Cpu, Executor::Native)) ||
      failed(
          checkValues(module, "simulator", Chip::Sm80, Executor::Simulator)) ||
      failed(checkCountsAreNeeded(module)));
}

} // namespace halfulp::counting
