#include "TileLoader.h"

#include "halfulp/Codegen/Common/Digits.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

#include <numeric>

using namespace mlir;

namespace halfulp::nvvm {

static constexpr auto kGlobalSpace =
    static_cast<unsigned>(NVVM::NVVMMemorySpace::Global);

TileLoader::TileLoader(Device &device, const SharedTile &shared,
                       const Matrix &matrix, bool isVast)
    : device(device), builder(device.builder), matrix(matrix),
      tile(shared.isColumnMajor() ? shared.transpose() : shared),
      isTransposed(shared.isColumnMajor()),
      hasDigits(codegen::hasDigits(matrix.tensor)) {
  // The threads cover one slab before the next, so they write consecutive
  // bytes.
  int64_t slab = tile.getSlabLength(), chunks = slab / tile.getChunkLength();
  int64_t lines = std::gcd(tile.getRows(), device.threads / chunks);
  across = {isTransposed ? matrix.columns : matrix.rows, tile.getRows(),
            device.thread / chunks % lines, lines};
  along = {isTransposed ? matrix.rows : matrix.columns, tile.getColumns(),
           device.thread / (chunks * lines) * slab +
               device.thread % chunks * tile.getChunkLength(),
           device.threads / (chunks * lines) * slab};

  source = getAddress(0, 0);
  if (hasDigits) {
    unsigned rows = matrix.batch.size(), columns = rows + 1;
    if (!isVast) {
      across.offsets.emplace(device, matrix.tensor,
                             isTransposed ? columns : rows);
      along.offsets.emplace(device, matrix.tensor,
                            isTransposed ? rows : columns);
    }
    return;
  }
  if (!across.size.isSameAs(1))
    pitch = getBytesBetween(builder, source, getAddress(1, 0));
  source = builder.advance(source, builder.getI8Type(), across.own * pitch);
  source = builder.advance(source, tile.getElementType(), along.own);
}

Value TileLoader::getAddress(Integer line, Integer place) const {
  Position position =
      isTransposed ? matrix.locate(place, line) : matrix.locate(line, place);
  return LLVM::AddrSpaceCastOp::create(
      builder, builder.getType<LLVM::LLVMPointerType>(kGlobalSpace),
      Elements(device.scope, 1).getAddress(matrix.tensor, position));
}

/// The address of one of this thread's chunks. A loop moves the tile one way,
/// so LLVM takes the offsets of the other out of it.
Value TileLoader::locateByDigits(Integer firstLine, int64_t line,
                                 Integer firstAlong, int64_t offset) const {
  if (!across.offsets || !along.offsets)
    return getAddress(firstLine + across.own + line,
                      firstAlong + along.own + offset);
  Value toLine = across.offsets->at(device, firstLine, across.own, line);
  Value inLine = along.offsets->at(device, firstAlong, along.own, offset);
  Value chunks =
      arith::ExtUIOp::create(builder, builder.getI64Type(),
                             arith::AddIOp::create(builder, toLine, inLine));
  return builder.advance(source, builder.getI8Type(),
                         Integer(builder, chunks) * kVectorBytes);
}

/// How much of the tile at `first` is within the matrix, counted from this
/// thread's first chunk, as an i32. Null if all of it is.
Value TileLoader::countLeft(const Axis &axis, Integer first) const {
  if (isWholeTile(first, axis.extent, axis.size))
    return {};
  return arith::TruncIOp::create(
      builder, builder.getI32Type(),
      builder.get(min(axis.size - first, axis.extent) - axis.own));
}

/// The bytes to read of the chunk at `offset`, where the line has `left`.
Value TileLoader::countBytes(Value left, int64_t offset) const {
  Value all = getWord(builder, kVectorBytes), none = getWord(builder, 0);
  if (!left)
    return all;
  if (along.size.isMultipleOf(tile.getChunkLength()))
    return builder.select(arith::CmpIOp::create(builder,
                                                arith::CmpIPredicate::sgt, left,
                                                getWord(builder, offset)),
                          all, none);
  Value bytes = arith::MulIOp::create(
      builder, arith::SubIOp::create(builder, left, getWord(builder, offset)),
      getWord(builder, getByteWidth(tile.getElementType())));
  return arith::MinSIOp::create(
      builder, arith::MaxSIOp::create(builder, bytes, none), all);
}

void TileLoader::copy(Integer stage, Integer firstRow, Integer firstColumn,
                      Value isWanted) const {
  Type element = tile.getElementType(), byte = builder.getI8Type();
  Integer firstLine = isTransposed ? firstColumn : firstRow;
  Integer firstAlong = isTransposed ? firstRow : firstColumn;
  Value linesLeft = countLeft(across, firstLine);
  Value lengthLeft = countLeft(along, firstAlong);
  Value first = hasDigits
                    ? Value()
                    : builder.advance(source, byte,
                                      firstLine * pitch +
                                          firstAlong * getByteWidth(element));
  SharedTile own = tile.inStage(stage).from(across.own, along.own);

  auto copyChunk = [&](int64_t line, int64_t offset, Value bytes) {
    if (linesLeft)
      bytes = builder.select(
          arith::CmpIOp::create(builder, arith::CmpIPredicate::sgt, linesLeft,
                                getWord(builder, line)),
          bytes, getWord(builder, 0));
    Value from =
        hasDigits ? locateByDigits(firstLine, line, firstAlong, offset)
                  : builder.advance(builder.advance(first, byte, line * pitch),
                                    element, offset);
    // A chunk is read once by this multiprocessor, so it passes by its L1.
    NVVM::CpAsyncOp::create(builder, own.getAddress(line, offset), from,
                            kVectorBytes, NVVM::LoadCacheModifierKind::CG,
                            linesLeft || lengthLeft || isWanted ? bytes
                                                                : Value());
  };
  for (int64_t offset = 0; offset < along.extent; offset += along.step) {
    Value bytes = builder.select(isWanted, countBytes(lengthLeft, offset),
                                 getWord(builder, 0));
    // A small tile has no chunk for some threads.
    Value hasChunk = offset + along.step > along.extent
                         ? builder.less(along.own, along.extent - offset)
                         : Value();
    builder.when(hasChunk, [&] {
      for (int64_t line = 0; line < across.extent; line += across.step)
        copyChunk(line, offset, bytes);
    });
  }
}

void commitCopies(Device &device) {
  NVVM::CpAsyncCommitGroupOp::create(device.builder);
}

void awaitCopies(Device &device, int64_t groups) {
  NVVM::CpAsyncWaitGroupOp::create(device.builder, groups);
}

} // namespace halfulp::nvvm
