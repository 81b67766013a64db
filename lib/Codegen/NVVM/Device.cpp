#include "Device.h"

#include "EntryPoint.h"
#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr size_t kMaxParameters = 4096 / sizeof(int64_t);

static constexpr llvm::StringLiteral kSharedSymbol = "shared_memory";
/// One turn of the banks, so that each allocation starts at the first.
static constexpr int64_t kSharedAlignment = kBankChunks * kVectorBytes;

static LLVM::LLVMFuncOp createFunction(const Site &site, StringRef kind,
                                       int64_t threads) {
  func::FuncOp kernel = site.host.scope.getKernel().getFunction();
  auto builder = OpBuilder::atBlockEnd(&site.functions);
  // The user's names may be no identifiers in PTX.
  size_t number = llvm::range_size(site.functions.getOps<LLVM::LLVMFuncOp>());
  SmallVector<Type> types = KernelScope::getFlatTypes(kernel);
  auto function =
      createEntryPoint(builder, kernel.getLoc(),
                       (kind + "_" + Twine(number)).str(), types, threads);
  // Without this, ptxas may spill to fit one more block on a multiprocessor.
  function->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                    builder.getI32IntegerAttr(1));
  return function;
}

/// Reads a register that is below `limit`. Knowing that, LLVM can do much of
/// the 64-bit arithmetic on it in 32 bits.
template <typename Op>
static Value readRegister(KernelBuilder &builder, int64_t limit) {
  return Op::create(builder, builder.getI32Type(),
                    builder.getAttr<LLVM::ConstantRangeAttr>(32, 0, limit));
}

static void describePointer(KernelBuilder &builder, LLVM::LLVMFuncOp function,
                            BlockArgument parameter) {
  if (!isa<LLVM::LLVMPointerType>(parameter.getType()))
    return;
  unsigned number = parameter.getArgNumber();
  function.setArgAttr(number, LLVM::LLVMDialect::getNoAliasAttrName(),
                      builder.getUnitAttr());
  // The first is the fault word.
  if (number > 0)
    builder.assumeAligned(parameter, abi::kDeviceAlignment);
}

Device::Device(const Site &site, StringRef kind, int64_t threads)
    : Device(site, createFunction(site, kind, threads), threads) {}

Device::Device(const Site &site, LLVM::LLVMFuncOp function, int64_t threads)
    : ThreadCode(function.getLoc(), function.front()), threads(threads),
      scope(site.host.scope.getKernel(), builder, function.getArguments()),
      thread(toInteger(readRegister<NVVM::ThreadIdXOp>(builder, threads))),
      warp(thread / kWarpSize), lane(thread % kWarpSize), site(site),
      function(function), parameters(site.host.flatArguments) {
  builder.setScalarLanes();
  for (BlockArgument parameter : function.getArguments())
    describePointer(builder, function, parameter);
  for (auto constant : function.front().getOps<LLVM::AddressOfOp>())
    builder.assumeAligned(constant, abi::kDeviceAlignment);
  for (auto [size, multiple] : site.multiples)
    scope.assumeMultiple(size, multiple);
}

BlockArgument Device::addParameter(Value onHost) {
  parameters.push_back(onHost);
  // Upstream's `insertArgument` refuses a function without a result.
  function.front().addArgument(onHost.getType(), function.getLoc());
  function.setFunctionType(LLVM::LLVMFunctionType::get(
      function.getFunctionType().getReturnType(),
      llvm::to_vector(function.front().getArgumentTypes())));
  SmallVector<DictionaryAttr> attributes;
  function.getAllArgAttrs(attributes);
  attributes.resize(parameters.size(), builder.getDictionaryAttr({}));
  function.setAllArgAttrs(attributes);
  return function.getArguments().back();
}

Value Device::pass(Value onHost) {
  unsigned number = llvm::find(parameters, onHost) - parameters.begin();
  if (number == parameters.size())
    describePointer(builder, function, addParameter(onHost));
  return function.getArgument(number);
}

Value Device::passTensorMap(
    Value data, int64_t elementBytes,
    ArrayRef<codegen::Services::MapDimension> dimensions) {
  BlockArgument map = addParameter(
      site.host.services.describeTensor(data, elementBytes, dimensions));
  auto bytes =
      LLVM::LLVMArrayType::get(builder.getI8Type(), abi::kTensorMapBytes);
  function.setArgAttrs(
      map.getArgNumber(),
      {builder.getNamedAttr(LLVM::LLVMDialect::getByValAttrName(),
                            TypeAttr::get(bytes)),
       builder.getNamedAttr(
           LLVM::LLVMDialect::getAlignAttrName(),
           builder.getI64IntegerAttr(abi::kTensorMapAlignment)),
       builder.getNamedAttr(NVVM::NVVMDialect::getGridConstantAttrName(),
                            builder.getUnitAttr())});
  return map;
}

void Device::formClusters(int64_t blocks) {
  function->setAttr(
      NVVM::NVVMDialect::getClusterDimAttrName(),
      builder.getDenseI32ArrayAttr({static_cast<int32_t>(blocks), 1, 1}));
}

Integer Device::pass(Integer onHost) {
  if (onHost.getConstant())
    return onHost;
  return {builder, pass(site.host.scope.getBuilder().get(onHost)),
          onHost.getAlignment()};
}

Integer Device::getBlock(Integer blocks) {
  constexpr int64_t kMaxBlocks = std::numeric_limits<int32_t>::max();
  hostBlocks = blocks;
  int64_t limit = blocks.getConstant().value_or(kMaxBlocks);
  return toInteger(readRegister<NVVM::BlockIdXOp>(
      builder, std::clamp<int64_t>(limit, 1, kMaxBlocks)));
}

Integers Device::spreadBlocks(function_ref<Integers(KernelScope &)> getGrid) {
  Integer block = getBlock(product(getGrid(site.host.scope)));
  return findPoint(block, getGrid(scope));
}

Integers Device::spreadBlocks(ArrayRef<Integer> hostGrid) {
  Integer block = getBlock(product(hostGrid));
  Integers grid =
      llvm::map_to_vector(hostGrid, [&](Integer size) { return pass(size); });
  return findPoint(block, grid);
}

void Device::spreadItems(function_ref<Integers(KernelScope &)> getGrid,
                         function_ref<void(ArrayRef<Integer>)> body) {
  Integer first =
      getBlock(divideUp(product(getGrid(site.host.scope)), threads)) * threads;
  Integer item = first + thread;
  Integers grid = getGrid(scope);
  Integer items = product(grid);
  builder.when(items.isMultipleOf(threads) ? Value()
                                           : builder.less(item, items),
               [&] { body(findPoint(item, grid)); });
}

Launched Device::launch(std::optional<Integer> hostThreads) {
  LLVM::ReturnOp::create(builder, ValueRange());
  if (peakSharedBytes > site.getGpu().maxSharedBytes)
    return emitError(function.getLoc())
           << "a kernel needs " << peakSharedBytes
           << " bytes of shared memory, and a GPU has "
           << site.getGpu().maxSharedBytes << "; compile with fuse=false";
  if (function.getNumArguments() > kMaxParameters)
    return emitError(function.getLoc())
           << "a kernel needs " << function.getNumArguments()
           << " parameters, and a GPU takes " << kMaxParameters
           << "; give the op fewer operands, or compile with fuse=false";
  return site.host.services.launch(
      function.getName(), hostBlocks, hostThreads.value_or(threads),
      peakSharedBytes + hostSharedBytes, parameters);
}

Launched Device::launchAgain(Value parameter, Value onHost) {
  Values changed = parameters;
  changed[cast<BlockArgument>(parameter).getArgNumber()] = onHost;
  return site.host.services.launch(function.getName(), hostBlocks, threads,
                                   peakSharedBytes + hostSharedBytes, changed);
}

LLVM::GlobalOp Device::getSharedSymbol() {
  if (Operation *found =
          SymbolTable::lookupSymbolIn(function->getParentOp(), kSharedSymbol))
    return cast<LLVM::GlobalOp>(found);
  auto start = OpBuilder::atBlockBegin(&site.functions);
  return LLVM::GlobalOp::create(
      start, function->getParentOp()->getLoc(),
      LLVM::LLVMArrayType::get(builder.getI8Type(), 0),
      /*isConstant=*/false, LLVM::Linkage::External, kSharedSymbol, Attribute(),
      kSharedAlignment, kSharedSpace);
}

void Device::alignShared(int64_t bytes) {
  LLVM::GlobalOp symbol = getSharedSymbol();
  symbol.setAlignment(std::max<uint64_t>(*symbol.getAlignment(), bytes));
  sharedBytes = llvm::alignTo(sharedBytes, bytes);
}

Value Device::allocateShared(Type element, int64_t count) {
  Value base = LLVM::AddressOfOp::create(builder, getSharedSymbol());
  builder.assumeAligned(base, kVectorBytes);
  Value memory = builder.advance(base, builder.getI8Type(), sharedBytes);
  sharedBytes += llvm::alignTo(count * getByteWidth(element), kSharedAlignment);
  peakSharedBytes = std::max(peakSharedBytes, sharedBytes);
  return memory;
}

Value Device::allocateLastShared(Integer hostBytes) {
  hostSharedBytes = hostBytes;
  return allocateShared(builder.getI8Type(), 0);
}

void Device::releaseShared() {
  synchronize();
  sharedBytes = 0;
}

void Device::keepLoopsRolled() {
  auto unroll = LLVM::LoopUnrollAttr::get(builder.getContext(),
                                          /*disable=*/builder.getBoolAttr(true),
                                          {}, {}, {}, {}, {}, {});
  auto annotation =
      LLVM::LoopAnnotationAttr::get(builder.getContext(), {}, {}, {}, unroll,
                                    {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {});
  function.walk(
      [&](scf::ForOp loop) { loop->setAttr("loop_annotation", annotation); });
}

} // namespace halfulp::nvvm
