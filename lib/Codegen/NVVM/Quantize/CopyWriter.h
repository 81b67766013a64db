// A tile's part of one quantized copy.

#ifndef HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_COPYWRITER_H
#define HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_COPYWRITER_H

#include "InputTile.h"
#include "halfulp/Codegen/Common/Quantize.h"

namespace halfulp::nvvm::quantize {

/// Lines and terms are counted from the tile's first.
class CopyWriter {
public:
  using Copy = ordered::QuantizeOp::Copy;

  CopyWriter(Device &device, const Tiling &tiling, const Place &place,
             const Copy &copy);

  /// `multiplier` is the copy's for this tile, and `seed` the op's. Either may
  /// be null.
  void write(const InputTile &tile, mlir::Value multiplier,
             mlir::Value seed) const;
  /// Stores zero bytes for the data and the scales.
  void clear() const;

private:
  /// A thread's runs, and the `amax` of each block that they lie in.
  Values findBlockMaxima(llvm::ArrayRef<Values> runs) const;
  mlir::Value measureStrips(const InputTile &tile) const;
  mlir::Value findSquareMaximum(mlir::Value ofStrips, Integer first,
                                int64_t run) const;
  llvm::SmallVector<Values, 2> loadStrip(const InputTile &tile,
                                         Integer first) const;
  Values draw(mlir::Value seed, Integer line, int64_t run) const;

  Integer getTerm(Integer run) const;
  mlir::Value holds(Integer line, Integer term) const;
  Integer getOffset(mlir::Value tensor, Integer line, Integer term) const;
  void storeData(mlir::Value codes, Integer line, int64_t run) const;
  void storeScales(mlir::ValueRange scales, Integer line) const;

  Device &device;
  KernelBuilder &builder;
  const Tiling &tiling;
  const Place &place;
  Copy copy;
  /// Along which the terms run.
  Axis axis;
  Integer firstLine, firstTerm;
  /// A thread's runs in a strip, and how many of them a block has.
  int64_t runCount, runsPerBlock;
  /// The threads that share a line of a block.
  int64_t lanesPerBlock;
};

/// Runs `body` on the first line of each of this warp's strips, for a copy
/// whose terms run along `axis`. The loop carries `state`.
void forEachStrip(Device &device, const Tiling &tiling, Axis axis,
                  llvm::ArrayRef<Values *> state,
                  llvm::function_ref<void(Integer)> body);

/// The Hadamard transform of a run, in f32.
Values transform(Device &device, mlir::ValueRange run);

} // namespace halfulp::nvvm::quantize

#endif // HALFULP_LIB_CODEGEN_NVVM_QUANTIZE_COPYWRITER_H
