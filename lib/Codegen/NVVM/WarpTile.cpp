// The fragments are those of "Matrix Fragments for mma.m16n8k16 with floating
// point type" in the PTX manual. Each register of a factor is one 8×8 matrix,
// of which a quad holds a row (of A) or a column (of B), two terms a thread.

#include "WarpTile.h"

#include "Tree.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm {

/// The side of the matrices that `ldmatrix` loads, and a `mma.sync`'s columns.
static constexpr int64_t kHalf = kTileUnit / 2;

static Type getStructOfFour(Type member) {
  return LLVM::LLVMStructType::getLiteral(member.getContext(),
                                          {member, member, member, member});
}

static Values getMembers(KernelBuilder &builder, Value structure) {
  Values members;
  for (int64_t index : llvm::seq<int64_t>(4))
    members.push_back(LLVM::ExtractValueOp::create(builder, structure, index));
  return members;
}

/// Two elements as the register that `nvvm.mma.sync` expects for them.
static Value toRegister(KernelBuilder &builder, Value pair, Type element) {
  Type type = element.isF16() ? codegen::getLanesType(element, WarpTile::kPair)
                              : builder.getI32Type();
  return builder.createOrFold<LLVM::BitcastOp>(type, pair);
}

/// Loads the 16×16 at `row` and `term` of `tile`, whose columns are terms, as
/// four 8×8 matrices. A's registers step through the rows first. For two B's
/// side by side, they step through the terms first.
static Values loadMatrices(Device &device, const SharedTile &tile, int64_t row,
                           int64_t term, bool termsFirst) {
  KernelBuilder &builder = device.builder;
  // Each eight threads give the addresses of one matrix's lines.
  Integer matrix = device.lane / kHalf, line = device.lane % kHalf;
  Integer down = matrix % 2 * kHalf, across = matrix / 2 * kHalf;
  if (termsFirst)
    std::swap(down, across);
  Integer &lines = tile.isColumnMajor() ? across : down;
  lines = lines + line;
  Value loaded = NVVM::LdMatrixOp::create(
      builder, getStructOfFour(builder.getI32Type()),
      tile.from(down, across).getAddress(row, term), /*num=*/4,
      tile.isColumnMajor() ? NVVM::MMALayout::col : NVVM::MMALayout::row,
      builder.getAttr<NVVM::LdStMatrixShapeAttr>(kHalf, kHalf),
      NVVM::LdStMatrixEltType::B16);
  return llvm::map_to_vector(getMembers(builder, loaded), [&](Value pair) {
    return toRegister(builder, pair, tile.getElementType());
  });
}

WarpTile::WarpTile(Device &device, Type element, int64_t rows, int64_t columns,
                   Integer firstRow, Integer firstColumn)
    : values(rows * columns / kWarpSize, device.builder.constant(element, 0)),
      device(device), rows(rows), columns(columns), firstRow(firstRow),
      firstColumn(firstColumn),
      threadRow(firstRow + device.lane / kQuadThreads),
      threadColumn(firstColumn + device.lane % kQuadThreads * kPair) {}

MutableArrayRef<Value> WarpTile::operator[](int64_t ownRow) {
  return MutableArrayRef(values).slice(ownRow * getOwnColumns(),
                                       getOwnColumns());
}

ArrayRef<Value> WarpTile::operator[](int64_t ownRow) const {
  return ArrayRef(values).slice(ownRow * getOwnColumns(), getOwnColumns());
}

Value WarpTile::combineRow(int64_t ownRow, ordered::Combiner combiner) const {
  return combineLanes(device, combiner, Values((*this)[ownRow]), kQuadThreads,
                      kPair);
}

bool WarpTile::usesTensorCores(Type lhs, Type rhs) const {
  return lhs == rhs && (lhs.isBF16() || lhs.isF16()) &&
         values.front().getType().isF32();
}

/// Adds the 16 terms from `term` on. `lhs` has the registers of each 16 rows.
void WarpTile::addMatrixProducts(ArrayRef<Values> lhs, const SharedTile &rhs,
                                 int64_t term) {
  KernelBuilder &builder = device.builder;
  auto type =
      rhs.getElementType().isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
  auto multiply = [&](ValueRange a, ValueRange b, MutableArrayRef<Value> upper,
                      MutableArrayRef<Value> lower) {
    Values sums = getMembers(
        builder, NVVM::MmaOp::create(
                     builder, getStructOfFour(builder.getF32Type()), a, b,
                     ValueRange{upper[0], upper[1], lower[0], lower[1]},
                     {kTileUnit, kHalf, kTileUnit}, std::nullopt, std::nullopt,
                     std::array{type, type},
                     std::array{NVVM::MMALayout::row, NVVM::MMALayout::col}));
    std::tie(upper[0], upper[1], lower[0], lower[1]) =
        std::tie(sums[0], sums[1], sums[2], sums[3]);
  };

  SharedTile own = rhs.from(0, firstColumn).transpose();
  for (int64_t column = 0; column < columns; column += kTileUnit) {
    Values b = loadMatrices(device, own, column, term,
                            /*termsFirst=*/true);
    for (int64_t half : {0, 1}) {
      int64_t ownColumn = (column / kHalf + half) * kPair;
      for (auto [unit, a] : llvm::enumerate(lhs))
        multiply(a, ArrayRef(b).slice(2 * half, 2),
                 (*this)[2 * unit].slice(ownColumn, kPair),
                 (*this)[2 * unit + 1].slice(ownColumn, kPair));
    }
  }
}

/// Adds one term. `lhs` has an element for each of this thread's rows.
void WarpTile::addOuterProduct(ValueRange lhs, const SharedTile &rhs,
                               Integer term) {
  KernelBuilder &builder = device.builder;
  auto widen = [&, wide = values.front().getType()](Value factor) {
    return builder.convert(factor, wide);
  };
  Values left = llvm::map_to_vector(lhs, widen);
  SharedTile own = rhs.from(term, threadColumn);
  for (int64_t ownColumn : llvm::seq(getOwnColumns())) {
    Value right = widen(own.load(0, getColumnOffset(ownColumn)));
    for (int64_t ownRow : llvm::seq(getOwnRows())) {
      Value &sum = (*this)[ownRow][ownColumn];
      sum = math::FmaOp::create(builder, left[ownRow], right, sum);
    }
  }
}

void WarpTile::addProduct(const SharedTile &lhs, const SharedTile &rhs) {
  if (!usesTensorCores(lhs.getElementType(), rhs.getElementType()))
    return device.loop(0, lhs.getColumns(), 1, &values, [&](Integer term) {
      SharedTile own = lhs.from(threadRow, term);
      Values column;
      for (int64_t ownRow : llvm::seq(getOwnRows()))
        column.push_back(own.load(getRowOffset(ownRow), 0));
      addOuterProduct(column, rhs, term);
    });

  SharedTile own = lhs.from(firstRow, 0);
  for (int64_t term = 0; term < lhs.getColumns(); term += kTileUnit) {
    SmallVector<Values> registers;
    for (int64_t row = 0; row < rows; row += kTileUnit)
      registers.push_back(loadMatrices(device, own, row, term,
                                       /*termsFirst=*/false));
    addMatrixProducts(registers, rhs, term);
  }
}

void WarpTile::addProduct(const WarpTile &lhs, const SharedTile &rhs) {
  Type element = lhs.values.front().getType();
  if (usesTensorCores(element, rhs.getElementType())) {
    // A pair of accumulators lies just where A wants a register.
    for (int64_t term = 0; term < lhs.columns; term += kTileUnit) {
      SmallVector<Values> registers(rows / kTileUnit);
      for (int64_t half : {0, 1})
        for (int64_t ownRow : llvm::seq(getOwnRows())) {
          Value pair = device.pack(
              lhs[ownRow].slice((term / kHalf + half) * kPair, kPair));
          registers[ownRow / 2].push_back(
              toRegister(device.builder, pair, element));
        }
      addMatrixProducts(registers, rhs, term);
    }
    return;
  }

  // Each thread of a quad in turn hands the others its pair of terms.
  Integer quadStart = device.lane / kQuadThreads * kQuadThreads;
  for (int64_t term = 0; term < lhs.columns; term += kHalf)
    device.loop(0, kQuadThreads, 1, &values, [&](Integer owner) {
      for (int64_t offset : llvm::seq(kPair)) {
        Values column;
        for (int64_t ownRow : llvm::seq(getOwnRows()))
          column.push_back(device.fetch(
              lhs[ownRow][term / kHalf * kPair + offset], quadStart + owner));
        addOuterProduct(column, rhs, owner * kPair + (term + offset));
      }
    });
}

void WarpTile::finish(const Matrix &result, Integer row, Integer column,
                      int64_t blockRows, int64_t blockColumns) const {
  // By way of shared memory, stores are coalesced, and the fused ops are
  // emitted once instead of once for each register.
  device.releaseShared();
  SharedTile tile(device, values.front().getType(), blockRows, blockColumns);
  SharedTile own = tile.from(threadRow, threadColumn);
  for (int64_t ownRow : llvm::seq(getOwnRows()))
    for (int64_t ownColumn = 0; ownColumn < getOwnColumns();
         ownColumn += kPair) {
      Value pair = device.pack((*this)[ownRow].slice(ownColumn, kPair));
      own.store(pair, getRowOffset(ownRow), getColumnOffset(ownColumn));
    }
  device.synchronize();
  tile.finish(result, row, column);
}

} // namespace halfulp::nvvm
