#include "MainLoop.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

/// The blocks go down a band of this many tiles before they move across.
static constexpr int64_t kBandTiles = 8;

enum Stage : unsigned { kPresent, kPrevious };

Corner::Corner(const KernelScope &scope, ordered::ContractOp op,
               const Tiling &tiling, ArrayRef<Integer> block)
    : batch(block.drop_back(2)) {
  Integers grid = tiling.getGrid(scope, op);
  Integer down = grid.end()[-2], across = grid.back();
  Integer top = block.end()[-2] / kBandTiles * kBandTiles;
  Integer inBand = block.end()[-2] % kBandTiles * across + block.back();
  Integer height =
      down.isMultipleOf(kBandTiles) ? kBandTiles : min(down - top, kBandTiles);
  row = (top + inBand % height) * tiling.rows;
  column = inBand / height * tiling.columns;
}

static WarpTile createZeros(Device &device, Type sum, const Tiling &tiling) {
  int64_t rows = tiling.rows / tiling.warpsDown;
  int64_t columns = tiling.columns / tiling.warpsAcross;
  return {device,
          sum,
          rows,
          columns,
          device.warp / tiling.warpsAcross * rows,
          device.warp % tiling.warpsAcross * columns};
}

MainLoop::MainLoop(Device &device, ordered::ContractOp op, const Tiling &tiling,
                   const Corner &corner, Integer begin, Integer end)
    : device(device), builder(device.builder), tiling(tiling), corner(corner),
      begin(begin), end(end),
      lhs(SharedTile::forOperand(device, op.getLhs(), tiling.rows, tiling.terms,
                                 tiling.stages)),
      rhs(SharedTile::forOperand(device, op.getRhs(), tiling.terms,
                                 tiling.columns, tiling.stages)),
      lhsLoader(device, lhs, {device.scope, op.getLhs(), corner.batch},
                tiling.isVast),
      rhsLoader(device, rhs, {device.scope, op.getRhs(), corner.batch},
                tiling.isVast),
      zeros(createZeros(device, op.getType().getElementType(), tiling)),
      stages({arith::ConstantIntOp::create(builder, 0, 32),
              arith::ConstantIntOp::create(builder, tiling.stages - 1, 32)}) {
  for (int64_t stage : llvm::seq(tiling.stages - 1))
    copy(stage, begin + stage * tiling.terms);
  if (tiling.usesTensorCores) {
    awaitStage();
    loadFragments(0);
  }
}

/// Past the end this copies zeros, which spares the loop a branch.
void MainLoop::copy(Integer stage, Integer term) {
  Value isWanted = builder.less(term, end);
  lhsLoader.copy(stage, corner.row, term, isWanted);
  rhsLoader.copy(stage, term, corner.column, isWanted);
  commitCopies(device);
}

/// In the step at `term`, starts to fill the stage that the warps have left.
void MainLoop::refill(Integer term) {
  copy(getStage(kPrevious), term + (tiling.stages - 1) * tiling.terms);
}

/// Waits for the oldest of the stages that are being filled.
void MainLoop::awaitStage() {
  awaitCopies(device, tiling.stages - 2);
  device.synchronize();
}

Integer MainLoop::getStage(unsigned which) {
  return device.toInteger(stages[which]);
}

void MainLoop::advance() {
  auto getWord = [&](int64_t constant) -> Value {
    return arith::ConstantIntOp::create(builder, constant, 32);
  };
  Value next = arith::AddIOp::create(builder, stages[kPresent], getWord(1));
  Value wraps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                      getWord(tiling.stages));
  stages = {builder.select(wraps, getWord(0), next), stages[kPresent]};
}

void MainLoop::loadFragments(int64_t term) {
  Integer stage = getStage(kPresent);
  lhsFragments = zeros.loadLhs(lhs.inStage(stage), term);
  rhsFragments = zeros.loadRhs(rhs.inStage(stage), term);
}

void MainLoop::stepOnTensorCores(WarpTile &chain, Integer term) {
  for (int64_t next = kTileUnit; next <= tiling.terms; next += kTileUnit) {
    WarpTile::Fragments left = lhsFragments, right = rhsFragments;
    // The stage's last terms are in registers, and hide the barrier.
    if (next == tiling.terms) {
      awaitStage();
      advance();
    }
    loadFragments(next % tiling.terms);
    if (next == kTileUnit)
      refill(term);
    chain.addProduct(left, right, lhs.getElementType());
  }
}

void MainLoop::stepWithFmas(WarpTile &chain, Integer term) {
  awaitStage();
  refill(term);
  Integer stage = getStage(kPresent);
  chain.addProduct(lhs.inStage(stage), rhs.inStage(stage));
  advance();
}

WarpTile MainLoop::addChain(Integer first, Integer last) {
  WarpTile chain = zeros;
  device.loop(first, last, tiling.terms,
              {&chain.values, &stages, &lhsFragments, &rhsFragments},
              [&](Integer term) {
                if (tiling.usesTensorCores)
                  stepOnTensorCores(chain, term);
                else
                  stepWithFmas(chain, term);
              });
  return chain;
}

WarpTile MainLoop::run(std::optional<int64_t> segment) {
  WarpTile total = segment ? zeros : addChain(begin, end);
  if (segment)
    device.loop(
        begin, end, *segment,
        {&total.values, &stages, &lhsFragments, &rhsFragments},
        [&](Integer first) {
          WarpTile chain = addChain(first, first + min(end - first, *segment));
          for (auto [sum, part] : llvm::zip_equal(total.values, chain.values))
            sum = arith::AddFOp::create(builder, sum, part);
        });
  device.keepLoopsRolled();
  awaitCopies(device, 0);
  return total;
}

} // namespace halfulp::nvvm::contract
