#include "FactorMap.h"

#include "Ptx.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

// A ragged side has this size in the map, and a matrix is shifted so that it
// ends there. One more dimension moves it to its true end, and another takes
// back the shift, by a stride that makes the address wrap round 2^64. Triton
// does the same, though never to the first dimension.
static constexpr int64_t kRaggedSize = int64_t{1} << 30;

static SharedTile allocate(Device &device, Value factor, int64_t rows,
                           int64_t columns, int64_t stages) {
  device.alignShared(kSwizzlePeriod);
  return SharedTile::forOperand(device, factor, rows, columns, stages);
}

/// The tensor in memory of which `factor` is a view.
static Value findSource(Value factor) {
  while (factor.getDefiningOp() && factor.getDefiningOp()->getNumOperands())
    factor = factor.getDefiningOp()->getOperand(0);
  return factor;
}

bool FactorMap::canMap(Value factor) {
  return isa<BlockArgument>(findSource(factor));
}

FactorMap::FactorMap(Device &device, Value factor, int64_t rows,
                     int64_t columns, int64_t stages, Ragged ragged,
                     int64_t ranks)
    : tile(allocate(device, factor, rows, columns, stages)), device(device),
      factor(factor), ragged(ragged), ranks(ranks) {
  KernelScope &scope = device.getHostScope();
  KernelBuilder &host = scope.getBuilder();
  int64_t bytes = getByteWidth(tile.getElementType());
  Integers sizes = scope.getSizes(factor);
  size_t across = sizes.size() - (tile.isColumnMajor() ? 1 : 2);
  Integer lines = sizes[across],
          length = sizes.end()[tile.isColumnMajor() ? -2 : -1];

  Position position(sizes.size(), Integer(0));
  Value data = Elements(scope, 1).getAddress(factor, position);
  Integer pitch = kVectorBytes;
  if (!lines.isSameAs(1)) {
    position[across] = Integer(1);
    Integer distance = getBytesBetween(
        host, data, Elements(scope, 1).getAddress(factor, position));
    // A single line may have any stride.
    pitch = {host, host.select(host.less(1, lines), host.get(distance),
                               host.get(pitch))};
  }

  SmallVector<codegen::Services::MapDimension> dimensions = {
      {length, bytes, tile.getSlabLength()},
      {lines, pitch, tile.getLines() / ranks}};
  if (sizes.size() > 2) {
    Value source = findSource(factor);
    data = scope.getBuffer(source);
    Integer room = (product(scope.getSizes(source)) - length) * bytes -
                   (lines - 1) * pitch;
    dimensions.push_back(
        {(room + kVectorBytes) / kVectorBytes * min(product(sizes), 1),
         kVectorBytes, 1});
  }
  if (ragged != Ragged::None) {
    auto &side = dimensions[isRaggedAlongLines() ? 0 : 1];
    Integer stride = side.strideBytes * getEndStep();
    int64_t steps = kRaggedSize / getEndStep();
    // The map reaches as far as the factor does. Too long a side gets so many
    // ends that the runtime refuses it.
    Integer size = std::exchange(side.size, kRaggedSize);
    Integer ends = size / getEndStep() + min(size, 1) +
                   size / (kRaggedSize + 1) * (2 * kRaggedSize);
    int64_t wrap = (int64_t{1} << 62) / steps * 4;
    dimensions.append({{ends, stride, 1}, {steps + 1, wrap - stride, 1}});
  }
  map = device.passTensorMap(data, bytes, dimensions);
}

FactorMap::Origin FactorMap::locate(const Matrix &matrix) const {
  Origin origin;
  if (!matrix.batch.empty()) {
    Value corner =
        Elements(device.scope, 1)
            .getAddress(factor, matrix.locate(Integer(0), Integer(0)));
    Value start = device.scope.getBuffer(findSource(factor));
    origin.outer.push_back(getBytesBetween(device.builder, start, corner) /
                           kVectorBytes);
  }
  if (ragged != Ragged::None) {
    bool isDown = ragged == Ragged::Rows;
    // Only bad group sizes end within a chunk.
    Integer end = (isDown ? matrix.rows : matrix.columns) / getEndStep();
    (isDown ? origin.row : origin.column) = kRaggedSize - end * getEndStep();
    origin.outer.append({end, kRaggedSize / getEndStep()});
  }
  return origin;
}

void FactorMap::copy(Integer stage, const Origin &origin, Integer row,
                     Integer column, Value barrier, Integer rank) const {
  KernelBuilder &builder = device.builder;
  Integer line = origin.row + row, along = origin.column + column;
  if (tile.isColumnMajor())
    std::swap(line, along);
  Integer own = ranks > 1 ? rank * (tile.getLines() / ranks) : 0;
  SharedTile part = (tile.isColumnMajor() ? tile.transpose() : tile)
                        .inStage(stage)
                        .from(own, 0);
  int64_t count = 2 + std::ssize(origin.outer);
  std::string text = "cp.async.bulk.tensor." + std::to_string(count) +
                     "d.shared::cluster.global.mbarrier::complete_tx::bytes" +
                     (ranks > 1 ? ".multicast::cluster" : "") + " [$0], [$1, " +
                     listOperands(3, count) + "], [$2]" +
                     (ranks > 1 ? ", $" + std::to_string(3 + count) : "") + ";";
  for (int64_t slab = 0; slab < tile.getLineLength();
       slab += tile.getSlabLength()) {
    Values operands = {getSharedAddress(builder, part.getAddress(0, slab)), map,
                       barrier, device.toWord(along + slab),
                       device.toWord(line + own)};
    for (Integer coordinate : origin.outer)
      operands.push_back(device.toWord(coordinate));
    if (ranks > 1)
      operands.push_back(
          builder.constant(builder.getI16IntegerAttr((1 << ranks) - 1)));
    emitPtx(builder, text, operands);
  }
}

} // namespace halfulp::nvvm::hopper
