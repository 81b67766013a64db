#include "MainLoop.h"

#include "ChainScales.h"
#include "WidenFp8.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

enum Stage : unsigned { kPresent, kPrevious };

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

static SharedTile createTile(Device &device, const Tiling &tiling, Value tensor,
                             bool isRhs) {
  const Tiling::Factor &factor = isRhs ? tiling.rhs : tiling.lhs;
  int64_t rows = isRhs ? tiling.terms : tiling.rows;
  int64_t columns = isRhs ? tiling.columns : tiling.terms;
  if (factor.isDecoded)
    return {device, factor.element, rows, columns, isRhs, tiling.stages};
  return SharedTile::forOperand(device, tensor, rows, columns, tiling.stages);
}

MainLoop::MainLoop(Device &device, Contraction op, const Tiling &tiling,
                   const Assignment &work)
    : device(device), builder(device.builder), op(op), tiling(tiling),
      work(work), lhs{createTile(device, tiling, op.getLhs(), /*isRhs=*/false)},
      rhs{createTile(device, tiling, op.getRhs(), /*isRhs=*/true)},
      zeros(createZeros(device, getElementTypeOrSelf(work.result.tensor),
                        tiling)),
      stages({getWord(builder, 0), getWord(builder, tiling.stages - 1)}) {
  if (tiling.lhs.isDecoded)
    lhs.decoder.emplace(device, lhs.tile, work.lhs, /*isRhs=*/false, work.row,
                        work.begin, work.end);
  else
    lhs.copier.emplace(device, lhs.tile, work.lhs, tiling.isVast);
  if (tiling.rhs.isDecoded)
    rhs.decoder.emplace(device, rhs.tile, work.rhs, /*isRhs=*/true, work.column,
                        work.begin, work.end);
  else
    rhs.copier.emplace(device, rhs.tile, work.rhs, tiling.isVast);

  for (int64_t stage : llvm::seq(tiling.stages - 1)) {
    Integer term = work.begin + stage * tiling.terms;
    copy(stage, term);
    for (Side *side : {&lhs, &rhs})
      if (side->decoder)
        side->decoder->fill(stage, term);
  }
  if (tiling.loadsAhead) {
    awaitStage();
    ahead = loadFragments(0);
  }
}

/// Past the end this copies zeros, which spares the loop a branch.
void MainLoop::copy(Integer stage, Integer term) {
  if (!tiling.hasCopies())
    return;
  Value isWanted = builder.less(term, work.end);
  if (lhs.copier)
    lhs.copier->copy(stage, work.row, term, isWanted);
  if (rhs.copier)
    rhs.copier->copy(stage, term, work.column, isWanted);
  commitCopies(device);
}

/// Before each of the `units` of the step at `term`, does a part of filling the
/// stage that the warps have left.
void MainLoop::refill(Integer term, int64_t unit, int64_t units) {
  Integer stage = getStage(kPrevious);
  term = term + (tiling.stages - 1) * tiling.terms;
  if (unit == 0)
    copy(stage, term);
  // Decoding overlaps the products of fragments that were loaded before its
  // stores. Where those are loaded ahead, the last unit is after the barrier.
  int64_t last = units - 1;
  if (lhs.decoder && unit == (tiling.loadsAhead ? 0 : last))
    lhs.decoder->fill(stage, term);
  if (rhs.decoder && unit == (tiling.loadsAhead ? last / 2 : last))
    rhs.decoder->fill(stage, term);
}

/// Waits for the oldest of the stages that are being filled.
void MainLoop::awaitStage() {
  if (tiling.hasCopies())
    awaitCopies(device, tiling.stages - 2);
  device.synchronize();
}

Integer MainLoop::getStage(unsigned which) {
  return device.toInteger(stages[which]);
}

void MainLoop::advance() {
  Value next =
      arith::AddIOp::create(builder, stages[kPresent], getWord(builder, 1));
  Value wraps = arith::CmpIOp::create(builder, arith::CmpIPredicate::eq, next,
                                      getWord(builder, tiling.stages));
  stages = {builder.select(wraps, getWord(builder, 0), next), stages[kPresent]};
}

MainLoop::Fragments MainLoop::loadFragments(int64_t unit) {
  Integer stage = getStage(kPresent);
  int64_t term = unit * getUnitTerms(tiling.lhs.element);
  return {zeros.loadLhs(lhs.tile.inStage(stage), term),
          zeros.loadRhs(rhs.tile.inStage(stage), term)};
}

void MainLoop::stepOnTensorCores(WarpTile &chain, Integer term) {
  int64_t units = tiling.terms / getUnitTerms(tiling.lhs.element);
  if (!tiling.loadsAhead)
    awaitStage();
  for (int64_t unit : llvm::seq(units)) {
    // The stage's last terms are in registers, and hide the barrier.
    if (tiling.loadsAhead && unit == units - 1) {
      awaitStage();
      advance();
    }
    Fragments present =
        tiling.loadsAhead
            ? std::exchange(ahead, loadFragments((unit + 1) % units))
            : loadFragments(unit);
    refill(term, unit, units);
    chain.addProduct(present.lhs, present.rhs, tiling.lhs.element,
                     tiling.rhs.element);
  }
  if (!tiling.loadsAhead)
    advance();
}

void MainLoop::stepWithFmas(WarpTile &chain, Integer term) {
  awaitStage();
  refill(term, 0, 1);
  Integer stage = getStage(kPresent);
  chain.addProduct(lhs.tile.inStage(stage), rhs.tile.inStage(stage));
  advance();
}

/// A loop that carries `sums`, and all that one step leaves for the next.
void MainLoop::loop(Integer first, Integer last, int64_t step, WarpTile &sums,
                    function_ref<void(Integer)> body) {
  SmallVector<Values *> state = {&sums.values, &stages, &ahead.lhs, &ahead.rhs};
  for (Side *side : {&lhs, &rhs})
    if (side->decoder)
      state.push_back(&side->decoder->loaded);
  device.loop(first, last, step, state, body);
}

WarpTile MainLoop::sumChain(Integer first, Integer last) {
  WarpTile chain = zeros;
  auto step = [&](Integer term) {
    if (tiling.usesTensorCores)
      stepOnTensorCores(chain, term);
    else
      stepWithFmas(chain, term);
  };
  // A chain of one step needs no loop, and so no registers set to zero.
  if (op.getChained() && tiling.terms == kChainTerms)
    step(first);
  else
    loop(first, last, tiling.terms, chain, step);
  return chain;
}

WarpTile MainLoop::sumSegment(Integer first, Integer last) {
  if (!op.getChained())
    return sumChain(first, last);
  WarpTile sums = zeros;
  loop(first, last, kChainTerms, sums, [&](Integer term) {
    std::optional<ChainScales> scales;
    if (!op.getChainScales().empty())
      scales.emplace(device, op.getChainScales(), work, zeros, term);
    WarpTile chain = sumChain(term, term + min(last - term, kChainTerms));
    if (scales)
      scales->promote(chain, sums);
    else
      sums.add(chain);
  });
  return sums;
}

WarpTile MainLoop::run(std::optional<int64_t> segment) {
  WarpTile total = segment ? zeros : sumSegment(work.begin, work.end);
  if (segment)
    loop(work.begin, work.end, *segment, total, [&](Integer first) {
      total.add(sumSegment(first, first + min(work.end - first, *segment)));
    });
  device.keepLoopsRolled();
  if (tiling.hasCopies())
    awaitCopies(device, 0);
  if (tiling.decodes())
    widenFp8InPairs(device);
  return total;
}

} // namespace halfulp::nvvm::contract
