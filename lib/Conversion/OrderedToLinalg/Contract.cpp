#include "../GroupSizes.h"
#include "Decompositions.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::conversion {

/// `chain` after one more multiply-add.
static Scalar addProduct(Scalar chain, Scalar lhs, Scalar rhs) {
  Scalar a = lhs.to(chain.getType());
  return a.apply<math::FmaOp>(rhs.to(chain.getType()), chain);
}

/// The elements of `lhs` and `rhs` that `term` multiplies. `inLhs` and `inRhs`
/// have their other coordinates.
static std::pair<Scalar, Scalar> getFactors(TensorBuilder &builder, Value lhs,
                                            Value rhs, const Coordinates &inLhs,
                                            Coordinates inRhs, Scalar term) {
  inRhs.end()[-2] = term;
  Scalar a = builder.extract(lhs, withLast(inLhs, term));
  return {a, builder.extract(rhs, inRhs)};
}

static Scalar continueChain(TensorBuilder &builder, Scalar start, Value lhs,
                            Value rhs, const Coordinates &inLhs,
                            const Coordinates &inRhs, Span terms) {
  return accumulate(builder, terms, start, [&](Scalar term, Scalar chain) {
    auto [a, b] = getFactors(builder, lhs, rhs, inLhs, inRhs, term);
    return addProduct(chain, a, b);
  });
}

Scalar continueChain(TensorBuilder &builder, Scalar start, Value lhs, Value rhs,
                     const Coordinates &coordinates, Span terms) {
  return continueChain(builder, start, lhs, rhs, coordinates, coordinates,
                       terms);
}

/// Carries `zero` through `next(piece, running)`, for each piece of `terms`
/// that is `length` long, or the last.
static Scalar accumulatePieces(TensorBuilder &builder, Span terms,
                               int64_t length, Scalar zero,
                               function_ref<Scalar(Span, Scalar)> next) {
  return accumulate(
      builder, terms, zero,
      [&](Scalar first, Scalar running) {
        Scalar own = minimum(terms.end - first, builder.size(length));
        return next({first, first + own}, running);
      },
      length);
}

/// One element's sum over `terms`, in the order of `op`.
static Scalar sumTerms(TensorBuilder &builder,
                       ordered::ContractionOpInterface op, Scalar zero,
                       const Coordinates &inLhs, const Coordinates &inRhs,
                       Span terms) {
  auto getChain = [&](Span chain) {
    return continueChain(builder, zero, op.getLhs(), op.getRhs(), inLhs, inRhs,
                         chain);
  };
  auto addChain = [&](Span chain, Scalar sum) {
    OperandRange scales = op.getChainScales();
    if (scales.empty())
      return sum + getChain(chain);
    auto [a, b] = getFactors(builder, scales[0], scales[1], inLhs, inRhs,
                             chain.first / kChainTerms);
    Scalar scale = a * b;
    return addProduct(sum, getChain(chain), scale);
  };
  return accumulatePieces(
      builder, terms, op.getSegment(), zero, [&](Span segment, Scalar total) {
        return total + (op.getChained()
                            ? accumulatePieces(builder, segment, kChainTerms,
                                               zero, addChain)
                            : getChain(segment));
      });
}

template <typename Op>
static Value generateResult(TensorBuilder &builder, Op op, Formula formula) {
  return builder.generate(builder.shapeOf(op.getInit()),
                          getElementTypeOrSelf(op.getInit()), formula);
}

Values decompose(TensorBuilder &builder, ordered::ContractOp op) {
  Span terms = getAll(builder, builder.shapeOf(op.getLhs()).back());
  return {generateResult(builder, op, [&](Point &at) {
    Coordinates here = at.coordinates();
    return sumTerms(builder, op, at.constant(0), here, here, terms);
  })};
}

/// Where each of the groups of `sizes` ends.
static Value findEnds(TensorBuilder &builder, Value sizes) {
  return builder.generate(builder.shapeOf(sizes), Type(), [&](Point &at) {
    Span groups = {builder.size(0), at.coordinate(0) + 1};
    return accumulate(
        builder, groups, builder.size(0), [&](Scalar group, Scalar end) {
          return end + builder.extract(sizes, group).to(end.getType());
        });
  });
}

/// The group of each of `rows`: how many groups end before it.
static Value findGroups(TensorBuilder &builder, Value ends, Extent rows) {
  Span groups = getAll(builder, builder.shapeOf(ends).front());
  return builder.generate(rows, Type(), [&](Point &at) {
    Scalar row = at.coordinate(0);
    return accumulate(builder, groups, builder.size(0),
                      [&](Scalar group, Scalar count) {
                        Scalar hasEnded = builder.extract(ends, group) <= row;
                        return select(hasEnded, count + 1, count);
                      });
  });
}

Values decompose(TensorBuilder &builder, ordered::GroupedContractOp op) {
  Shape left = builder.shapeOf(op.getLhs());
  bool cutsRows = op.getGrouping() == ordered::Grouping::Rows;
  Value sizes = checkGroupSizes(builder, op.getGroupSizes(),
                                left[cutsRows ? 0 : 1], op.getMultiple());
  Value ends = findEnds(builder, sizes);
  Value groups = cutsRows ? findGroups(builder, ends, left[0]) : Value();
  return {generateResult(builder, op, [&](Point &at) {
    Coordinates inRhs = at.coordinates();
    Scalar group = cutsRows ? at.exactLeading(groups) : inRhs.front();
    Coordinates inLhs(ArrayRef(inRhs).take_back(2));
    Span terms = getAll(builder, left[1]);
    if (cutsRows) {
      inRhs.insert(inRhs.begin(), group);
    } else {
      inRhs = inLhs;
      terms.end = at.exactLeading(ends);
      terms.first = terms.end - at.exactLeading(sizes).to(group.getType());
    }
    Scalar sum = sumTerms(builder, op, at.constant(0), inLhs, inRhs, terms);
    if (Value scale = op.getGroupScale())
      sum = sum * builder.extract(scale, group).to(sum.getType());
    if (Value bias = op.getBias())
      sum = sum + builder.extract(bias, {group, inLhs.back()});
    return sum;
  })};
}

Values decompose(TensorBuilder &builder, ordered::DotOp op) {
  Span terms = getAll(builder, builder.shapeOf(op.getLhs()).front());
  return {generateResult(builder, op, [&](Point &at) {
    Coordinates here = at.coordinates();
    Scalar zero = at.constant(0);
    auto addTerm = [&](Scalar term, Scalar chain) {
      Coordinates inFactors = {term};
      inFactors.append(here);
      Scalar a = builder.extract(op.getLhs(), inFactors);
      return addProduct(chain, a, builder.extract(op.getRhs(), inFactors));
    };
    return accumulatePieces(
        builder, terms, op.getSegment(), zero, [&](Span segment, Scalar total) {
          return total + accumulate(builder, segment, zero, addTerm);
        });
  })};
}

} // namespace halfulp::conversion
