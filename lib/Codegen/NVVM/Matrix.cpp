#include "Matrix.h"

using namespace mlir;

namespace halfulp::nvvm {

Matrix::Matrix(const KernelScope &scope, Value tensor, ArrayRef<Integer> batch)
    : tensor(tensor), batch(batch), rows(scope.getSizes(tensor)[batch.size()]),
      columns(scope.getSizes(tensor).back()) {}

Position Matrix::locate(const Coordinate &row, const Coordinate &column) const {
  Position position = batch;
  position.append({row, column});
  return position;
}

bool isWholeTile(Integer first, int64_t extent, Integer size) {
  return first.isMultipleOf(extent) && size.isMultipleOf(extent) &&
         !size.isSameAs(0);
}

} // namespace halfulp::nvvm
