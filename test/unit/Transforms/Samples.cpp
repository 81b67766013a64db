#include "Samples.h"

#include "halfulp/Dialect/Train/Layer.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "halfulp/Transforms/Passes.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "gtest/gtest.h"

#include <filesystem>
#include <random>
#include <set>

using namespace mlir;
namespace fs = std::filesystem;

namespace halfulp::train::test {

static std::vector<Module> readSamples() {
  std::vector<Module> modules;
  for (auto [folder, prefix] :
       {std::pair("Dialect/Train", "round-trip"), std::pair("Counting", "")}) {
    fs::directory_iterator entries(fs::path(HALFULP_TEST_FOLDER) / folder);
    for (const fs::path &file :
         std::set<fs::path>(begin(entries), end(entries))) {
      if (file.extension() != ".mlir" ||
          !file.filename().string().starts_with(prefix))
        continue;
      if (Module module =
              parseSourceFile<ModuleOp>(file.string(), getContext()))
        modules.push_back(std::move(module));
      else
        ADD_FAILURE() << "cannot parse " << file;
    }
  }
  return modules;
}

bool trySamples(StringRef name, function_ref<bool(Operation *)> tryOut) {
  static const std::vector<Module> kModules = readSamples();
  return llvm::any_of(kModules, [&](const Module &module) {
    bool found = false;
    module.get().walk([&](Operation *op) {
      found |= op->getName().getStringRef() == name && tryOut(op);
    });
    return found;
  });
}

Module isolate(Operation *sample, Type element, Type accumulator) {
  Location location = sample->getLoc();
  Module module = ModuleOp::create(location);
  module.get()->setAttr(TargetAttr::kName,
                        TargetAttr::get(getContext(), Chip::Cpu, accumulator));
  auto builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(builder, location, "main",
                                       builder.getFunctionType({}, {}));
  Block *body = builder.createBlock(&function.getBody());
  auto retyped = [&](Value value) -> Type {
    return element && getFloatElementType(value)
               ? withElementType(value, element)
               : value.getType();
  };
  Operation *op = builder.clone(*sample);
  // The parts of a quantized copy have the types that its quantizer says.
  auto product = dyn_cast<QuantizedMatmulOp>(sample);
  for (OpOperand &operand : op->getOpOperands()) {
    Value given = operand.get();
    bool isFixed = product && given != product.getBias();
    operand.set(body->addArgument(isFixed ? given.getType() : retyped(given),
                                  location));
  }
  for (Value result : op->getResults())
    result.setType(retyped(result));
  if (auto summing = dyn_cast<AccumulatingOpInterface>(op))
    for (Value statistic : summing.getStatistics())
      if (element && getFloatElementType(statistic))
        statistic.setType(withElementType(statistic, getWorkingType(element)));
  func::ReturnOp::create(builder, location, op->getResults());
  updateSignature(module);
  return module;
}

Module askForGradients(Module module, ArrayRef<unsigned> wanted) {
  Block &body = getFunction(module).front();
  Operation *exit = body.getTerminator();
  OpBuilder builder(exit);
  Value y = exit->getOperand(0), dy = body.addArgument(y.getType(), y.getLoc());
  SmallVector<Value> inputs;
  for (unsigned number : wanted)
    inputs.push_back(body.getArgument(number));
  exit->setOperands(GradientOp::create(builder, y.getLoc(),
                                       ValueRange(inputs).getTypes(), y, dy,
                                       inputs)
                        .getResults());
  updateSignature(module);
  return module;
}

func::FuncOp getFunction(const Module &module) {
  return *module.get().getOps<func::FuncOp>().begin();
}

void updateSignature(const Module &module) {
  Block &body = getFunction(module).front();
  getFunction(module).setType(FunctionType::get(
      getContext(), body.getArgumentTypes(), body.back().getOperandTypes()));
}

static SmallVector<int64_t> getSizes(Type type) {
  SmallVector<int64_t> sizes;
  if (auto tensor = dyn_cast<RankedTensorType>(type))
    for (int64_t size : tensor.getShape())
      sizes.push_back(ShapedType::isDynamic(size) ? 4 : size);
  return sizes;
}

/// Floating numbers lie between 0 and 1. A size or a mask is 1, and other
/// integers are nearly equal and add up to `total`.
static Tensor draw(Type type, int64_t total, std::mt19937 &random) {
  Type element = getElementTypeOrSelf(type);
  SmallVector<int64_t> sizes = getSizes(type);
  Tensor tensor{element, sizes, {}};
  unsigned width = element.isIndex() ? 64 : element.getIntOrFloatBitWidth();
  for (int64_t count = llvm::product_of(sizes); count > 0; --count) {
    uint64_t bits = element.isIndex() || width == 1 ? 1 : total / count;
    total -= total / count;
    if (isa<FloatType>(element))
      bits =
          FloatAttr::get(element, 0.1 + static_cast<double>(random()) * 0x1p-33)
              .getValue()
              .bitcastToAPInt()
              .getZExtValue();
    for (unsigned shift = 0; shift < width; shift += 8)
      tensor.bytes.push_back(static_cast<std::byte>(bits >> shift));
  }
  return tensor;
}

/// For each argument that holds a layer's group sizes, the rows that they cut.
static DenseMap<unsigned, int64_t> findGroups(const Module &module) {
  DenseMap<unsigned, int64_t> rows;
  module.get().walk([&](LayerOpInterface layer) {
    if (auto sizes = dyn_cast_if_present<BlockArgument>(layer.getGroups()))
      rows[sizes.getArgNumber()] =
          getSizes(layer.getInput().get().getType())[0];
  });
  return rows;
}

Tensors drawArguments(const Module &module) {
  DenseMap<unsigned, int64_t> groups = findGroups(module);
  // NOLINTNEXTLINE(bugprone-random-generator-seed): runs are compared.
  std::mt19937 random(1);
  Tensors arguments;
  for (auto [number, type] :
       llvm::enumerate(getFunction(module).getArgumentTypes()))
    arguments.push_back(draw(type, groups.lookup(number), random));
  return arguments;
}

bool legalize(const Module &module) {
  PassManager manager(getContext());
  buildLegalizePrecisionPipeline(manager);
  return succeeded(verify(*module)) && succeeded(manager.run(*module));
}

std::optional<Tensors> interpret(const Module &module,
                                 const Tensors &arguments) {
  llvm::Expected<Tensors> results =
      reference::interpret(getFunction(module), arguments);
  if (results)
    return std::move(*results);
  module.get().emitError(toString(results.takeError()));
  return std::nullopt;
}

std::optional<Tensors> evaluate(const Module &module) {
  Tensors arguments = drawArguments(module);
  return legalize(module) ? interpret(module, arguments) : std::nullopt;
}

} // namespace halfulp::train::test
