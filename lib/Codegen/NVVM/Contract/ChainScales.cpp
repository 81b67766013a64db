#include "ChainScales.h"

#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

ChainScales::ChainScales(Device &device, ValueRange scales,
                         const Assignment &work, const WarpTile &tile,
                         Integer term)
    : device(device) {
  Elements elements(device.scope, 1);
  Integer chain = term / kChainTerms;
  // A lane past an edge loads the last scale again.
  Integer row = work.row + tile.getFirstRow() + device.lane;
  for (int64_t offset = 0; offset < tile.getRows(); offset += kWarpSize)
    ofRows.push_back(elements.read(
        scales[0],
        work.lhs.locate(min(row + offset, work.lhs.rows - 1), chain)));
  Integer column = work.column + tile.getFirstColumn() + device.lane;
  for (int64_t offset = 0; offset < tile.getColumns(); offset += kWarpSize)
    ofColumns.push_back(elements.read(
        scales[1],
        work.rhs.locate(chain, min(column + offset, work.rhs.columns - 1))));
}

Value ChainScales::fetch(const Values &scales, Integer own,
                         int64_t offset) const {
  return device.fetch(scales[offset / kWarpSize], own + offset % kWarpSize);
}

void ChainScales::promote(const WarpTile &chain, WarpTile &sums) const {
  Integer pair = device.lane % WarpTile::kQuadThreads * WarpTile::kPair;
  Values rights;
  for (int64_t column : llvm::seq(chain.getOwnColumns()))
    rights.push_back(fetch(ofColumns, pair, WarpTile::getColumnOffset(column)));
  promote(chain, rights, sums);
}

void ChainScales::promoteByBlock(const WarpTile &chain, WarpTile &sums) const {
  KernelBuilder &builder = device.builder;
  Value first = fetch(ofColumns, 0, 0);
  Value differs = builder.constant(builder.getBoolAttr(false));
  // Zeros of both signs count as one, which changes no sum: none is −0.
  for (Value scale : ofColumns)
    differs = builder.either(
        differs, arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE,
                                       scale, first));
  device.branch(
      device.any(differs), &sums.values, [&] { promote(chain, sums); },
      [&] { promote(chain, Values(chain.getOwnColumns(), first), sums); });
}

void ChainScales::promote(const WarpTile &chain, const Values &rights,
                          WarpTile &sums) const {
  KernelBuilder &builder = device.builder;
  Integer quad = device.lane / WarpTile::kQuadThreads;
  for (int64_t row : llvm::seq(chain.getOwnRows())) {
    Value left = fetch(ofRows, quad, WarpTile::getRowOffset(row));
    for (auto [sum, part, right] :
         llvm::zip_equal(sums[row], chain[row], rights)) {
      Value scale = arith::MulFOp::create(builder, left, right);
      sum = math::FmaOp::create(builder, part,
                                builder.convert(scale, sum.getType()), sum);
    }
  }
}

} // namespace halfulp::nvvm::contract
