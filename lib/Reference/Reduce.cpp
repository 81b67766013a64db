#include "halfulp/Dialect/Train/Reduce.h"

#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

template <typename T>
static T combine(SumOp, const std::vector<T> &terms) {
  return sum(terms);
}

template <typename T>
static T combine(MeanOp, const std::vector<T> &terms) {
  return sum(terms) / static_cast<T>(terms.size());
}

template <typename T>
static T combine(ProdOp, const std::vector<T> &terms) {
  return product(terms);
}

template <typename T>
static T combine(MaxOp, const std::vector<T> &terms) {
  return greatest(terms);
}

template <typename T>
static T combine(MinOp, const std::vector<T> &terms) {
  return llvm::accumulate(terms, terms.front(), minimum<T>);
}

template <typename Op, typename T>
static void evaluate(Op op, Working<T> working) {
  Lines lines(working.sizes(op.getInput()), op.getDimensions());
  working.write(
      op, lines.reduce(working.read(op.getInput()),
                       [&](const auto &terms) { return combine(op, terms); }));
}

template <typename T>
static void evaluate(CumsumOp op, Working<T> working) {
  auto orient = [&](std::vector<T> line) {
    if (op.getReverse())
      std::reverse(line.begin(), line.end());
    return line;
  };
  std::vector<T> x = working.read(op.getInput());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line)
    lines.put(x, line, orient(scan(orient(lines.take(x, line)))));
  working.write(op, x);
}

template <typename T>
static void evaluate(CumprodOp op, Working<T> working) {
  std::vector<T> x = working.read(op.getInput());
  Lines lines(working.sizes(op), op.getDimension());
  for (int64_t line = 0; line < lines.count(); ++line)
    lines.put(x, line, scanProducts(lines.take(x, line)));
  working.write(op, x);
}

void addReduceOps(Semantics &semantics) {
  auto any = [](auto op, auto working) { evaluate(op, working); };
  semantics.addFloating<MeanOp>(any);
  semantics.addNumeric<CumprodOp, CumsumOp, MaxOp, MinOp, ProdOp, SumOp>(any);
}

} // namespace halfulp::reference
