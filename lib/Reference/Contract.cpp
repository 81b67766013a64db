#include "halfulp/Dialect/Train/Contract.h"

#include "Groups.h"
#include "Orders.h"
#include "Semantics.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

/// An operand as a stack of matrices, broadcast to the dimensions `batch`.
template <typename T>
class Stack {
public:
  /// With no `batch`, the leading dimensions flatten into rows.
  Stack(Working<T> working, Value operand, Sizes batch = {})
      : type(getElementTypeOrSelf(operand)), numbers(working.read(operand)),
        columns(working.sizes(operand).back()) {
    Sizes sizes = working.sizes(operand).drop_back();
    rows = batch.empty() ? countElements(sizes) : sizes.back();
    matrices =
        batch.empty() ? Offsets{0} : broadcastOffsets(sizes.drop_back(), batch);
  }

  Matrix<T> operator[](int64_t index) const {
    Matrix<T> matrix(type, numbers, rows, columns, matrices[index]);
    return isTransposed ? matrix.transposed() : matrix;
  }
  int64_t size() const { return matrices.size(); }

  Stack transposed() const {
    Stack stack = *this;
    stack.isTransposed = !isTransposed;
    return stack;
  }

private:
  Type type;
  std::vector<T> numbers;
  int64_t rows, columns;
  Offsets matrices;
  bool isTransposed = false;
};

} // namespace

template <typename T>
static std::vector<T> multiply(Operation *op, ContractionRole role,
                               const Stack<T> &a, const Stack<T> &b) {
  std::vector<T> products;
  for (int64_t index = 0; index < a.size(); ++index)
    llvm::append_range(products, contract(op, role, a[index], b[index]));
  return products;
}

/// The dimensions of a matmul's `product` that each have a product of their
/// own.
template <typename Op>
static Sizes getBatch(Op op, Sizes product) {
  return op.getRhs().getType().getRank() == 2 ? Sizes() : product.drop_back(2);
}

template <typename Op, typename T>
static void writeWithBias(Op op, Working<T> working, std::vector<T> y) {
  if (op.getBias())
    for (auto [element, bias] :
         llvm::zip_equal(y, working.read(op.getBias(), working.sizes(op))))
      element += bias;
  working.write(op, y);
}

/// Sums `terms` of `shape` over the dimensions to which the operand that has
/// `gradient` was broadcast.
template <typename T>
static void writeUnbroadcast(Working<T> working, Value gradient,
                             const std::vector<T> &terms, Sizes shape) {
  Lines copies = Lines::ofCopies(working.sizes(gradient), shape);
  working.write(gradient, copies.reduce(terms, sum<T>));
}

template <typename Op, typename T>
static void writeBiasGradient(Op op, Working<T> working) {
  if (isUsed(op.getBiasGradient()))
    writeUnbroadcast(working, op.getBiasGradient(),
                     working.read(op.getGradient()),
                     working.sizes(op.getGradient()));
}

template <typename T>
static void evaluate(LinearOp op, Working<T> working) {
  Stack x(working, op.getInput()), w(working, op.getWeight());
  writeWithBias(op, working,
                multiply(op, ContractionRole::Forward, x, w.transposed()));
}

template <typename T>
static void evaluate(LinearBackwardOp op, Working<T> working) {
  Stack dy(working, op.getGradient());
  if (isUsed(op.getInputGradient()))
    working.write(op.getInputGradient(),
                  multiply(op, ContractionRole::InputGradient, dy,
                           Stack(working, op.getWeight())));
  if (isUsed(op.getWeightGradient()))
    working.write(op.getWeightGradient(),
                  multiply(op, ContractionRole::WeightGradient, dy.transposed(),
                           Stack(working, op.getInput())));
  writeBiasGradient(op, working);
}

template <typename T>
static void evaluate(MatmulOp op, Working<T> working) {
  Sizes batch = getBatch(op, working.sizes(op));
  Stack a(working, op.getLhs(), batch), b(working, op.getRhs(), batch);
  writeWithBias(op, working, multiply(op, ContractionRole::Forward, a, b));
}

template <typename T>
static void evaluate(MatmulBackwardOp op, Working<T> working) {
  Sizes batch = getBatch(op, working.sizes(op.getGradient()));
  auto write = [&](Value gradient, const std::vector<T> &products) {
    if (batch.empty())
      return working.write(gradient, products);
    SmallVector<int64_t> shape(batch);
    llvm::append_range(shape, working.sizes(gradient).take_back(2));
    writeUnbroadcast(working, gradient, products, shape);
  };

  Stack dy(working, op.getGradient(), batch);
  if (isUsed(op.getLhsGradient()))
    write(op.getLhsGradient(),
          multiply(op, ContractionRole::InputGradient, dy,
                   Stack(working, op.getRhs(), batch).transposed()));
  if (isUsed(op.getRhsGradient()))
    write(op.getRhsGradient(),
          multiply(op, ContractionRole::WeightGradient,
                   Stack(working, op.getLhs(), batch).transposed(), dy));
  writeBiasGradient(op, working);
}

template <typename T>
static LogicalResult evaluate(GroupedLinearOp op, Working<T> working) {
  Sizes weight = working.sizes(op.getWeight());
  FailureOr<std::vector<Span>> groups = cutIntoGroups(
      op, working.frame[op.getGroupSizes()], working.sizes(op).front());
  if (failed(groups))
    return failure();
  Stack x(working, op.getInput()), w(working, op.getWeight(), weight.front());
  std::vector<T> y, bias;
  if (op.getBias())
    bias = working.read(op.getBias());
  for (auto [group, rows] : llvm::enumerate(*groups)) {
    std::vector<T> product =
        contract(op, ContractionRole::Forward,
                 x[0].takeRows(rows.first, rows.count), w[group].transposed());
    if (op.getBias())
      for (auto [at, element] : llvm::enumerate(product))
        element += bias[group * weight[1] + at % weight[1]];
    llvm::append_range(y, product);
  }
  working.write(op, y);
  return success();
}

template <typename T>
static std::vector<T> sumColumns(Matrix<T> matrix) {
  std::vector<T> sums, terms(matrix.rows);
  for (int64_t column = 0; column < matrix.columns; ++column) {
    for (int64_t row = 0; row < matrix.rows; ++row)
      terms[row] = matrix(row, column);
    sums.push_back(sum(terms));
  }
  return sums;
}

template <typename T>
static LogicalResult evaluate(GroupedLinearBackwardOp op, Working<T> working) {
  Stack dy(working, op.getGradient());
  FailureOr<std::vector<Span>> groups =
      cutIntoGroups(op, working.frame[op.getGroupSizes()], dy[0].rows);
  if (failed(groups))
    return failure();
  auto writeByGroup = [&](Value gradient, auto compute) {
    std::vector<T> all;
    for (auto [group, rows] : llvm::enumerate(*groups))
      llvm::append_range(all, compute(group, rows));
    working.write(gradient, all);
  };
  auto take = [](const Stack<T> &stack, Span rows) {
    return stack[0].takeRows(rows.first, rows.count);
  };

  if (isUsed(op.getInputGradient())) {
    Stack w(working, op.getWeight(), working.sizes(op.getWeight()).front());
    writeByGroup(op.getInputGradient(), [&](int64_t group, Span rows) {
      return contract(op, ContractionRole::InputGradient, take(dy, rows),
                      w[group]);
    });
  }
  if (isUsed(op.getWeightGradient())) {
    Stack x(working, op.getInput());
    writeByGroup(op.getWeightGradient(), [&](int64_t, Span rows) {
      return contract(op, ContractionRole::WeightGradient,
                      take(dy, rows).transposed(), take(x, rows));
    });
  }
  if (isUsed(op.getBiasGradient()))
    writeByGroup(op.getBiasGradient(), [&](int64_t, Span rows) {
      return sumColumns(take(dy, rows));
    });
  return success();
}

void addContractOps(Semantics &semantics) {
  semantics.addFloating<GroupedLinearOp, GroupedLinearBackwardOp>(
      [](auto op, auto working) { return evaluate(op, working); });
  semantics.addFloating<LinearOp, LinearBackwardOp, MatmulOp, MatmulBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
