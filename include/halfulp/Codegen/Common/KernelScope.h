// A kernel's arguments within one generated function.

#ifndef HALFULP_CODEGEN_COMMON_KERNELSCOPE_H
#define HALFULP_CODEGEN_COMMON_KERNELSCOPE_H

#include "halfulp/Codegen/Common/Kernel.h"
#include "halfulp/Codegen/Common/KernelBuilder.h"
#include "mlir/IR/IRMapping.h"

namespace halfulp::codegen {

/// Gives the buffers, sizes and scalars of a kernel from its *flat arguments*:
/// a pointer to the fault word, then for each tensor a pointer and an i64 for
/// each dynamic size, and each scalar, with `index` as i64 and a narrow float
/// as its bits.
class KernelScope {
public:
  static llvm::SmallVector<mlir::Type> getFlatTypes(mlir::func::FuncOp kernel);

  /// Emits the kernel's scalar computations at the builder's insertion point.
  KernelScope(const Kernel &kernel, KernelBuilder &builder,
              mlir::ValueRange flatArguments);

  const Kernel &getKernel() const { return kernel; }
  KernelBuilder &getBuilder() const { return builder; }
  mlir::Value getFaultWord() const { return faultWord; }

  /// The generated value for a scalar of the kernel.
  mlir::Value getScalar(mlir::Value scalar) const;
  Integer getInteger(mlir::OpFoldResult index) const;
  /// Says that the kernel's `index` is a multiple of a power of two.
  void assumeMultiple(mlir::Value index, int64_t multiple);

  /// In a flat kernel, every tensor has one dimension.
  llvm::SmallVector<Integer> getSizes(mlir::Value tensor) const;
  /// Which of those sizes is the columns'.
  std::optional<unsigned> findColumns(mlir::Value tensor) const;
  Integer getRows(mlir::Value tensor) const;
  Integer getColumns(mlir::Value tensor) const;
  /// The offset in its destination at which `row` of `output` starts.
  Integer getRowStart(const Kernel::Output &output, Integer row) const;

  /// The dense memory that holds `tensor`, or null if it has to be computed.
  mlir::Value getBuffer(mlir::Value tensor) const;
  /// Says that what will be read of `tensor` is in `buffer` by now.
  void setBuffer(mlir::Value tensor, mlir::Value buffer);

private:
  const Kernel &kernel;
  KernelBuilder &builder;
  mlir::Value faultWord;
  mlir::IRMapping scalars;
  llvm::DenseMap<mlir::Value, int64_t> multiples;
  llvm::DenseMap<mlir::Value, mlir::Value> buffers;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_KERNELSCOPE_H
