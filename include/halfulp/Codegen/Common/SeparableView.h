// Matrices whose offsets in memory are a row's plus a column's.

#ifndef HALFULP_CODEGEN_COMMON_SEPARABLEVIEW_H
#define HALFULP_CODEGEN_COMMON_SEPARABLEVIEW_H

#include "halfulp/Codegen/Common/Coordinate.h"
#include "halfulp/Codegen/Common/KernelScope.h"

namespace halfulp::codegen {

/// A view of one buffer, perhaps with casts, whose rows or columns each stand
/// for several of the buffer's dimensions, as a convolution's windows do.
/// Finding an element takes divisions, but moving to another row changes the
/// offset by the same amount in every column. So a table for the columns of one
/// row serves all.
class SeparableView {
public:
  /// Nothing if the last two dimensions of `tensor` are not of this kind, or
  /// need no division.
  static std::optional<SeparableView> find(KernelScope &scope,
                                           mlir::Value tensor);

  /// The tensor in memory.
  mlir::Value getSource() const { return source; }
  /// The offset in it of `position` of the view.
  Coordinate locate(llvm::ArrayRef<Coordinate> position) const;
  /// `lanes` of the source, after the view's casts.
  mlir::Value convert(mlir::Value lanes) const;

private:
  SeparableView(KernelScope &scope, mlir::Value tensor, mlir::Value source)
      : scope(&scope), tensor(tensor), source(source) {}

  KernelScope *scope;
  mlir::Value tensor, source;
};

} // namespace halfulp::codegen

#endif // HALFULP_CODEGEN_COMMON_SEPARABLEVIEW_H
