#include "halfulp/Dialect/Train/ClassLoss.h"

#include "../Lookup.h"
#include "Lowerings.h"

using namespace mlir;

namespace halfulp::conversion {

using ordered::Combiner;
using train::LossReduction;

namespace {
/// The lines of a loss, with their targets and the classes' weights. A point is
/// one of the input, or one of the lines.
template <typename Op>
struct Lines {
  Lines(TensorBuilder &builder, Op op)
      : builder(builder), op(op), working(getWorkingType(op->getResult(0))),
        i64(builder.getI64Type()), classes(op.getClassDimension()),
        input(builder.shapeOf(op.getInput())),
        lines(dropDimensions(input, classes)),
        all(getDimensions(0, lines.size())) {
    if (!op.hasProbabilities())
      indices = builder.generate(lines, i64, [&](Point &at) {
        return checkIndex(builder, at(op.getTarget()), input[classes],
                          isIgnored(at));
      });
  }

  /// The element of a tensor that has one for each line, or only one.
  Scalar ofLine(Point &at, Value tensor) {
    if (at.getShape().size() == lines.size() || builder.shapeOf(tensor).empty())
      return at.exact(tensor);
    Dimensions others = getDimensions(0, input.size());
    llvm::erase(others, classes);
    return at.exact(tensor, others);
  }

  Scalar isIgnored(Point &at) {
    return ofLine(at, op.getTarget()).to(i64) ==
           makeConstant(builder, op.getIgnoreIndexAttr());
  }
  Scalar unlessIgnored(Point &at, Scalar value) {
    return indices ? select(isIgnored(at), 0, value) : value;
  }
  Scalar isTarget(Point &at) {
    return at.coordinate(classes).to(i64) == ofLine(at, indices);
  }
  /// `x[t]`, at a point of the lines.
  Scalar pickInput(Point &at) {
    SmallVector<Scalar> position = at.coordinates();
    position.insert(position.begin() + classes,
                    at.exact(indices).to(builder.getIndexType()));
    return builder.extract(op.getInput(), position).to(working);
  }
  /// `value · w[t]`
  Scalar weighTarget(Point &at, Scalar value) {
    if (!op.getWeight())
      return value;
    Scalar t = ofLine(at, indices).to(builder.getIndexType());
    return value * builder.extract(op.getWeight(), t).to(working);
  }
  /// `value · w`, at a point of the input.
  Scalar weigh(Point &at, Scalar value) {
    if (!op.getWeight())
      return value;
    return value * at.exact(op.getWeight(), classes).to(working);
  }

  /// The `q` of a cross entropy.
  Scalar getDistribution(Point &at) {
    Scalar p =
        indices ? select(isTarget(at), at.constant(1), 0) : at(op.getTarget());
    if (op.getLabelSmoothing().isZero())
      return p;
    Scalar smoothing = getSmoothing(at);
    return p * (1 - smoothing) + smoothing / at.count(input[classes]);
  }
  Scalar getSmoothing(Point &at) {
    return at.constant(op.getLabelSmoothing().convertToDouble());
  }

  /// `value`, over `n` if the loss is a mean.
  Value divideForMean(Value value) {
    if (op.getReduction() != LossReduction::Mean)
      return value;
    Value n = builder.size(builder.product(lines)).getValue();
    if (indices)
      n = builder.sum(
          lines, all, op.getWeight() ? working : i64, [&](Point &at) {
            return unlessIgnored(at, weighTarget(at, at.constant(1)));
          });
    return builder.generate({}, working,
                            [&](Point &at) { return at(value) / at(n); });
  }

  /// The result, from the loss of each line that is not ignored.
  Value reduce(Formula loss) {
    Value losses = builder.generate(
        lines, working, [&](Point &at) { return unlessIgnored(at, loss(at)); });
    if (op.getReduction() == LossReduction::None)
      return losses;
    return divideForMean(builder.reduce(Combiner::Add, losses, all));
  }

  TensorBuilder &builder;
  Op op;
  Type working, i64;
  int64_t classes;
  Shape input, lines;
  /// The dimensions of `lines`.
  Dimensions all;
  /// The checked targets, or null for probabilities.
  Value indices;
};
} // namespace

/// Gives the formula of `s` at a point of the input.
template <typename Op>
static auto makeSurprise(Lines<Op> &lines, Value greatest, Value total) {
  Value logTotal = lines.builder.generate(
      lines.lines, lines.working, [&](Point &at) { return log(at(total)); });
  return [&lines, greatest, logTotal](Point &at) {
    Scalar shifted =
        at(lines.op.getInput()) - at.across(lines.classes, greatest);
    return at.across(lines.classes, logTotal) - shifted;
  };
}

static Values lowerCrossEntropy(TensorBuilder &builder,
                                train::CrossEntropyOp op) {
  Lines lines(builder, op);
  Value x = op.getInput();
  auto sum = [&](Formula term) {
    return builder.sum(lines.input, lines.classes, lines.working, term);
  };
  Value greatest = builder.reduce(
      Combiner::Max, builder.convert(x, lines.working), lines.classes);
  Value total = sum([&](Point &at) {
    return exp(at(x) - at.across(lines.classes, greatest));
  });
  if (!op.isDistribution())
    return {lines.reduce([&](Point &at) {
              Scalar shifted = lines.pickInput(at) - at(greatest);
              return lines.weighTarget(at, log(at(total)) - shifted);
            }),
            greatest, total};

  auto s = makeSurprise(lines, greatest, total);
  Value losses = sum([&](Point &at) {
    return lines.weigh(at, lines.getDistribution(at)) * s(at);
  });
  return {lines.reduce([&](Point &at) { return at(losses); }), greatest, total};
}

static Values lowerCrossEntropyBackward(TensorBuilder &builder,
                                        train::CrossEntropyBackwardOp op) {
  Lines lines(builder, op);
  Type working = lines.working;
  int64_t classes = lines.classes;
  Value scaled = lines.divideForMean(op.getGradient());
  auto g = [&](Point &at) { return lines.ofLine(at, scaled).to(working); };
  auto qw = [&](Point &at) {
    return lines.weigh(at, lines.getDistribution(at));
  };
  Value mass = builder.sum(lines.input, classes, working, qw);
  Values gradients = {builder.generate(lines.input, working, [&](Point &at) {
    Scalar e = exp(at(op.getInput()) - at.across(classes, op.getMaximum())) /
               at.across(classes, op.getTotal());
    return lines.unlessIgnored(
        at,
        op.isDistribution()
            ? (e * at.across(classes, mass) - qw(at)) * g(at)
            : (e - lines.getDistribution(at)) * lines.weighTarget(at, g(at)));
  })};
  if (!op.hasProbabilities())
    return gradients;

  auto s = makeSurprise(lines, op.getMaximum(), op.getTotal());
  gradients.push_back(builder.generate(lines.input, working, [&](Point &at) {
    return lines.weigh(at, s(at) * g(at)) * (1 - lines.getSmoothing(at));
  }));
  Dimensions others = getDimensions(0, lines.input.size());
  llvm::erase(others, classes);
  if (op.getWeight())
    gradients.push_back(
        builder.sum(lines.input, others, working, [&](Point &at) {
          return (s(at) * g(at)) * lines.getDistribution(at);
        }));
  return gradients;
}

static Value lowerNllLoss(TensorBuilder &builder, train::NllLossOp op) {
  Lines lines(builder, op);
  return lines.reduce(
      [&](Point &at) { return lines.weighTarget(at, -lines.pickInput(at)); });
}

static Value lowerNllLossBackward(TensorBuilder &builder,
                                  train::NllLossBackwardOp op) {
  Lines lines(builder, op);
  Value g = lines.divideForMean(op.getGradient());
  Value picked = builder.generate(lines.lines, lines.working, [&](Point &at) {
    return lines.unlessIgnored(at, -lines.weighTarget(at, at(g)));
  });
  return builder.generate(lines.input, lines.working, [&](Point &at) {
    return select(lines.isTarget(at), lines.ofLine(at, picked), 0);
  });
}

void addClassLossLowerings(Lowerings &lowerings) {
  lowerings.add<train::CrossEntropyOp>(lowerCrossEntropy);
  lowerings.add<train::CrossEntropyBackwardOp>(lowerCrossEntropyBackward);
  lowerings.add<train::NllLossOp>(lowerNllLoss);
  lowerings.add<train::NllLossBackwardOp>(lowerNllLossBackward);
}

} // namespace halfulp::conversion
