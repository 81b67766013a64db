#include "SharedTile.h"

#include <numeric>

using namespace mlir;

namespace halfulp::nvvm {

SharedTile SharedTile::forOperand(Device &device, Value tensor, int64_t rows,
                                  int64_t columns, int64_t stages) {
  auto type = cast<RankedTensorType>(tensor.getType());
  bool columnMajor =
      codegen::getContiguousDimension(tensor) == type.getRank() - 2;
  return {device, type.getElementType(), rows, columns, columnMajor, stages};
}

SharedTile::SharedTile(Device &device, Type element, int64_t rows,
                       int64_t columns, bool columnMajor, int64_t stages)
    : device(device), element(element), rows(rows), columns(columns),
      columnMajor(columnMajor),
      memory(device.allocateShared(element, stages * rows * columns)) {}

int64_t SharedTile::getChunkLength() const {
  return kVectorBytes / getByteWidth(element);
}

int64_t SharedTile::getSlabLength() const {
  return std::gcd(getLineLength(), kBankChunks * getChunkLength());
}

SharedTile SharedTile::transpose() const {
  SharedTile view = *this;
  std::swap(view.rows, view.columns);
  view.columnMajor = !columnMajor;
  return view;
}

SharedTile SharedTile::inStage(Integer stage) const {
  SharedTile view = *this;
  view.stageOffset = stage * (rows * columns);
  return view;
}

SharedTile SharedTile::from(Integer row, Integer column) const {
  auto move = [](Integer &varying, int64_t &fixed, Integer distance) {
    if (std::optional<int64_t> constant = distance.getConstant())
      fixed += *constant;
    else
      varying = varying + distance;
  };
  SharedTile view = *this;
  move(view.varying.line, view.fixed.line, columnMajor ? column : row);
  move(view.varying.along, view.fixed.along, columnMajor ? row : column);
  return view;
}

Integer SharedTile::getLineStart(Place<Integer> place) const {
  int64_t slab = getSlabLength();
  return (place.along / slab * getLines() + place.line) * slab;
}

Integer SharedTile::getOffsetInLine(Place<Integer> place) const {
  int64_t chunks = getSlabLength() / getChunkLength();
  Integer phase = place.line / (kBankChunks / chunks) % chunks;
  return (place.along % getSlabLength()) ^ (phase * getChunkLength());
}

int64_t SharedTile::getDistance(int64_t row, int64_t column) const {
  Place<Integer> place = {columnMajor ? column : row,
                          columnMajor ? row : column};
  return *(getLineStart(place) + getOffsetInLine(place)).getConstant() *
         getByteWidth(element);
}

Value SharedTile::getAddress(Integer row, Integer column) const {
  SharedTile at = from(row, column);
  Place<Integer> constant = {at.fixed.line, at.fixed.along};
  // The swizzle is linear in the bits of a place. So the constant part flips
  // bits of the chunk's number, in at most eight ways, and otherwise adds.
  Integer inLine = getOffsetInLine(constant);
  Integer inChunk = inLine % getChunkLength();
  Integer own = getLineStart(at.varying) +
                (getOffsetInLine(at.varying) ^ (inLine - inChunk));
  // In this order the first sum leaves the loops, and the last is free.
  Value address = memory;
  for (Integer offset : {own, stageOffset, getLineStart(constant) + inChunk})
    address = device.builder.advance(address, element, offset);
  return address;
}

Value SharedTile::load(Integer row, Integer column, int64_t width) const {
  return device.builder.load(element, getAddress(row, column), 0, width);
}

void SharedTile::store(Value lanes, Integer row, Integer column) const {
  device.builder.store(lanes, getAddress(row, column), 0);
}

} // namespace halfulp::nvvm
