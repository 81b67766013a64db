#include "LaneSum.h"

#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::cpu {

Value foldLanes(KernelBuilder &builder, ordered::Combiner combiner,
                SmallVector<Value> vectors) {
  auto combine = [&](Value low, Value high) {
    return ordered::combine(builder, builder.getLoc(), combiner, low, high);
  };
  for (size_t half = vectors.size() / 2; half; half /= 2)
    for (size_t index : llvm::seq(half))
      vectors[index] = combine(vectors[index], vectors[index + half]);
  Value lanes = vectors.front();
  if (codegen::getWidth(lanes) == 1)
    return lanes;
  for (int64_t half = codegen::getWidth(lanes) / 2; half; half /= 2) {
    auto take = [&](int64_t first) -> Value {
      return vector::ShuffleOp::create(
          builder, lanes, lanes,
          llvm::to_vector(llvm::seq(first, first + half)));
    };
    Value low = take(0);
    lanes = combine(low, take(half));
  }
  return vector::ExtractOp::create(builder, lanes, 0);
}

LaneSum::LaneSum(KernelBuilder &builder, ordered::ReduceOp op, Integer terms,
                 int64_t width)
    : builder(builder), combiner(op.getCombiner()),
      identity(
          ordered::getIdentity(combiner, getElementTypeOrSelf(op.getInput()))),
      width(width) {
  // Lanes that no term reaches hold the identity, and change nothing.
  laneCount = std::clamp<int64_t>(
      llvm::PowerOf2Ceil(terms.getConstant().value_or(kReductionLanes)), width,
      kReductionLanes);
  lanes = builder.allocate(identity.getType(), laneCount);
  Value start = builder.constant(identity, width);
  for (int64_t lane = 0; lane < laneCount; lane += width)
    builder.store(start, lanes, lane);
}

void LaneSum::add(Value terms, Integer first, Value mask) {
  Integer lane = first % laneCount;
  terms = builder.select(mask, terms, builder.constant(identity));
  Value sums =
      builder.load(identity.getType(), lanes, lane, codegen::getWidth(terms));
  builder.store(
      ordered::combine(builder, builder.getLoc(), combiner, sums, terms), lanes,
      lane);
}

Value LaneSum::finish() {
  SmallVector<Value> vectors;
  for (int64_t lane = 0; lane < laneCount; lane += width)
    vectors.push_back(builder.load(identity.getType(), lanes, lane, width));
  return foldLanes(builder, combiner, vectors);
}

} // namespace halfulp::cpu
