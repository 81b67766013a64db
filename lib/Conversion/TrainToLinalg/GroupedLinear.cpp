#include "../GroupSizes.h"
#include "../Lookup.h"
#include "../Size.h"
#include "Product.h"
#include "Runs.h"
#include "halfulp/Dialect/Train/Contract.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::conversion {

static constexpr auto kAdd = ordered::Combiner::Add;

namespace {
/// Sums each group's rows as `ordered.reduce` would sum them alone (N10). Only
/// the lanes that have a term take memory, so that small groups cost little.
class GroupSums {
public:
  GroupSums(TensorBuilder &builder, Value terms, Value sizes);

  Value build() { return sumBlocks(sumLanes(fillLanes())); }

private:
  Value mapSizes(function_ref<Scalar(Scalar)> formula);
  Value fillLanes();
  Value sumLanes(Value table);
  Value sumBlocks(Value sums);

  TensorBuilder &builder;
  Type i64;
  Value terms;
  Size rows, groups;
  /// No sizes make more blocks, or more lanes with a term.
  Size mostBlocks, mostLanes;
  Value sizes;
  /// Each group's rows, blocks, and lanes with a term.
  Runs rowRuns, blockRuns, laneRuns;
  Value blockOwners;
};
} // namespace

GroupSums::GroupSums(TensorBuilder &builder, Value terms, Value sizes)
    : builder(builder), i64(builder.getI64Type()), terms(terms),
      rows(builder, builder.shapeOf(terms).front()),
      groups(builder, builder.shapeOf(sizes).front()),
      mostBlocks(rows / kReductionBlock + groups),
      mostLanes(rows.atMost(mostBlocks * kReductionLanes)),
      sizes(checkGroupSizes(builder, sizes, rows)),
      rowRuns(builder, this->sizes),
      blockRuns(builder, mapSizes([](Scalar size) {
                  return (size + (kReductionBlock - 1)) / kReductionBlock;
                })),
      laneRuns(builder, mapSizes([](Scalar size) {
                 Scalar ofWhole = size / kReductionBlock * kReductionLanes;
                 return ofWhole +
                        minimum(size % kReductionBlock, kReductionLanes);
               })),
      blockOwners(blockRuns.findOwners(mostBlocks)) {}

Value GroupSums::mapSizes(function_ref<Scalar(Scalar)> formula) {
  return builder.generate(Extent(groups), i64,
                          [&](Point &at) { return formula(at(sizes)); });
}

/// A row for each lane with a term, and then one of zeros for all others.
Value GroupSums::fillLanes() {
  Value owners = rowRuns.findOwners(rows);
  Value lanes = builder.generate(Extent(rows), i64, [&](Point &at) {
    Scalar group = at(owners), row = at.coordinate(0).to(i64);
    Scalar term = row - rowRuns.getStart(group);
    Scalar lane = laneRuns.getStart(group);
    lane = lane + term / kReductionBlock * kReductionLanes;
    return lane + term % kReductionLanes;
  });
  return scatter(builder, kAdd, lanes, terms, mostLanes + 1);
}

/// The sum of each block. The blocks that no group has follow the last group's.
Value GroupSums::sumLanes(Value table) {
  Shape shape = {mostBlocks, kReductionLanes};
  Value lanes = builder.generate(shape, i64, [&](Point &at) {
    Scalar owner = at.leading(blockOwners), block = at.coordinate(0).to(i64);
    Scalar group = minimum(owner, at.count(groups) - 1);
    Scalar lane = (block - blockRuns.getStart(group)) * kReductionLanes;
    lane = lane + at.coordinate(1).to(i64);
    Scalar hasTerm = lane < laneRuns.getLength(group);
    Scalar row = laneRuns.getStart(group) + lane;
    return select(hasTerm, row, at.count(mostLanes));
  });
  shape.push_back(builder.shapeOf(terms).back());
  return builder.reduce(kAdd, gather(builder, table, lanes, shape), 1);
}

Value GroupSums::sumBlocks(Value sums) {
  Size width = rows.divideUp(kReductionBlock).atMost(kReductionLanes);
  Value lanes = builder.generate(Extent(mostBlocks), i64, [&](Point &at) {
    Scalar owner = at(blockOwners), block = at.coordinate(0).to(i64);
    Scalar group = minimum(owner, at.count(groups) - 1);
    Scalar lane = (block - blockRuns.getStart(group)) % kReductionLanes;
    return owner * at.count(width) + lane;
  });
  Value table = scatter(builder, kAdd, lanes, sums, groups * width);
  Shape shape = {groups, width, builder.shapeOf(terms).back()};
  return builder.reduce(kAdd, builder.reshape(table, shape), 1);
}

static Value lowerGroupedLinear(TensorBuilder &builder,
                                train::GroupedLinearOp op) {
  Product product{op.getInput(), builder.transposeMatrices(op.getWeight()),
                  ContractionRole::Forward};
  return product.buildGrouped(builder, op, op.getGroupSizes(), op.getBias());
}

static Values lowerGroupedLinearBackward(TensorBuilder &builder,
                                         train::GroupedLinearBackwardOp op) {
  Value dy = op.getGradient(), sizes = op.getGroupSizes();
  Product dx{dy, op.getWeight(), ContractionRole::InputGradient};
  Product dw{builder.transposeMatrices(dy), op.getInput(),
             ContractionRole::WeightGradient};
  Values gradients = {dx.buildGrouped(builder, op.getInputGradient(), sizes),
                      dw.buildGrouped(builder, op.getWeightGradient(), sizes)};
  if (Value db = op.getBiasGradient()) {
    Value terms = builder.convert(dy, getWorkingType(db));
    gradients.push_back(GroupSums(builder, terms, sizes).build());
  }
  return gradients;
}

void addGroupedLinearLowerings(Lowerings &lowerings) {
  lowerings.add<train::GroupedLinearOp>(lowerGroupedLinear);
  lowerings.add<train::GroupedLinearBackwardOp>(lowerGroupedLinearBackward);
}

} // namespace halfulp::conversion
