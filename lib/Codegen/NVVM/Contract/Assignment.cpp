#include "Assignment.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

/// The blocks go down a band of this many tiles before they move across.
static constexpr int64_t kBandTiles = 8;

static Matrix getMatrix(const KernelScope &scope, Value tensor,
                        ArrayRef<Integer> block) {
  Integers batch(block.drop_back(2));
  batch.resize(cast<RankedTensorType>(tensor.getType()).getRank() - 2);
  return {scope, tensor, batch};
}

Assignment::Assignment(KernelScope &scope, Contraction op, Tiles tiles,
                       ArrayRef<Integer> block)
    : lhs(getMatrix(scope, op.getLhs(), block)),
      rhs(getMatrix(scope, op.getRhs(), block)),
      result(getMatrix(scope, op->getResult(0), block)), end(lhs.columns) {
  Integers grid = tiles.getGrid(scope, op);
  Integer down = grid.end()[-2], across = grid.back();
  Integer top = block.end()[-2] / kBandTiles * kBandTiles;
  Integer inBand = block.end()[-2] % kBandTiles * across + block.back();
  Integer height =
      down.isMultipleOf(kBandTiles) ? kBandTiles : min(down - top, kBandTiles);
  row = (top + inBand % height) * tiles.rows;
  column = inBand / height * tiles.columns;
}

} // namespace halfulp::nvvm::contract
