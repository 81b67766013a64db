#include "Head.h"

#include "halfulp/Support/Target.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm {

/// Four panels of such rows fit in shared memory, and two slices of 16-bit
/// factors' sums fit in the registers.
static constexpr int64_t kMaxSliceBytes = 256;

/// Most heads are no larger.
static constexpr int64_t kUnknownSlice = 64;

int64_t chooseSlice(const KernelScope &scope, Value tensor) {
  int64_t size =
      scope.getSizes(tensor).back().getConstant().value_or(kUnknownSlice);
  int64_t bytes = codegen::getByteWidth(getElementTypeOrSelf(tensor));
  return std::clamp<int64_t>(llvm::alignTo(size, kTileUnit), kTileUnit,
                             kMaxSliceBytes / bytes);
}

bool isOneSlice(const KernelScope &scope, Value tensor) {
  return divideUp(scope.getSizes(tensor).back(), chooseSlice(scope, tensor))
      .isSameAs(1);
}

Panel::Panel(Device &device, Value tensor, ArrayRef<Integer> head, int64_t rows,
             int64_t slice)
    : device(device), matrix(device.scope, tensor, head),
      tile(SharedTile::forOperand(device, tensor, rows, slice)) {}

bool Panel::isResident() const {
  std::optional<int64_t> columns = matrix.columns.getConstant();
  return columns && *columns <= tile.getColumns();
}

void Panel::moveTo(Integer row) {
  firstRow = row;
  if (isResident())
    tile.fill(matrix, firstRow, 0);
}

const SharedTile &Panel::getSlice(Integer firstColumn) {
  if (!isResident()) {
    device.synchronize();
    tile.fill(matrix, firstRow, firstColumn);
    device.synchronize();
  }
  return tile;
}

WarpTile Panel::multiplyTransposed(Panel &other, Type sum) {
  WarpTile product(device, sum, kTileUnit, other.tile.getRows(),
                   device.warp * kTileUnit);
  device.loop(0, matrix.columns, tile.getColumns(), &product.values,
              [&](Integer term) {
                const SharedTile &lhs = getSlice(term);
                product.addProduct(lhs, other.getSlice(term).transpose());
              });
  return product;
}

/// Whether tiles of scores may reach beyond `size`.
static bool isRagged(Integer size) {
  return !size.isMultipleOf(std::max(kOwnedRows, kAttentionKeyBlock));
}

/// Reading the last element in place of those beyond it needs no branch.
static Integer clamp(Integer index, Integer size) {
  return isRagged(size) ? min(index, size - 1) : index;
}

Value Scores::read(Value tensor, Integer query, Integer key) {
  Position position = head;
  position.append({clamp(query, queries), clamp(key, keys)});
  return Elements(device.scope, 1).read(tensor, position);
}

Value Scores::readStatistic(Value tensor, Integer query) {
  Position position = head;
  position.push_back(clamp(query, queries));
  return Elements(device.scope, 1).read(tensor, position);
}

Scores::Score Scores::get(Value product, Integer query, Integer key) {
  Score score = {applyScale(product), {}};
  auto require = [&](Value condition) {
    score.isVisible = builder.both(score.isVisible, condition);
  };
  if (isRagged(queries))
    require(builder.less(query, queries));
  if (isRagged(keys))
    require(builder.less(key, keys));
  if (isCausal)
    require(builder.less(key, query + 1));
  if (bias) {
    Value term = read(bias, query, key);
    score.value = arith::AddFOp::create(builder, score.value, term);
    require(arith::CmpFOp::create(builder, arith::CmpFPredicate::UNE, term,
                                  builder.constant(wide, -INFINITY)));
  }
  return score;
}

Value Scores::applyScale(Value value) {
  return arith::MulFOp::create(builder, value, builder.constant(wide, scale));
}

Value Scores::applyKeep(Value value, Integer query, Integer key) {
  return keep ? arith::MulFOp::create(builder, value, read(keep, query, key))
              : value;
}

Value Scores::round(Value value) { return builder.convert(value, narrow); }

Value Scores::exponentiate(Value value, Value base) {
  return math::ExpOp::create(builder,
                             arith::SubFOp::create(builder, value, base));
}

Value Scores::addZero(Value value) {
  return arith::AddFOp::create(builder, value, builder.constant(wide, 0));
}

Integer Scores::getVisibleKeys(Integer firstQuery) const {
  return isCausal ? min(keys, firstQuery + kOwnedRows) : keys;
}

} // namespace halfulp::nvvm
