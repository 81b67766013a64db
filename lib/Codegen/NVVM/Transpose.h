// A kernel that reads or computes tensors across the columns of its outputs.

#ifndef HALFULP_LIB_CODEGEN_NVVM_TRANSPOSE_H
#define HALFULP_LIB_CODEGEN_NVVM_TRANSPOSE_H

#include "Device.h"

namespace halfulp::nvvm {

/// A block takes 1024 elements, as a square unless a side is short. It reads
/// the transposed tensors along their memory into shared memory, and then
/// computes the outputs along their columns.
class Transpose {
public:
  /// Nothing if no read is transposed, or if tiles would be mostly empty.
  static std::optional<Transpose> find(const Site &site,
                                       const Kernel::Stage &stage);
  Launched emit(const Site &site) const;

  /// Gives `width` lanes of a view of the anchor's result, at a position.
  using Compute = llvm::function_ref<mlir::Value(Device &, const Position &,
                                                 int64_t width)>;
  /// The same two for an anchored kernel whose outputs follow `view`. Vectors
  /// along its memory have at most `width` lanes.
  static std::optional<Transpose> find(const Site &site, mlir::Value view);
  Launched emit(const Site &site, llvm::StringRef kind, int64_t width,
                Compute compute) const;

private:
  /// A side of a tile. It runs through several dimensions where one is too
  /// short, as an image's lines or a filter's taps are.
  struct Side {
    /// The outermost first.
    llvm::SmallVector<unsigned, 4> dimensions;
    int64_t extent = 0;

    Integer getSize(llvm::ArrayRef<Integer> sizes) const;
    /// Moves `position` to `place` along this side.
    void locate(KernelBuilder &builder, Position &position,
                llvm::ArrayRef<Integer> sizes, const Coordinate &place) const;
  };
  static std::optional<Transpose>
  create(const Site &site, llvm::ArrayRef<mlir::Value> tensors,
         llvm::ArrayRef<Kernel::Output> outputs);
  void extendSides(llvm::ArrayRef<Integer> sizes);
  bool shapeTile(llvm::ArrayRef<Integer> sizes);
  void surveyWrites(KernelScope &scope, Elements &elements, Integer row,
                    Integer column) const;
  Launched emitTiles(const Site &site, llvm::StringRef kind, int64_t readWidth,
                     Compute compute) const;

  llvm::ArrayRef<Kernel::Output> outputs;
  /// They have one shape, and one order in memory.
  llvm::SmallVector<mlir::Value> tensors;
  /// They are consecutive along the first, and the outputs along the second.
  Side down, across;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_TRANSPOSE_H
