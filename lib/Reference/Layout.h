// Where the elements of a dense, row-major tensor are.

#ifndef HALFULP_LIB_REFERENCE_LAYOUT_H
#define HALFULP_LIB_REFERENCE_LAYOUT_H

#include "halfulp/Reference/Interpreter.h"

namespace halfulp::reference {

using Sizes = llvm::ArrayRef<int64_t>;

/// For each element of a view, in row-major order, its place in the tensor.
using Offsets = std::vector<int64_t>;

int64_t countElements(Sizes sizes);

/// A view of shape `to` that repeats a tensor of shape `from`.
Offsets broadcastOffsets(Sizes from, Sizes to);
Offsets transposeOffsets(Sizes sizes, llvm::ArrayRef<int64_t> permutation);
Offsets sliceOffsets(Sizes sizes, int64_t dimension, int64_t first,
                     int64_t count, int64_t step = 1);

template <typename T>
std::vector<T> gather(const std::vector<T> &numbers,
                      llvm::ArrayRef<int64_t> offsets) {
  std::vector<T> view;
  view.reserve(offsets.size());
  for (int64_t offset : offsets)
    view.push_back(numbers[offset]);
  return view;
}

/// These two copy elements of any type, bit for bit.
void gather(const Tensor &from, const Offsets &offsets, Tensor &to);
void scatter(const Tensor &from, const Offsets &offsets, Tensor &to);

/// A tensor as lines that run through some of its dimensions. The lines, and
/// the elements of each, are in row-major order.
class Lines {
public:
  Lines(Sizes sizes, llvm::ArrayRef<int64_t> dimensions);

  /// A line for each element of a tensor of shape `from`, which holds its
  /// copies once it is broadcast to `to`.
  static Lines ofCopies(Sizes from, Sizes to);

  int64_t count() const { return lineCount; }
  int64_t length() const { return lineLength; }

  template <typename T>
  std::vector<T> take(const std::vector<T> &tensor, int64_t line) const {
    return gather(tensor, getOffsets(line));
  }

  template <typename T>
  void put(std::vector<T> &tensor, int64_t line,
           const std::vector<T> &numbers) const {
    for (auto [offset, number] : llvm::zip_equal(getOffsets(line), numbers))
      tensor[offset] = number;
  }

  /// One number from each line.
  template <typename T, typename Combine>
  std::vector<T> reduce(const std::vector<T> &tensor, Combine combine) const {
    std::vector<T> results(lineCount);
    for (int64_t line = 0; line < lineCount; ++line)
      results[line] = combine(take(tensor, line));
    return results;
  }

private:
  llvm::ArrayRef<int64_t> getOffsets(int64_t line) const {
    return llvm::ArrayRef(offsets).slice(line * lineLength, lineLength);
  }

  int64_t lineCount = 1, lineLength = 1;
  Offsets offsets;
};

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_LAYOUT_H
