#include "Orders.h"

#include "halfulp/Dialect/Train/Dialect.h"
#include "halfulp/Reference/MatrixUnit.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

// x86's baseline has no FMA instruction, and a call for each term is slow.
#if defined(__x86_64__) && defined(__GLIBC__)
#define WITH_HARDWARE_FMA __attribute__((target_clones("fma", "default")))
#else
#define WITH_HARDWARE_FMA
#endif

namespace halfulp::reference {

/// A number of type `T` on its way to a total.
template <typename T>
using Running = decltype(wrapping(T()));

template <typename T>
static T reduceLanes(ArrayRef<T> terms, Running<T> identity, auto combine) {
  std::array<Running<T>, kReductionLanes> lanes;
  lanes.fill(identity);
  for (auto [i, term] : llvm::enumerate(terms))
    lanes[i % kReductionLanes] = combine(lanes[i % kReductionLanes], term);
  for (int64_t half = kReductionLanes / 2; half > 0; half /= 2)
    for (int64_t lane = 0; lane < half; ++lane)
      lanes[lane] = combine(lanes[lane], lanes[lane + half]);
  return lanes[0];
}

template <typename T>
static T reduce(ArrayRef<T> terms, Running<T> identity, auto combine) {
  SmallVector<T> blocks;
  for (size_t start = 0; start < terms.size(); start += kReductionBlock)
    blocks.push_back(
        reduceLanes(terms.drop_front(start).take_front(kReductionBlock),
                    identity, combine));
  return reduceLanes<T>(blocks, identity, combine);
}

template <typename T>
T sum(const std::vector<T> &terms) {
  return reduce<T>(terms, 0, std::plus());
}

template <typename T>
T product(const std::vector<T> &terms) {
  return reduce<T>(terms, 1, std::multiplies());
}

template <typename T>
static std::vector<T> scan(ArrayRef<T> terms, Running<T> identity,
                           auto combine) {
  std::vector<T> results;
  Running<T> carry = identity, partial = identity;
  for (auto [i, term] : llvm::enumerate(terms)) {
    if (i > 0 && i % kScanBlock == 0) {
      carry = results.back();
      partial = identity;
    }
    partial = combine(partial, term);
    results.push_back(combine(carry, partial));
  }
  return results;
}

template <typename T>
std::vector<T> scan(const std::vector<T> &terms) {
  return scan<T>(terms, 0, std::plus());
}

template <typename T>
std::vector<T> scanProducts(const std::vector<T> &terms) {
  return scan<T>(terms, 1, std::multiplies());
}

WITH_HARDWARE_FMA static void multiplyAdd(float factor, const float *row,
                                          float *sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] = std::fma(factor, row[i], sums[i]);
}

WITH_HARDWARE_FMA static void multiplyAdd(double factor, const double *row,
                                          double *sums, int64_t count) {
  for (int64_t i = 0; i < count; ++i)
    sums[i] = std::fma(factor, row[i], sums[i]);
}

static std::vector<MatrixUnit::Factor> getFactors(Matrix<float> matrix,
                                                  int64_t row) {
  const llvm::fltSemantics &format = matrix.type.getFloatSemantics();
  std::vector<MatrixUnit::Factor> factors;
  factors.reserve(matrix.columns);
  for (int64_t term = 0; term < matrix.columns; ++term)
    factors.emplace_back(matrix(row, term), format);
  return factors;
}

static void accumulate(const MatrixUnit &unit, Matrix<float> a, Matrix<float> b,
                       std::vector<float> &sums) {
  std::vector<std::vector<MatrixUnit::Factor>> rows(a.rows);
  for (int64_t i = 0; i < a.rows; ++i)
    rows[i] = getFactors(a, i);
  for (int64_t j = 0; j < b.columns; ++j) {
    std::vector<MatrixUnit::Factor> column = getFactors(b.transposed(), j);
    for (int64_t i = 0; i < a.rows; ++i) {
      float &sum = sums[i * b.columns + j];
      sum = unit.accumulate(rows[i], column, sum);
    }
  }
}

template <typename T>
std::vector<T> chain(Operation *op, Matrix<T> a, Matrix<T> b,
                     std::vector<T> sums) {
  sums.resize(a.rows * b.columns);
  if constexpr (std::is_same_v<T, float>)
    if (auto unit = MatrixUnit::get(train::TargetAttr::lookup(op).getChip(),
                                    a.type.getFloatSemantics(),
                                    b.type.getFloatSemantics())) {
      accumulate(*unit, a, b, sums);
      return sums;
    }

  std::vector<T> row(b.columns);
  for (int64_t term = 0; term < b.rows; ++term) {
    for (int64_t j = 0; j < b.columns; ++j)
      row[j] = b(term, j);
    for (int64_t i = 0; i < a.rows; ++i)
      multiplyAdd(a(i, term), row.data(), sums.data() + i * b.columns,
                  b.columns);
  }
  return sums;
}

/// `sumSegment` takes a segment's first term and its length.
template <typename T, typename SumSegment>
static std::vector<T> addSegments(Operation *op, ContractionRole role,
                                  Matrix<T> a, Matrix<T> b,
                                  SumSegment sumSegment) {
  int64_t length =
      getSegmentLength(train::TargetAttr::lookup(op).getChip(), role);
  std::vector<T> totals(a.rows * b.columns);
  for (int64_t start = 0; start < b.rows; start += length) {
    std::vector<T> segment =
        sumSegment(start, std::min(length, b.rows - start));
    for (auto [total, part] : llvm::zip_equal(totals, segment))
      total += part;
  }
  return totals;
}

template <typename T>
std::vector<T> contract(Operation *op, ContractionRole role, Matrix<T> a,
                        Matrix<T> b) {
  return addSegments(op, role, a, b, [&](int64_t start, int64_t length) {
    return chain(op, a.takeColumns(start, length), b.takeRows(start, length));
  });
}

template <typename T>
std::vector<T> contractInChains(Operation *op, ContractionRole role,
                                Matrix<T> a, Matrix<T> b, ChainScale scale) {
  return addSegments(op, role, a, b, [&](int64_t start, int64_t length) {
    std::vector<T> sums(a.rows * b.columns);
    for (int64_t term = start; term < start + length; term += kChainTerms) {
      std::vector<T> chains = chain(op, a.takeColumns(term, kChainTerms),
                                    b.takeRows(term, kChainTerms));
      for (auto [at, sum] : llvm::enumerate(sums))
        sum = std::fma(chains[at],
                       T{scale(at / b.columns, at % b.columns, term)}, sum);
    }
    return sums;
  });
}

template float sum(const std::vector<float> &);
template float product(const std::vector<float> &);
template double sum(const std::vector<double> &);
template double product(const std::vector<double> &);
template int64_t sum(const std::vector<int64_t> &);
template int64_t product(const std::vector<int64_t> &);
template std::vector<float> scan(const std::vector<float> &);
template std::vector<float> scanProducts(const std::vector<float> &);
template std::vector<double> scan(const std::vector<double> &);
template std::vector<double> scanProducts(const std::vector<double> &);
template std::vector<int64_t> scan(const std::vector<int64_t> &);
template std::vector<int64_t> scanProducts(const std::vector<int64_t> &);
template std::vector<float> chain(Operation *, Matrix<float>, Matrix<float>,
                                  std::vector<float>);
template std::vector<double> chain(Operation *, Matrix<double>, Matrix<double>,
                                   std::vector<double>);
template std::vector<float> contract(Operation *, ContractionRole,
                                     Matrix<float>, Matrix<float>);
template std::vector<double> contract(Operation *, ContractionRole,
                                      Matrix<double>, Matrix<double>);
template std::vector<float> contractInChains(Operation *, ContractionRole,
                                             Matrix<float>, Matrix<float>,
                                             ChainScale);
template std::vector<double> contractInChains(Operation *, ContractionRole,
                                              Matrix<double>, Matrix<double>,
                                              ChainScale);

} // namespace halfulp::reference
