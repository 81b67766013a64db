// A group is a contraction whose matrices end where the group does. So the
// loaders fill in zeros beyond it, and the epilogue stores nothing there.

#include "Grouped.h"

#include "../WarpGroups.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

static bool groupsRows(ordered::GroupedContractOp op) {
  return op.getGrouping() == ordered::Grouping::Rows;
}

void fitGridToGroups(KernelScope &scope, ordered::GroupedContractOp op,
                     int64_t tileRows, Integers &grid) {
  if (groupsRows(op))
    grid.front() = codegen::Groups(scope, op).boundTiles(tileRows);
  for (Integer &size : grid)
    size = max(size, 1);
}

/// Narrows `work`, whose row counts the tiles of all groups, and gives its
/// group.
static Integer enterRows(const WarpGroups &groups, int64_t tileRows,
                         Assignment &work) {
  codegen::GroupTile tile = groups.findTile(work.row / tileRows, tileRows);
  work.row = tile.first;
  work.lhs.rows = work.result.rows = tile.first + tile.size;
  work.rhs.batch = {tile.group.index};
  return tile.group.index;
}

static Integer enterTerms(const WarpGroups &groups, Assignment &work) {
  codegen::Group group = groups.get(work.result.batch.front().getBase());
  work.begin = group.first;
  work.lhs.columns = work.rhs.rows = work.end = group.first + group.size;
  return group.index;
}

void checkGroups(Device &device, ordered::GroupedContractOp op,
                 ArrayRef<Integer> block) {
  Integer number = device.thread;
  for (Integer coordinate : block)
    number = number | coordinate;
  device.builder.when(device.builder.equal(number, 0),
                      [&] { WarpGroups(device, op).check(); });
}

GroupWork::GroupWork(Device &device, ordered::GroupedContractOp op, Tiles tiles,
                     ArrayRef<Integer> point)
    : work(device.scope, op, tiles, point), device(device), op(op) {
  KernelBuilder &builder = device.builder;
  WarpGroups groups(device, op);
  group = groupsRows(op) ? enterRows(groups, tiles.rows, work)
                         : enterTerms(groups, work);
  exists = builder.less(group, groups.getCount());
  exists = builder.both(exists, builder.less(work.row, work.result.rows));
  exists = builder.both(exists, builder.less(work.column, work.result.columns));
}

Value GroupWork::operator()(Value sums, Coordinate columns) const {
  KernelBuilder &builder = device.builder;
  ordered::GroupedContractOp grouped = op;
  Elements elements(device.scope, columns.getWidth());
  auto read = [&](Value tensor, ArrayRef<Coordinate> position) {
    return builder.convert(elements.read(tensor, position),
                           grouped.getType().getElementType());
  };
  if (Value scale = grouped.getGroupScale())
    sums = arith::MulFOp::create(builder, sums, read(scale, {group}));
  if (Value bias = grouped.getBias())
    sums = arith::AddFOp::create(builder, sums, read(bias, {group, columns}));
  return sums;
}

} // namespace halfulp::nvvm::contract
