// How an elementwise op is evaluated.

#ifndef HALFULP_LIB_REFERENCE_MAPELEMENTS_H
#define HALFULP_LIB_REFERENCE_MAPELEMENTS_H

#include "Semantics.h"

namespace halfulp::reference {

/// Of an op that has a fixed number, which is `AtLeast` or more.
template <typename Op, unsigned AtLeast = 2>
constexpr size_t countOperands() {
  using namespace mlir::OpTrait;
  if constexpr (Op::template hasTrait<OneOperand>())
    return 1;
  else if constexpr (Op::template hasTrait<NOperands<AtLeast>::template Impl>())
    return AtLeast;
  else
    return countOperands<Op, AtLeast + 1>();
}

/// An evaluator that gives `compute` the op, and an element of each of its
/// broadcast operands.
auto mapElements(auto compute) {
  return [=]<typename Op, typename T>(Op op, Working<T> working) {
    Sizes sizes = working.sizes(op);
    std::array<std::vector<T>, countOperands<Op>()> operands;
    for (size_t i = 0; i < operands.size(); ++i)
      operands[i] = working.read(op->getOperand(i), sizes);

    std::vector<T> results(countElements(sizes));
    for (size_t i = 0; i < results.size(); ++i)
      results[i] = std::apply(
          [&](auto &...each) { return compute(op, each[i]...); }, operands);
    working.write(op, results);
  };
}

} // namespace halfulp::reference

#endif // HALFULP_LIB_REFERENCE_MAPELEMENTS_H
