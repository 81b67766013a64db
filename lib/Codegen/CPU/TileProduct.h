// One tile of a matrix product, with or without groups.

#ifndef HALFULP_LIB_CODEGEN_CPU_TILEPRODUCT_H
#define HALFULP_LIB_CODEGEN_CPU_TILEPRODUCT_H

#include "ChainScales.h"
#include "PrefetchQueue.h"

namespace halfulp::cpu {

/// For each segment, it
///
/// - packs the right factor's block, which stays in the second-level cache;
/// - for each strip of rows, packs the left factor's, multiplies it by that
///   block in register tiles, and adds those to the tile's sums;
/// - after the last one, hands each strip to the epilogue while it is warm.
///
/// Packing evaluates the factors, so their casts, views and decoding cost no
/// pass of their own. While a strip is multiplied, what the next steps will
/// pack and write is fetched.
class TileProduct {
public:
  /// Chooses a tile such that `threads` share those of so many `products`
  /// evenly, and reserves its memory.
  TileProduct(KernelScope &scope, const Machine &machine,
              ordered::ContractionOpInterface op, Integer threads,
              Integer products, Scratch &scratch);

  /// The tile's place in the factors and in the result.
  struct Place {
    Position leftBatch, rightBatch, resultBatch;
    Range rows, columns, terms;
  };
  /// Gives the result's lanes from finished sums at a column of the tile.
  using Finish = llvm::function_ref<mlir::Value(mlir::Value, Integer)>;

  /// `next` is a guess at the tile that this thread will have after this one.
  void emit(const Task &task, const Place &place, const Place &next,
            Finish finish = {}) const;

  /// The tiles of one of the result's matrices.
  Tiling getTiling() const { return {rows, columns, tileRows, tileColumns}; }
  Integer getTileRows() const { return tileRows; }
  Integer getTileColumns() const { return tileColumns; }
  int64_t getWidth() const { return tile.width; }

private:
  void chooseTile(Integer threads, Integer products);
  Matrix getPanels(mlir::Value data, int64_t panelColumns) const;
  Place getNextSegment(const Place &place, Range terms,
                       const Place &next) const;
  PrefetchQueue listLines(const Task &task, const Place &place, Range terms,
                          const Place &upcoming, Integer row) const;

  /// A strip's packed factors for one segment, and its sums.
  struct Strip {
    RegisterTile::Left left;
    Matrix right, sums;
    Integer rows, columns, terms;
    mlir::Value isFirst;
  };
  void multiply(const Task &task, const Strip &strip,
                const PrefetchQueue &queue) const;
  KernelBuilder::Values sumSegment(const Task &task, const RegisterTile &part,
                                   const Strip &strip, Integer row,
                                   Integer column,
                                   RegisterTile::Fetches fetches) const;
  void addSegment(const RegisterTile &part, mlir::ValueRange segment,
                  const Matrix &sums, mlir::Value isFirst) const;

  KernelScope &scope;
  KernelBuilder &builder;
  mutable ordered::ContractionOpInterface op;
  mlir::Type type;
  RegisterTile tile;
  int64_t stripRows;
  Integer rows, columns, depth, tileRows, tileColumns, packedDepth;
  Integer leftOffset, rightOffset, stagingOffset, sumsOffset, tableOffset,
      queueOffset;
  std::optional<ChainScales> scales;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_TILEPRODUCT_H
