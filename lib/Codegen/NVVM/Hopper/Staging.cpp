#include "Staging.h"

#include "FactorMap.h"
#include "Ptx.h"
#include "Roles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace halfulp::nvvm::hopper {

static constexpr int64_t kBuffers = 2;
/// Without a loop the fused ops are emitted for each pair of sums.
static constexpr int64_t kMaxUnrolledOps = 12;

static int64_t getPartColumns(int64_t columns) {
  return std::gcd(columns, Staging::kPartColumns);
}

bool Staging::canStoreByTma(const KernelScope &scope, Value result) {
  const Kernel &kernel = scope.getKernel();
  if (kernel.getOutputs().size() != 1 ||
      codegen::getFollowed(result) != result ||
      countFusedOps(kernel) > kMaxUnrolledOps)
    return false;
  // The ops also run beyond the result's edges, where they must not raise a
  // fault.
  for (auto generic : kernel.getFunction().getOps<linalg::GenericOp>())
    if (!llvm::all_of(llvm::make_pointer_range(*generic.getBody()),
                      isMemoryEffectFree))
      return false;
  const Kernel::Output &output = kernel.getOutputs().front();
  Type element = getElementTypeOrSelf(output.value);
  return (element.isBF16() || element.isF16()) && output.order.empty() &&
         scope.getSizes(result).back().isMultipleOf(kMaxOutputWidth) &&
         scope.getColumns(output.destination).isMultipleOf(kMaxOutputWidth);
}

Staging::Staging(Device &device, int64_t warps, int64_t columns, Value stored)
    : device(device), warp(getUniformWarp(device)) {
  if (!stored) {
    memory =
        device.allocateShared(device.builder.getI8Type(), warps * kWarpBytes);
    return;
  }
  KernelScope &host = device.getHostScope();
  Value destination = host.getKernel().getOutputs().front().destination;
  Type element = getElementTypeOrSelf(destination);
  device.alignShared(kSwizzlePeriod);
  buffers.emplace(device, element, kTileUnit, getPartColumns(columns),
                  /*columnMajor=*/false, warps * kBuffers);
  Integers sizes = host.getSizes(stored);
  int64_t bytes = getByteWidth(element);
  Integer rows = sizes.end()[-2], pitch = host.getColumns(destination) * bytes;
  map = device.passTensorMap(
      host.getBuffer(destination), bytes,
      {{sizes.back(), bytes, buffers->getColumns()},
       {rows, pitch, kTileUnit},
       {product(ArrayRef(sizes).drop_back(2)), rows * pitch, 1}});
}

static Integer getMatrixNumber(Device &device, const Matrix &matrix) {
  Integers sizes = device.scope.getSizes(matrix.tensor);
  return linearize(device.builder, matrix.batch, ArrayRef(sizes).drop_back(2))
      .getBase();
}

/// The output for the part of `sums` from their column `first` on.
WarpTile Staging::compute(const WarpTile &sums, int64_t first,
                          const Matrix &result, Integer row,
                          Integer column) const {
  constexpr int64_t kPair = WarpTile::kPair;
  KernelBuilder &builder = device.builder;
  Value output = device.scope.getKernel().getOutputs().front().value;
  WarpTile part(device, buffers->getElementType(), kTileUnit,
                buffers->getColumns(), 0);
  for (int64_t ownRow : llvm::seq(part.getOwnRows())) {
    // TMA leaves out what is beyond the edges, so any place will do for that.
    Integer down =
        getMatrixNumber(device, result) * result.rows +
        min(row + sums.getThreadRow() + WarpTile::getRowOffset(ownRow),
            result.rows - 1);
    for (int64_t own = 0; own < part.getOwnColumns(); own += kPair) {
      Integer across = column + sums.getThreadColumn() +
                       (first + WarpTile::getColumnOffset(own));
      if (!result.columns.isMultipleOf(sums.getColumns()))
        across = min(across, result.columns - kPair);
      Value pair = device.pack(
          sums[ownRow].slice(first / WarpTile::kQuadThreads + own, kPair));
      Elements elements(device.scope, kPair);
      // No sum is −0 (N10), though a chain that underflows may end so.
      elements.bind(
          result.tensor,
          arith::AddFOp::create(
              builder, pair, builder.constant(builder.getF32Type(), 0, kPair)));
      llvm::copy(device.unpack(elements.read(output, down, across)),
                 &part[ownRow][own]);
    }
  }
  return part;
}

void Staging::store(const WarpTile &part, int64_t buffer,
                    ArrayRef<Integer> coordinates) const {
  KernelBuilder &builder = device.builder;
  SharedTile tile = buffers->inStage(warp * kBuffers + buffer);
  SharedTile own =
      tile.from(device.lane % kTileUnit, device.lane / kTileUnit * kMatrixSide);
  device.synchronizeWarp();
  for (int64_t column = 0; column < tile.getColumns(); column += kTileUnit) {
    Values words = llvm::map_to_vector(part.asLhs(column), [&](Value pair) {
      return builder.createOrFold<LLVM::BitcastOp>(builder.getI32Type(), pair);
    });
    NVVM::StMatrixOp::create(
        builder, own.getAddress(0, column), words, NVVM::MMALayout::row,
        builder.getAttr<NVVM::LdStMatrixShapeAttr>(kMatrixSide, kMatrixSide),
        NVVM::LdStMatrixEltType::B16);
  }
  NVVM::FenceProxyOp::create(
      builder, NVVM::ProxyKind::async_shared,
      builder.getAttr<NVVM::SharedSpaceAttr>(NVVM::SharedSpace::shared_cta));
  device.synchronizeWarp();
  Values operands = {map, getSharedAddress(builder, tile.getAddress(0, 0))};
  for (Integer coordinate : coordinates)
    operands.push_back(device.toWord(coordinate));
  // It is always the same lane, whose groups the waits then count.
  inOneLane(device, [&] {
    emitPtx(builder,
            "cp.async.bulk.tensor.3d.global.shared::cta.bulk_group [$0, {$2, "
            "$3, $4}], [$1];",
            operands);
  });
  NVVM::CpAsyncBulkCommitGroupOp::create(builder);
}

void Staging::finishByTma(ArrayRef<WarpTile> sums, const Matrix &result,
                          Integer row, Integer column) const {
  KernelBuilder &builder = device.builder;
  int64_t columns = buffers->getColumns();
  int64_t across = sums.front().getColumns() / columns;
  int64_t count = std::ssize(sums) * across;
  for (int64_t number : llvm::seq(count)) {
    const WarpTile &tile = sums[number / across];
    int64_t first = number % across * columns;
    WarpTile part = compute(tile, first, result, row, column);
    // After an odd number of parts, the next tile starts in the same buffer.
    bool alternates = number || count % kBuffers == 0;
    NVVM::CpAsyncBulkWaitGroupOp::create(builder, alternates ? 1 : 0,
                                         /*read=*/builder.getUnitAttr());
    store(part, number % kBuffers,
          {column + first, row + tile.getFirstRow(),
           getMatrixNumber(device, result)});
  }
}

void Staging::finish(ArrayRef<WarpTile> sums, const Matrix &result, Integer row,
                     Integer column, Epilogue::Complete complete) const {
  if (buffers)
    return finishByTma(sums, result, row, column);
  KernelBuilder &builder = device.builder;
  int64_t columns = getPartColumns(sums.front().getColumns());
  int64_t across = sums.front().getColumns() / columns;
  int64_t own = columns / WarpTile::kQuadThreads;
  SmallVector<Values> parts;
  for (const WarpTile &tile : sums)
    for (int64_t number : llvm::seq(across))
      parts.push_back(llvm::to_vector(llvm::concat<const Value>(
          tile[0].slice(number * own, own), tile[1].slice(number * own, own))));
  Integer top = row + sums.front().getFirstRow();
  Value room = builder.advance(memory, builder.getI8Type(), warp * kWarpBytes);
  Epilogue epilogue(device, room, builder.getF32Type(), kTileUnit, columns,
                    complete);
  builder.loop(0, std::ssize(parts), 1, [&](Integer number) {
    for (int64_t index : llvm::seq(std::ssize(parts)))
      builder.when(builder.equal(number, index),
                   [&] { epilogue.store(parts[index]); });
    device.synchronizeWarp();
    Integer firstRow = top + number / across * kGroupRows;
    epilogue.finish(result, firstRow, column + number % across * columns);
    device.synchronizeWarp();
  });
}

void Staging::awaitStores() const {
  if (buffers)
    NVVM::CpAsyncBulkWaitGroupOp::create(device.builder, 0,
                                         /*read=*/device.builder.getUnitAttr());
}

} // namespace halfulp::nvvm::hopper
