// The scales of a chained product's segment, packed beside its factors.

#ifndef HALFULP_LIB_CODEGEN_CPU_CHAINSCALES_H
#define HALFULP_LIB_CODEGEN_CPU_CHAINSCALES_H

#include "RegisterTile.h"

namespace halfulp::cpu {

class ChainScales {
public:
  /// Reserves room for the chains of `terms` terms, in a strip of `rows` and a
  /// tile of `columns`. Both are multiples of the register tile's.
  ChainScales(mlir::ValueRange tensors, const RegisterTile &tile, int64_t terms,
              Integer rows, Integer columns, Scratch &scratch);

  /// `terms` start with a chain.
  void packLeft(const Task &task, const Position &batch, Range rows,
                Range terms) const;
  void packRight(const Task &task, const Position &batch, Range terms,
                 Range columns) const;

  /// `a · b` in f32, for a vector of a row. All count from what was packed.
  mlir::Value multiply(const Task &task, Integer chain, Integer row,
                       Integer column) const;

private:
  Matrix getLeft(const Task &task) const;
  Matrix getRight(const Task &task) const;
  void pack(const Task &task, const Block &block, const Matrix &matrix) const;

  mlir::Value left, right;
  mlir::Type type;
  int64_t width;
  /// Packing writes whole vectors, and whole squares of them.
  Integer paddedChains, paddedColumns;
  Integer leftOffset, rightOffset, stagingOffset;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_CHAINSCALES_H
