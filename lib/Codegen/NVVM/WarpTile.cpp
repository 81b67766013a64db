// The fragments are those of "Matrix Fragments for mma.m16n8k16 with floating
// point type" in the PTX manual. Each register of a factor is one 8×8 matrix,
// of which a quad holds a row (of A) or a column (of B), two terms a thread.
// Those of m16n8k32 have the same bytes in the same places, which are then four
// terms of FP8.

#include "WarpTile.h"

#include "Tree.h"
#include "halfulp/Codegen/Common/Factors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm {

using codegen::isFp8;

/// The columns of one `mma.sync`, and so of a matrix of `ldmatrix`.
static constexpr int64_t kHalf = kTileUnit / 2;
static_assert(kHalf == kMatrixSide);

/// Two elements as the register that `nvvm.mma.sync` expects for them.
static Value toRegister(KernelBuilder &builder, Value pair, Type element) {
  Type type = element.isF16() ? codegen::getLanesType(element, WarpTile::kPair)
                              : builder.getI32Type();
  return builder.createOrFold<LLVM::BitcastOp>(type, pair);
}

/// Loads the first `rows` of `tile`, whose columns are terms, for one unit of
/// those, as 8×8 matrices. In each 16 rows, A's registers step through the rows
/// first. For two B's side by side, they step through the terms first.
static Values loadFragments(Device &device, const SharedTile &tile,
                            int64_t rows, bool termsFirst) {
  KernelBuilder &builder = device.builder;
  // Each eight threads give the addresses of one matrix's lines.
  Integer matrix = device.lane / kHalf, line = device.lane % kHalf;
  int64_t chunk = tile.getChunkLength();
  Integer down = matrix % 2 * (termsFirst ? chunk : kHalf);
  Integer across = matrix / 2 * (termsFirst ? kHalf : chunk);
  if (termsFirst)
    std::swap(down, across);
  Integer &lines = tile.isColumnMajor() ? across : down;
  lines = lines + line;
  SharedTile own = tile.from(down, across);

  Values registers;
  for (int64_t row = 0; row < rows; row += kTileUnit)
    for (Value pair :
         loadMatrices(builder, own.getAddress(row, 0), tile.isColumnMajor()))
      registers.push_back(toRegister(builder, pair, tile.getElementType()));
  return registers;
}

/// Loads `terms` columns from `term` on, in each of `rows` of `tile`. Each
/// `run` of those rows is consecutive. Gives the elements term by term.
static SmallVector<Values, 4> loadVectors(Device &device,
                                          const SharedTile &tile,
                                          ArrayRef<int64_t> rows, int64_t run,
                                          int64_t term, int64_t terms) {
  bool isDown = tile.isColumnMajor();
  int64_t width = isDown ? run : terms;
  SmallVector<Values, 4> loaded(terms, Values(rows.size()));
  for (int64_t offset = 0; offset < terms; offset += isDown ? 1 : width)
    for (size_t own = 0; own < rows.size(); own += isDown ? width : 1) {
      Value lanes = tile.load(rows[own], term + offset, width);
      for (auto [lane, element] : llvm::enumerate(device.unpack(lanes)))
        (isDown ? loaded[offset][own + lane] : loaded[offset + lane][own]) =
            element;
    }
  return loaded;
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

bool WarpTile::usesTensorCores(Type lhs, Type rhs, Type sum) {
  bool areHalves = lhs == rhs && (lhs.isBF16() || lhs.isF16());
  return (areHalves || (isFp8(lhs) && isFp8(rhs))) && sum.isF32();
}

WarpTile::Fragments WarpTile::loadLhs(const SharedTile &lhs,
                                      Integer term) const {
  return loadFragments(device, lhs.from(firstRow, term), rows,
                       /*termsFirst=*/false);
}

WarpTile::Fragments WarpTile::loadRhs(const SharedTile &rhs,
                                      Integer term) const {
  return loadFragments(device, rhs.from(term, firstColumn).transpose(), columns,
                       /*termsFirst=*/true);
}

/// A pair of accumulators lies just where A wants a register.
WarpTile::Fragments WarpTile::asLhs(int64_t term) const {
  Fragments registers;
  for (int64_t ownRow = 0; ownRow < getOwnRows(); ownRow += 2)
    for (int64_t half : {0, 1})
      for (int64_t lower : {0, 1}) {
        Value pair = device.pack((*this)[ownRow + lower].slice(
            (term / kHalf + half) * kPair, kPair));
        registers.push_back(toRegister(device.builder, pair, getElementType()));
      }
  return registers;
}

/// One `mma.sync`, which gives a structure of four sums.
static Value emitMma(KernelBuilder &builder, ValueRange a, ValueRange b,
                     ValueRange sums, Type lhs, Type rhs) {
  Type result = LLVM::LLVMStructType::getLiteral(
      builder.getContext(), llvm::to_vector(sums.getTypes()));
  if (!isFp8(lhs)) {
    auto type = lhs.isF16() ? NVVM::MMATypes::f16 : NVVM::MMATypes::bf16;
    return NVVM::MmaOp::create(
        builder, result, a, b, sums, {kTileUnit, kHalf, kTileUnit},
        std::nullopt, std::nullopt, std::array{type, type},
        std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  }
  // Upstream's op refuses FP8.
  return callIntrinsic(builder,
                       "llvm.nvvm.mma.m16n8k32.row.col.f32." + getPtxName(lhs) +
                           "." + getPtxName(rhs) + ".f32",
                       result,
                       llvm::to_vector(llvm::concat<Value>(a, b, sums)));
}

void WarpTile::addProduct(ArrayRef<Value> lhs, ArrayRef<Value> rhs,
                          Type element, Type rhsElement) {
  KernelBuilder &builder = device.builder;
  auto multiply = [&](ValueRange a, ValueRange b, MutableArrayRef<Value> upper,
                      MutableArrayRef<Value> lower) {
    Values sums = getMembers(
        builder,
        emitMma(builder, a, b, {upper[0], upper[1], lower[0], lower[1]},
                element, rhsElement ? rhsElement : element));
    std::tie(upper[0], upper[1], lower[0], lower[1]) =
        std::tie(sums[0], sums[1], sums[2], sums[3]);
  };
  int64_t units = rows / kTileUnit;
  for (int64_t across : llvm::seq(columns / kHalf))
    for (int64_t step : llvm::seq(units)) {
      // Going back and forth, each instruction shares a factor with the last.
      int64_t unit = across % 2 ? units - 1 - step : step;
      multiply(lhs.slice(4 * unit, 4), rhs.slice(2 * across, 2),
               (*this)[2 * unit].slice(across * kPair, kPair),
               (*this)[2 * unit + 1].slice(across * kPair, kPair));
    }
}

WarpTile::Factors WarpTile::loadRows(const SharedTile &own, int64_t term,
                                     int64_t terms) const {
  return loadVectors(device, own,
                     llvm::map_to_vector(llvm::seq(getOwnRows()), getRowOffset),
                     /*run=*/1, term, terms);
}

WarpTile::Factors WarpTile::loadColumns(const SharedTile &own, int64_t term,
                                        int64_t terms) const {
  return loadVectors(
      device, own.transpose(),
      llvm::map_to_vector(llvm::seq(getOwnColumns()), getColumnOffset), kPair,
      term, terms);
}

/// Adds one term, given an element for each own row and each own column.
void WarpTile::addOuterProduct(ValueRange lhs, ValueRange rhs) {
  KernelBuilder &builder = device.builder;
  auto widen = [&, wide = getElementType()](Value factor) {
    return builder.convert(factor, wide);
  };
  Values right = llvm::map_to_vector(rhs, widen);
  for (auto [ownRow, left] : llvm::enumerate(llvm::map_to_vector(lhs, widen)))
    for (auto [sum, factor] : llvm::zip_equal((*this)[ownRow], right))
      sum = math::FmaOp::create(builder, left, factor, sum);
}

void WarpTile::addProduct(const SharedTile &lhs, const SharedTile &rhs) {
  Type element = lhs.getElementType();
  if (usesTensorCores(element, rhs.getElementType(), getElementType())) {
    for (int64_t term = 0; term < lhs.getColumns();
         term += getUnitTerms(element)) {
      Fragments left = loadLhs(lhs, term);
      addProduct(left, loadRhs(rhs, term), element, rhs.getElementType());
    }
    return;
  }

  int64_t terms = std::min(lhs.getChunkLength(), rhs.getChunkLength());
  terms =
      std::min<int64_t>(terms, kVectorBytes / getByteWidth(getElementType()));
  // The swizzle repeats after eight lines, so addresses change little.
  device.loop(0, lhs.getColumns(), kBankChunks, &values, [&](Integer first) {
    SharedTile ownLhs = lhs.from(threadRow, first);
    SharedTile ownRhs = rhs.from(first, threadColumn);
    for (int64_t term = 0; term < kBankChunks; term += terms) {
      Factors lefts = loadRows(ownLhs, term, terms);
      Factors rights = loadColumns(ownRhs, term, terms);
      for (auto [left, right] : llvm::zip_equal(lefts, rights))
        addOuterProduct(left, right);
    }
  });
}

void WarpTile::addProduct(const WarpTile &lhs, const SharedTile &rhs) {
  Type element = lhs.getElementType();
  if (usesTensorCores(element, rhs.getElementType(), getElementType())) {
    for (int64_t term = 0; term < lhs.columns; term += kTileUnit) {
      Fragments left = lhs.asLhs(term);
      addProduct(left, loadRhs(rhs, term), element);
    }
    return;
  }

  // Each thread of a quad in turn hands the others its pair of terms.
  Integer quadStart = device.lane / kQuadThreads * kQuadThreads;
  for (int64_t term = 0; term < lhs.columns; term += kHalf)
    device.loop(0, kQuadThreads, 1, &values, [&](Integer owner) {
      Factors rights =
          loadColumns(rhs.from(owner * kPair, threadColumn), term, kPair);
      for (auto [offset, right] : llvm::enumerate(rights)) {
        Values left;
        for (int64_t ownRow : llvm::seq(getOwnRows()))
          left.push_back(device.fetch(
              lhs[ownRow][term / kHalf * kPair + offset], quadStart + owner));
        addOuterProduct(left, right);
      }
    });
}

void WarpTile::add(const WarpTile &part) {
  for (auto [sum, term] : llvm::zip_equal(values, part.values))
    sum = arith::AddFOp::create(device.builder, sum, term);
}

} // namespace halfulp::nvvm
