// Fetches a block of a matrix into the cache while other work goes on.

#ifndef HALFULP_LIB_CODEGEN_CPU_LOOKAHEAD_H
#define HALFULP_LIB_CODEGEN_CPU_LOOKAHEAD_H

#include "Matrix.h"

namespace halfulp::cpu {

/// A burst of prefetches waits for memory as loads do, so this gives them out a
/// few at a time. They cannot fault, and may run past the matrix.
class Lookahead {
public:
  /// Starts at the first row of `block`, which has so many `columns`.
  Lookahead(KernelBuilder &builder, const Matrix &block, Integer columns);

  /// Asks for the next `count` elements, in row-major order.
  void advance(int64_t count) const;

private:
  KernelBuilder &builder;
  Matrix block;
  Integer columns;
  /// On the stack, the row and the column that are next.
  mlir::Value next;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_LOOKAHEAD_H
