#include "halfulp/Numerics/Attention.h"
#include "Decompositions.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

// The names are those in the description of `train.attention`.

constexpr int64_t kQueries = 2, kKeys = 3;

namespace {
/// The steps that forward and backward share.
template <typename Op>
struct Scores {
  Scores(TensorBuilder &builder, Op op)
      : builder(builder), op(op),
        working(getElementTypeOrSelf(op.getInit().front())),
        products(chain(op.getQuery(), builder.transposeMatrices(op.getKey()))),
        shape(builder.shapeOf(products)) {}

  /// `lhs ⊙ rhs` as one unbroken chain.
  Value chain(Value lhs, Value rhs) {
    Shape product = builder.shapeOf(lhs);
    Span terms = getAll(
        builder, std::exchange(product.back(), builder.shapeOf(rhs).back()));
    return builder.generate(product, working, [&](Point &at) {
      return continueChain(builder, at.constant(0), lhs, rhs, at.coordinates(),
                           terms);
    });
  }

  Scalar scale(Scalar x) { return x * op.getScale().convertToDouble(); }

  /// The score of a key that is not hidden.
  Scalar visible(Point &at) {
    Scalar s = scale(at(products));
    return op.getBias() ? s + at(op.getBias()) : s;
  }

  /// `x`, or `replacement` where the key is hidden.
  Scalar hide(Point &at, Scalar x, double replacement) {
    if (op.getBias())
      x = select(at(op.getBias()) == -kInfinity, replacement, x);
    if (op.getCausal())
      x = select(at.coordinate(kKeys) > at.coordinate(kQueries), replacement,
                 x);
    return x;
  }

  Scalar keep(Point &at, Scalar x) {
    if (!op.getSeed())
      return x;
    return x * at.keep(op.getSeed(), op.getStream(),
                       op.getDropout().convertToDouble());
  }

  Scalar exp(Scalar x) {
    return {builder, numerics::buildAttentionExp(
                         builder, builder.getLoc(),
                         getElementTypeOrSelf(op.getValue()), x.getValue())};
  }

  /// A tensor of `round(formula)` for each score.
  Value round(Formula formula) {
    return builder.generate(shape, working, [&](Point &at) {
      return formula(at).to(getElementTypeOrSelf(op.getValue()));
    });
  }

  TensorBuilder &builder;
  Op op;
  Type working;
  Value products;
  Shape shape;
};
} // namespace

Values decompose(TensorBuilder &builder, ordered::AttentionOp op) {
  Scores scores(builder, op);
  Type working = scores.working;
  Extent keys = scores.shape[kKeys];
  Extent blocks = builder.countBlocks(keys, kAttentionKeyBlock);
  auto forEachQuery = [&](Extent count, Formula formula) {
    Shape shape = scores.shape;
    shape.back() = count;
    return builder.generate(shape, working, formula);
  };

  Value s = forEachQuery(keys, [&](Point &at) {
    return scores.hide(at, scores.visible(at), -kInfinity);
  });
  // `m` before each block, and after the last.
  Value m = forEachQuery(builder.add(blocks, 1), [&](Point &at) {
    Coordinates here = at.coordinates();
    Scalar end = minimum(here.back() * builder.size(kAttentionKeyBlock),
                         builder.size(keys));
    auto takeKey = [&](Scalar key, Scalar greatest) {
      return maximum(greatest, builder.extract(s, withLast(here, key)));
    };
    return accumulate(builder, {builder.size(0), end}, at.constant(-kInfinity),
                      takeKey);
  });
  auto b = [&](const Coordinates &query, Scalar block) {
    Scalar next = builder.extract(m, withLast(query, block + 1));
    return select(next != -kInfinity, next, 0);
  };
  Value a = forEachQuery(blocks, [&](Point &at) {
    Coordinates here = at.coordinates();
    return scores.exp(builder.extract(m, here) - b(here, here.back()));
  });
  Value p = forEachQuery(keys, [&](Point &at) {
    Coordinates here = at.coordinates();
    return scores.exp(at(s) -
                      b(here, here.back() / builder.size(kAttentionKeyBlock)));
  });
  Value sums = sumBlocks(builder, p, kKeys, blocks, kAttentionKeyBlock);
  Value weights =
      scores.round([&](Point &at) { return scores.keep(at, at(p)); });

  Span allBlocks = getAll(builder, blocks);
  Value l = forEachQuery(1, [&](Point &at) {
    Coordinates here = at.coordinates();
    auto takeBlock = [&](Scalar block, Scalar running) {
      here.back() = block;
      return running * builder.extract(a, here) + builder.extract(sums, here);
    };
    return accumulate(builder, allBlocks, at.constant(0), takeBlock);
  });
  Extent width = builder.shapeOf(op.getValue()).back();
  Value result = forEachQuery(width, [&](Point &at) {
    Coordinates here = at.coordinates();
    auto takeBlock = [&](Scalar block, Scalar running) {
      Scalar scaled = running * builder.extract(a, withLast(here, block));
      return continueChain(builder, scaled, weights, op.getValue(), here,
                           getBlock(builder, block, kAttentionKeyBlock, keys));
    };
    Scalar o = accumulate(builder, allBlocks, at.constant(0), takeBlock);
    return select(at(l) == 0, 0, o / at(l) + 0);
  });
  Value lse = forEachQuery(1, [&](Point &at) {
    Scalar last =
        builder.extract(m, withLast(at.coordinates(), builder.size(blocks)));
    return select(at(l) == 0, kInfinity, last + log(at(l)));
  });
  return {result, builder.reshape(lse, ArrayRef(scores.shape).drop_back())};
}

Values decompose(TensorBuilder &builder, ordered::AttentionBackwardOp op) {
  Scores scores(builder, op);
  Value dO = op.getGradient();
  auto p = [&](Point &at) {
    return scores.exp(scores.visible(at) - at.leading(op.getLse()));
  };
  Value weights = scores.round(
      [&](Point &at) { return scores.keep(at, scores.hide(at, p(at), 0)); });
  Value dP = scores.chain(dO, builder.transposeMatrices(op.getValue()));
  Value dS = scores.round([&](Point &at) {
    Scalar slope = scores.keep(at, at(dP)) - at.leading(op.getDelta());
    return scores.hide(at, p(at) * slope, 0);
  });

  auto gradient = [&](Value lhs, Value rhs, bool isScaled) {
    Value product = scores.chain(lhs, rhs);
    return builder.generate(
        builder.shapeOf(product), scores.working, [&](Point &at) {
          return (isScaled ? scores.scale(at(product)) : at(product)) + 0;
        });
  };
  return {
      gradient(dS, op.getKey(), /*isScaled=*/true),
      gradient(builder.transposeMatrices(dS), op.getQuery(), /*isScaled=*/true),
      gradient(builder.transposeMatrices(weights), dO, /*isScaled=*/false)};
}

} // namespace halfulp::conversion
