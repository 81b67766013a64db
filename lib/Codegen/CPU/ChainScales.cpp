#include "ChainScales.h"

#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

static Range getChains(Range terms) {
  return {terms.first / kChainTerms, divideUp(terms.size, kChainTerms)};
}

ChainScales::ChainScales(ValueRange tensors, const RegisterTile &tile,
                         int64_t terms, Integer rows, Integer columns,
                         Scratch &scratch)
    : left(tensors[0]), right(tensors[1]), type(getElementTypeOrSelf(left)),
      width(tile.width),
      paddedChains(roundUp(getChains({0, terms}).size, width)),
      paddedColumns(columns),
      leftOffset(scratch.reserve(type, rows * paddedChains)),
      rightOffset(scratch.reserve(type, paddedChains * columns)),
      stagingOffset(scratch.reserve(
          type, Packer::getStagingSize(max(rows, paddedChains), width))) {}

Matrix ChainScales::getLeft(const Task &task) const {
  return {type, task.getScratch(leftOffset), paddedChains};
}

Matrix ChainScales::getRight(const Task &task) const {
  return {type, task.getScratch(rightOffset), paddedColumns};
}

void ChainScales::pack(const Task &task, const Block &block,
                       const Matrix &matrix) const {
  Packer(task.scope, width, task.getScratch(stagingOffset)).pack(block, matrix);
}

void ChainScales::packLeft(const Task &task, const Position &batch, Range rows,
                           Range terms) const {
  pack(task, {left, batch, rows, getChains(terms)}, getLeft(task));
}

void ChainScales::packRight(const Task &task, const Position &batch,
                            Range terms, Range columns) const {
  pack(task, {right, batch, getChains(terms), columns}, getRight(task));
}

Value ChainScales::multiply(const Task &task, Integer chain, Integer row,
                            Integer column) const {
  KernelBuilder &builder = task.builder;
  Value a = builder.splat(getLeft(task).load(builder, row, chain, 1), width);
  return arith::MulFOp::create(
      builder, a, getRight(task).load(builder, chain, column, width));
}

} // namespace halfulp::cpu
