#include "Pipeline.h"

#include "../Contract/ChainScales.h"
#include "Products.h"
#include "Roles.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::hopper {

using contract::Assignment;
using Ragged = FactorMap::Ragged;

/// Zeros must follow a group's terms. What follows its rows reaches no output.
static Ragged ifTermsAreGrouped(Contraction op, Ragged side) {
  auto grouped = dyn_cast<ordered::GroupedContractOp>(*op);
  return grouped && grouped.getGrouping() == ordered::Grouping::Terms
             ? side
             : Ragged::None;
}

static void add(const Pipeline::Sums &parts, Pipeline::Sums &sums) {
  for (auto [part, tile] : llvm::zip_equal(parts, sums))
    tile.add(part);
}

Pipeline::Pipeline(Device &device, Contraction op, const Plan &plan,
                   std::optional<int64_t> segment)
    : device(device), builder(device.builder), op(op), plan(plan),
      segment(segment),
      lhs(device, op.getLhs(), plan.rows, plan.terms, plan.stages,
          ifTermsAreGrouped(op, Ragged::Columns)),
      rhs(device, op.getRhs(), plan.terms, plan.columns, plan.stages,
          ifTermsAreGrouped(op, Ragged::Rows), plan.ranks),
      ring(device, plan.stages,
           (plan.takesTurns ? 1 : Plan::kGroups) * kGroupWarps, plan.ranks) {}

void Pipeline::fill(const Assignment &work, Integer rank) {
  FactorMap::Origin left = lhs.locate(work.lhs), right = rhs.locate(work.rhs);
  device.loop(
      work.begin, work.end, plan.terms, &ring.cursor, [&](Integer term) {
        ring.awaitEmpty();
        inOneLane(device, [&] {
          Value barrier =
              ring.announce(lhs.tile.getBytes() + rhs.tile.getBytes());
          lhs.copy(ring.getStage(), left, work.row, term, barrier);
          rhs.copy(ring.getStage(), right, term, work.column, barrier, rank);
        });
        // No lane may fall a whole lap behind, where the parity is the same
        // again.
        device.synchronizeWarp();
        ring.advance();
      });
}

void Pipeline::skip(const Assignment &work) {
  ring.skip(divideUp(work.end - work.begin, plan.terms));
}

/// A loop that carries `sums`, `more` and the ring's cursor.
void Pipeline::loop(Integer first, Integer last, int64_t step, Sums &sums,
                    Values &more, function_ref<void(Integer)> body) {
  SmallVector<Values *> state = {&ring.cursor, &more};
  for (WarpTile &tile : sums)
    state.push_back(&tile.values);
  device.loop(first, last, step, state, body);
}

void Pipeline::startStep(Sums &sums, bool continues) {
  ring.awaitFull();
  Products products(device);
  SharedTile left = lhs.tile.inStage(ring.getStage()).from(groupRow, 0);
  for (auto [number, tile] : llvm::enumerate(sums))
    products.add(tile, left.from(number * kGroupRows, 0),
                 rhs.tile.inStage(ring.getStage()), continues);
  products.start();
}

void Pipeline::await(Sums &sums) {
  awaitProducts(device, 0, llvm::to_vector(llvm::make_pointer_range(sums)));
}

/// One step stays in flight while the next starts, so the tensor cores never
/// wait.
Pipeline::Sums Pipeline::sumChain(Integer first, Integer last,
                                  function_ref<void()> whenStarted) {
  Sums sums = zeros;
  // The stage of the step before, or −1.
  Values before = {device.toWord(-1)};
  auto releaseBefore = [&] {
    ring.release(device.toInteger(before[0]),
                 arith::CmpIOp::create(builder, arith::CmpIPredicate::sge,
                                       before[0], device.toWord(0)));
  };
  Integer steps = divideUp(last - first, plan.terms);
  loop(0, steps, 1, sums, before, [&](Integer) {
    startStep(sums, /*continues=*/true);
    awaitProducts(device, 1);
    releaseBefore();
    before[0] = ring.cursor[0];
    ring.advance();
  });
  whenStarted();
  await(sums);
  releaseBefore();
  return sums;
}

/// Each step is a chain. While this group adds it, the other multiplies.
Pipeline::Sums Pipeline::addUpChains(const Assignment &work, Integer first,
                                     Integer last) {
  Sums sums = zeros;
  Values nothing;
  loop(first, last, plan.terms, sums, nothing, [&](Integer term) {
    std::optional<contract::ChainScales> scales;
    if (!op.getChainScales().empty())
      scales.emplace(device, op.getChainScales(), work, zeros.front(), term);
    Sums chain = zeros;
    startStep(chain, /*continues=*/false);
    await(chain);
    ring.release(ring.getStage());
    ring.advance();
    if (scales)
      scales->promoteByBlock(chain.front(), sums.front());
    else
      add(chain, sums);
  });
  return sums;
}

Pipeline::Sums Pipeline::multiply(const Assignment &work, Integer warp,
                                  function_ref<void()> whenStarted) {
  groupRow = plan.takesTurns ? 0 : warp / kGroupWarps * plan.getGroupRows();
  for (int64_t row = 0; row < plan.getGroupRows(); row += kGroupRows)
    zeros.emplace_back(device, builder.getF32Type(), kTileUnit, plan.columns,
                       groupRow + row + warp % kGroupWarps * kTileUnit);
  auto sumSegment = [&](Integer first, Integer last,
                        function_ref<void()> then) {
    return op.getChained() ? addUpChains(work, first, last)
                           : sumChain(first, last, then);
  };
  if (!segment)
    return sumSegment(work.begin, work.end, whenStarted);
  Sums total = zeros;
  Values nothing;
  loop(work.begin, work.end, *segment, total, nothing, [&](Integer first) {
    add(sumSegment(first, first + min(work.end - first, *segment), [] {}),
        total);
  });
  whenStarted();
  return total;
}

} // namespace halfulp::nvvm::hopper
