#include "Epilogue.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

#include <numeric>

using namespace mlir;

namespace halfulp::nvvm {

int64_t chooseOutputWidth(const KernelScope &scope, Value result) {
  int64_t bytes = kVectorBytes / kMaxOutputWidth;
  for (const Kernel::Output &output : scope.getKernel().getOutputs())
    if (output.space == cast<OpResult>(result).getResultNumber())
      bytes = std::max<int64_t>(
          bytes, getByteWidth(getElementTypeOrSelf(output.value)));
  Value followed = codegen::getFollowed(result);
  return chooseWidth(followed == result ? scope.getSizes(result).back()
                                        : scope.getColumns(followed),
                     kVectorBytes / bytes);
}

Launched chooseByOutputAlignment(const Site &site, Value result,
                                 function_ref<Launched(const Site &)> emit) {
  Values tensors = {codegen::getFollowed(result)};
  for (const Kernel::Output &output : site.host.scope.getKernel().getOutputs())
    tensors.push_back(output.destination);
  return site.chooseByAlignment(tensors, kMaxOutputWidth, emit);
}

int64_t countFusedOps(const Kernel &kernel) {
  int64_t ops = 0;
  for (auto generic : kernel.getFunction().getOps<linalg::GenericOp>())
    for (Operation &op : generic.getBody()->without_terminator())
      ops += isa<math::MathDialect>(op.getDialect()) ? kLongEpilogue : 1;
  return ops;
}

int64_t Epilogue::getPitch(Type sum, int64_t columns) {
  return llvm::alignTo(columns, kBankChunks * kVectorBytes / getByteWidth(sum));
}

Epilogue::Epilogue(Device &device, Value memory, Type sum, int64_t rows,
                   int64_t columns, Complete complete)
    : device(device), builder(device.builder), memory(memory), sum(sum),
      rows(rows), columns(columns), chunk(kVectorBytes / getByteWidth(sum)),
      pitch(getPitch(sum, columns)), complete(complete) {}

/// Where `column` lies within `row`. Chunks are permuted so that none meet in a
/// bank: not the pairs that four quads write, nor consecutive chunks, nor every
/// other chunk of one or two rows, which vectors of eight read.
Integer Epilogue::swizzle(Integer row, Integer column) const {
  Integer phase =
      (row % 2 * 5) ^ (row & 2) ^ (column / (kBankChunks * chunk) % 2);
  return column ^ (phase * chunk);
}

void Epilogue::store(ArrayRef<Value> sums) const {
  constexpr int64_t kPair = WarpTile::kPair;
  Integer quad = device.lane / WarpTile::kQuadThreads;
  Integer own = swizzle(quad, device.lane % WarpTile::kQuadThreads * kPair);
  int64_t ownColumns = columns / WarpTile::kQuadThreads;
  for (int64_t index = 0; index < std::ssize(sums); index += kPair) {
    // As in `SharedTile`, the constant part flips a few bits and adds the rest.
    Integer column = swizzle(0, WarpTile::getColumnOffset(index % ownColumns));
    Integer flips = column % (kBankChunks * chunk);
    Value address = builder.advance(memory, sum, quad * pitch + (own ^ flips));
    builder.store(device.pack(sums.slice(index, kPair)), address,
                  WarpTile::getRowOffset(index / ownColumns) * pitch + column -
                      flips);
  }
}

/// `row` is swizzled as `likeRow` is.
Value Epilogue::load(Integer row, Integer likeRow, Integer column,
                     int64_t width) const {
  Values sums;
  for (int64_t lane = 0; lane < width; lane += chunk)
    sums.append(device.unpack(
        builder.load(sum, memory, row * pitch + swizzle(likeRow, column + lane),
                     std::min(width, chunk))));
  // No sum is −0 (N10), though a chain that underflows may end so.
  return arith::AddFOp::create(builder, device.pack(sums),
                               builder.constant(sum, 0, width));
}

void Epilogue::finish(const Matrix &result, Integer firstRow,
                      Integer firstColumn) const {
  int64_t width = chooseOutputWidth(device.scope, result.tensor);
  int64_t across = std::gcd(columns / width, kWarpSize);
  int64_t down = kWarpSize / across;
  Integer top = device.lane / across;
  // A thread stays in its columns, so that it reads a bias once.
  builder.loop(0, columns, across * width, [&](Integer left) {
    Integer column = left + device.lane % across * width;
    Integer resultColumn = firstColumn + column;
    auto finishVector = [&](Integer row) {
      // The swizzle repeats after four rows, so it may leave the loop.
      Value sums = load(row, down % 4 ? row : top, column, width);
      auto lanes = Coordinate::consecutive(resultColumn, width);
      Elements(device.scope, width)
          .finish(result.tensor, complete ? complete(sums, lanes) : sums,
                  result.locate(firstRow + row, lanes));
    };
    builder.when(builder.less(resultColumn, result.columns), [&] {
      builder.loop(top, min(result.rows - firstRow, rows), down, finishVector);
    });
  });
}

void finishTile(Device &device, const WarpTile &tile, const Matrix &result,
                Integer row, Integer column, Epilogue::Complete complete) {
  Type sum = tile.getElementType();
  int64_t pitch = Epilogue::getPitch(sum, tile.getColumns());
  int64_t perRow = device.threads / kWarpSize * pitch;
  // The parts are as large as fit the memory that the block had anyway.
  int64_t partRows = tile.getRows();
  while (partRows % (2 * kTileUnit) == 0 &&
         partRows * perRow * getByteWidth(sum) > device.getSharedBytes())
    partRows /= 2;
  device.releaseShared();
  Value all = device.allocateShared(sum, partRows * perRow);
  Value own =
      device.builder.advance(all, sum, device.warp * (partRows * pitch));
  Epilogue epilogue(device, own, sum, partRows, tile.getColumns(), complete);

  Integer top = row + tile.getFirstRow(), left = column + tile.getFirstColumn();
  Values sums = tile.values;
  int64_t count = partRows * tile.getColumns() / kWarpSize;
  device.loop(0, tile.getRows(), partRows, &sums, [&](Integer partRow) {
    epilogue.store(ArrayRef(sums).take_front(count));
    device.synchronizeWarp();
    epilogue.finish(result, top + partRow, left);
    device.synchronizeWarp();
    // The next part moves up, so that one body serves all.
    std::copy(sums.begin() + count, sums.end(), sums.begin());
  });
}

} // namespace halfulp::nvvm
