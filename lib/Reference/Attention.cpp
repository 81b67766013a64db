#include "halfulp/Dialect/Train/Attention.h"

#include "Dropout.h"
#include "Orders.h"
#include "Semantics.h"
#include "halfulp/Numerics/CoarseExp.h"
#include "halfulp/Support/Order.h"

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

namespace {

/// What forward and backward have in common. Heads count through the batch.
template <typename T>
class Heads {
public:
  template <typename Op>
  Heads(Op op, Working<T> working)
      : op(op), operandType(op.getValue().getType().getElementType()),
        count(countElements(working.sizes(op.getQuery()).take_front(2))),
        queries(working.sizes(op.getQuery())[2]),
        keys(working.sizes(op.getKey())[2]),
        depth(working.sizes(op.getKey())[3]),
        width(working.sizes(op.getValue())[3]),
        scale(static_cast<T>(op.getScale().convertToDouble())),
        allQueries(working.read(op.getQuery())),
        allKeys(working.read(op.getKey())),
        allValues(working.read(op.getValue())), isCausal(op.getCausal()) {
    if (op.getMask()) {
      SmallVector<int64_t> shape(working.sizes(op.getQuery()));
      shape.back() = keys;
      mask = working.read(op.getMask(), shape);
      isMaskAdded = isa<FloatType>(op.getMask().getType().getElementType());
    }
    if (op.getSeed())
      dropout.emplace(working.frame.getInteger(op.getSeed()), op.getStream(),
                      op.getDropout().convertToDouble());
  }

  Matrix<T> q(int64_t head) const {
    return {operandType, allQueries, queries, depth, head};
  }
  Matrix<T> k(int64_t head) const {
    return {operandType, allKeys, keys, depth, head};
  }
  Matrix<T> v(int64_t head) const {
    return {operandType, allValues, keys, width, head};
  }

  /// In these three, `score` counts through one head's `[queries, keys]`.
  bool isHidden(int64_t head, int64_t score) const {
    if (isCausal && score % keys > score / keys)
      return true;
    return !mask.empty() &&
           mask[getIndex(head, score)] == (isMaskAdded ? -kInfinity<T> : 0);
  }

  T applyKeep(T x, int64_t head, int64_t score) const {
    return dropout ? x * dropout->keep<T>(getIndex(head, score)) : x;
  }

  std::vector<T> computeScores(int64_t head) const {
    std::vector<T> s = chain(op, q(head), k(head).transposed());
    for (int64_t score = 0; score < queries * keys; ++score) {
      s[score] *= scale;
      if (isMaskAdded)
        s[score] += mask[getIndex(head, score)];
      if (isHidden(head, score))
        s[score] = -kInfinity<T>;
    }
    return s;
  }

  T exp(T x) const {
    if constexpr (std::is_same_v<T, float>)
      if (operandType.isBF16() || operandType.isF16())
        return numerics::coarseExp(x);
    return reference::exp(x);
  }

  std::vector<T> round(const std::vector<T> &x) const {
    return roundTo(operandType, x);
  }

  Operation *const op;
  const Type operandType;
  const int64_t count, queries, keys, depth, width;
  const T scale;

private:
  int64_t getIndex(int64_t head, int64_t score) const {
    return head * queries * keys + score;
  }

  std::vector<T> allQueries, allKeys, allValues, mask;
  bool isCausal, isMaskAdded = false;
  std::optional<Dropout> dropout;
};

/// One query's online softmax.
template <typename T>
struct Row {
  T m = -kInfinity<T>, l = 0;
  std::vector<T> o;
};

} // namespace

template <typename T>
static Row<T> attend(const Heads<T> &heads, int64_t head, int64_t query,
                     ArrayRef<T> scores) {
  Row<T> row{.o = std::vector<T>(heads.width)};
  for (int64_t start = 0; start < heads.keys; start += kAttentionKeyBlock) {
    Matrix<T> v = heads.v(head).takeRows(start, kAttentionKeyBlock);
    int64_t first = query * heads.keys + start;
    std::vector<T> p = scores.slice(first, v.rows);

    T m = maximum(row.m, greatest(p));
    T b = m == -kInfinity<T> ? 0 : m;
    T a = heads.exp(row.m - b);
    for (T &element : p)
      element = heads.exp(element - b);
    row.l = row.l * a + sum(p);

    for (int64_t key = 0; key < v.rows; ++key)
      p[key] = heads.applyKeep(p[key], head, first + key);
    p = heads.round(p);
    for (T &element : row.o)
      element *= a;
    row.o = chain(heads.op, Matrix(heads.operandType, p, 1, v.rows), v,
                  std::move(row.o));
    row.m = m;
  }
  return row;
}

template <typename T>
static void evaluate(AttentionOp op, Working<T> working) {
  Heads heads(op, working);
  std::vector<T> result, lse;
  for (int64_t head = 0; head < heads.count; ++head) {
    std::vector<T> scores = heads.computeScores(head);
    for (int64_t query = 0; query < heads.queries; ++query) {
      Row<T> row = attend<T>(heads, head, query, scores);
      for (T o : row.o)
        result.push_back(row.l == 0 ? 0 : o / row.l + 0);
      lse.push_back(row.l == 0 ? kInfinity<T> : row.m + log(row.l));
    }
  }
  working.write(op.getResult(), result);
  working.write(op.getLse(), lse);
}

template <typename T>
static void evaluate(AttentionBackwardOp op, Working<T> working) {
  Heads heads(op, working);
  std::vector<T> gradient = working.read(op.getGradient());
  std::vector<T> output = working.read(op.getOutput());
  std::vector<T> lse = working.read(op.getLse()), delta(lse.size());
  Lines rows(working.sizes(op.getOutput()), 3);
  for (auto [row, total] : llvm::enumerate(delta))
    total = sumOfProducts(rows.take(gradient, row), rows.take(output, row));

  std::vector<T> dQ, dK, dV;
  auto append = [](std::vector<T> &to, const std::vector<T> &product, T scale) {
    for (T element : product)
      to.push_back(element * scale + 0);
  };
  for (int64_t head = 0; head < heads.count; ++head) {
    Matrix dO(getElementTypeOrSelf(op.getGradient()), gradient, heads.queries,
              heads.width, head);
    std::vector<T> s = heads.computeScores(head), kept(s.size()), dS(s.size());
    std::vector<T> dP = chain(op, dO, heads.v(head).transposed());
    for (int64_t score = 0; score < heads.queries * heads.keys; ++score) {
      if (heads.isHidden(head, score))
        continue;
      int64_t row = head * heads.queries + score / heads.keys;
      T p = heads.exp(s[score] - lse[row]);
      kept[score] = heads.applyKeep(p, head, score);
      dS[score] = p * (heads.applyKeep(dP[score], head, score) - delta[row]);
    }
    kept = heads.round(kept);
    dS = heads.round(dS);

    Matrix weights(heads.operandType, kept, heads.queries, heads.keys);
    Matrix slopes(heads.operandType, dS, heads.queries, heads.keys);
    if (isUsed(op.getQueryGradient()))
      append(dQ, chain(op, slopes, heads.k(head)), heads.scale);
    if (isUsed(op.getKeyGradient()))
      append(dK, chain(op, slopes.transposed(), heads.q(head)), heads.scale);
    if (isUsed(op.getValueGradient()))
      append(dV, chain(op, weights.transposed(), dO), 1);
  }
  working.write(op.getQueryGradient(), dQ);
  working.write(op.getKeyGradient(), dK);
  working.write(op.getValueGradient(), dV);
}

void addAttentionOps(Semantics &semantics) {
  semantics.addFloating<AttentionOp, AttentionBackwardOp>(
      [](auto op, auto working) { evaluate(op, working); });
}

} // namespace halfulp::reference
