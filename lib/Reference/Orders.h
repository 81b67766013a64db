// The orders in which terms combine (N10), as Support/Target.h states them.

#ifndef HALFULP_LIB_REFERENCE_ORDERS_H
#define HALFULP_LIB_REFERENCE_ORDERS_H

#include "Numbers.h"
#include "halfulp/Support/Order.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Operation.h"

#include <vector>

namespace halfulp::reference {

/// The `Σ` of the ops' descriptions.
template <typename T>
T sum(const std::vector<T> &terms);

/// Their `Π`.
template <typename T>
T product(const std::vector<T> &terms);

/// `a · b`, element by element.
template <typename T>
std::vector<T> multiply(std::vector<T> a, const std::vector<T> &b) {
  for (auto [left, right] : llvm::zip_equal(a, b))
    left *= right;
  return a;
}

/// `Σ a · b`, with each product rounded.
template <typename T>
T sumOfProducts(const std::vector<T> &a, const std::vector<T> &b) {
  return sum(multiply(a, b));
}

template <typename T>
T greatest(const std::vector<T> &terms) {
  T least =
      std::is_integral_v<T> ? std::numeric_limits<T>::min() : -kInfinity<T>;
  return llvm::accumulate(terms, least, maximum<T>);
}

template <typename T>
std::vector<T> scan(const std::vector<T> &terms);

template <typename T>
std::vector<T> scanProducts(const std::vector<T> &terms);

/// A view of numbers that something else owns.
template <typename T>
class Matrix {
public:
  /// Matrix `index` of a row-major stack, whose numbers came from `type`.
  Matrix(mlir::Type type, const std::vector<T> &stack, int64_t rows,
         int64_t columns, int64_t index = 0)
      : type(llvm::cast<mlir::FloatType>(type)), rows(rows), columns(columns),
        numbers(&stack), first(index * rows * columns), rowStride(columns) {}

  T operator()(int64_t row, int64_t column) const {
    return (*numbers)[first + row * rowStride + column * columnStride];
  }

  Matrix transposed() const {
    Matrix view = *this;
    std::swap(view.rows, view.columns);
    std::swap(view.rowStride, view.columnStride);
    return view;
  }

  /// At most `count` rows, from `start` on.
  Matrix takeRows(int64_t start, int64_t count) const {
    Matrix view = *this;
    view.first += start * rowStride;
    view.rows = std::min(count, rows - start);
    return view;
  }

  Matrix takeColumns(int64_t start, int64_t count) const {
    return transposed().takeRows(start, count).transposed();
  }

  mlir::FloatType type;
  int64_t rows, columns;

private:
  const std::vector<T> *numbers;
  int64_t first, rowStride, columnStride = 1;
};

/// `a ⊙ b` as unbroken chains of the multiply-adds of the op's target, which go
/// on from `sums`, or start from +0 if there are none.
template <typename T>
std::vector<T> chain(mlir::Operation *op, Matrix<T> a, Matrix<T> b,
                     std::vector<T> sums = {});

/// `a ⊙ b` in the segments that the op's target has for `role`.
template <typename T>
std::vector<T> contract(mlir::Operation *op, ContractionRole role, Matrix<T> a,
                        Matrix<T> b);

/// What multiplies the chain of element `(i, j)` that starts at `term`.
using ChainScale =
    llvm::function_ref<float(int64_t i, int64_t j, int64_t term)>;

/// `contract`, with each segment cut into chains of `kChainTerms`.
template <typename T>
std::vector<T> contractInChains(mlir::Operation *op, ContractionRole role,
                                Matrix<T> a, Matrix<T> b, ChainScale scale);

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_ORDERS_H
