#include "Block.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm::attention {

/// The heads of this many blocks fit in the L2 cache together, and the blocks
/// fill a GPU about twice.
static constexpr int64_t kGroupBlocks = 512;

static Integer countHeads(const KernelScope &scope, const Problem &problem) {
  return product(
      ArrayRef<Integer>(scope.getSizes(problem.query)).take_front(kQueries));
}

static Integer countTiles(const KernelScope &scope, const Problem &problem,
                          const Tiling &tiling) {
  Value owned = tiling.ownsQueries ? problem.query : problem.key;
  return divideUp(scope.getSizes(owned)[kQueries], tiling.getOwnedRows());
}

Launched withScratch(const Site &site, const Problem &problem,
                     function_ref<Launched(Scratch)> emit) {
  if (!problem.hidesScores())
    return emit({});
  const KernelScope &scope = site.host.scope;
  Integer columns = max(scope.getSizes(problem.query).back(),
                        scope.getSizes(problem.value).back());
  // A byte for each slice of each head, however narrow the slices are.
  Integers bytes = {countHeads(scope, problem) * (columns / kTileUnit + 1)};
  if (problem.bias)
    bytes.push_back(MaskSummary::countBytes(scope, problem.bias));
  return site.withScratch(bytes, [&](ValueRange buffers) {
    if (!problem.bias)
      return emit({buffers[0], {}});
    return site.inSequence(
        {[&] { return MaskSummary::write(site, problem.bias, buffers[1]); },
         [&] { return emit({buffers[0], buffers[1]}); }});
  });
}

Block::Block(const Site &site, StringRef name, const Problem &problem,
             const Tiling &tiling, Scratch scratch,
             function_ref<Integer(KernelScope &)> getSlices)
    : problem(problem), tiling(tiling), device(site, name, tiling.getThreads()),
      sizes(device.scope.getSizes(problem.query)), site(site) {
  KernelBuilder &builder = device.builder;
  sizes[kKeys] = device.scope.getSizes(problem.key)[kQueries];
  std::tie(owned, others) = tiling.orient(sizes[kQueries], sizes[kKeys]);
  Integers point = device.spreadBlocks([&](KernelScope &scope) -> Integers {
    return {countHeads(scope, problem) * countTiles(scope, problem, tiling),
            getSlices(scope)};
  });
  slice = point[1];
  place(point[0]);
  if (problem.bias)
    summary.emplace(device, problem.bias, scratch.summary, head);
  if (!problem.hidesScores())
    return;

  Integer number = head[kBatch] * sizes[kHeads] + head[kHeads];
  flag = builder.advance(device.pass(scratch.flags), builder.getI8Type(),
                         number * getSlices(device.scope) + slice);
  repairs = device.pass(site.host.scope.getBuilder().get(0));
  maySkip = builder.both(builder.negate(isWitness),
                         builder.equal({builder, repairs}, 0));
}

void Block::place(Integer block) {
  // Under a causal mask, the last queries and the first keys have the most to
  // do. In each group of heads they go first, so that the launch ends evenly.
  Integer heads = countHeads(device.scope, problem);
  Integer tiles = countTiles(device.scope, problem, tiling);
  Integer group = problem.hidesScores() ? divideUp(kGroupBlocks, tiles) : 1;
  Integer firstHead = block / (group * tiles) * group;
  Integer inGroup = block - firstHead * tiles;
  Integer members = group.isSameAs(1) ? 1 : min(heads - firstHead, group);
  Integer rank = inGroup / members, number = firstHead + inGroup % members;

  head = {number / sizes[kHeads], number % sizes[kHeads]};
  firstOwned =
      (tiling.ownsQueries ? tiles - 1 - rank : rank) * tiling.getOwnedRows();
  firstWarpRow = firstOwned + device.warp * tiling.warpRows;
  isWitness = device.builder.equal(rank, 0);
}

WarpTile Block::createTile(int64_t columns) {
  return {device, problem.wide, tiling.warpRows, columns,
          device.warp * tiling.warpRows};
}

void Block::checkFinite(ArrayRef<WarpTile> sums) {
  if (!flag)
    return;
  KernelBuilder &builder = device.builder;
  // Any one row tells, even one beyond the edge.
  Value infinity = builder.constant(problem.wide, INFINITY), isFinite;
  for (const WarpTile &tile : sums)
    for (Value sum : tile[0])
      isFinite = builder.both(
          isFinite,
          arith::CmpFOp::create(builder, arith::CmpFPredicate::OLT,
                                math::AbsFOp::create(builder, sum), infinity));
  Value isRaised = device.any(builder.negate(isFinite));
  builder.store(isRaised, flag, 0,
                builder.both(isWitness, builder.equal(device.thread, 0)));
}

Launched Block::launch(function_ref<void()> body) {
  KernelBuilder &builder = device.builder;
  Value isNeeded;
  if (flag) {
    Value isFirst = builder.equal({builder, repairs}, 0);
    Value mayBeWrong = builder.negate(builder.either(isFirst, isWitness));
    isNeeded = device.any(builder.either(
        isFirst, builder.load(builder.getI1Type(), flag, 0, 1, mayBeWrong)));
  }
  builder.when(isNeeded, body);
  device.keepLoopsRolled();
  Launched status = device.launch();
  if (!flag)
    return status;

  KernelBuilder &host = site.host.scope.getBuilder();
  auto repair = [&] {
    // A head's only block is its witness.
    return site.choose(
        host.less(1, countTiles(site.host.scope, problem, tiling)),
        [&] { return device.launchAgain(repairs, host.get(1)); },
        [&] { return status; });
  };
  return site.inSequence({[&] { return status; }, repair});
}

} // namespace halfulp::nvvm::attention
