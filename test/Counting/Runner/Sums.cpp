#include "Sums.h"

#include "halfulp/Compiler/Pipelines.h"
#include "halfulp/Dialect/Ordered/Ops.h"
#include "halfulp/Dialect/Train/Precision.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Pass/PassManager.h"

#include <cmath>

using namespace mlir;

namespace halfulp::counting {

bool declaresSum(OperationName name) {
  return name.hasInterface<AccumulatingOpInterface>() ||
         name.getStringRef() == train::GradientSumOp::getOperationName();
}

static bool isAddition(Operation *op) {
  return isa_and_present<arith::AddFOp, arith::SubFOp, math::FmaOp>(op);
}

/// Whether `op` ends a chain of `count` additions.
static bool endsChain(Operation *op, int count) {
  if (!isAddition(op))
    return false;
  return count == 1 || llvm::any_of(op->getOperands(), [&](Value operand) {
           return endsChain(operand.getDefiningOp(), count - 1);
         });
}

static bool isRepeated(Operation *op) {
  auto structured = op->getParentOfType<linalg::LinalgOp>();
  return op->getParentOfType<LoopLikeOpInterface>() ||
         (structured && structured.getNumReductionLoops() > 0);
}

/// A product needs an accumulator as a sum does.
static bool accumulates(ordered::Combiner combiner) {
  return combiner == ordered::Combiner::Add ||
         combiner == ordered::Combiner::Mul;
}

static bool combinesTerms(Operation *op) {
  if (auto reduce = dyn_cast<ordered::ReduceOp>(op))
    return accumulates(reduce.getCombiner());
  if (auto scan = dyn_cast<ordered::ScanOp>(op))
    return accumulates(scan.getCombiner());
  if (auto scatter = dyn_cast<ordered::ScatterOp>(op))
    return accumulates(scatter.getCombiner());
  // Quantizing takes maxima, and a Hadamard transform has steps of its own.
  if (isa_and_present<ordered::OrderedDialect>(op->getDialect()))
    return !isa<ordered::QuantizeOp, ordered::SortOp>(op);
  // No formula for one element adds four terms in a row.
  return endsChain(op, 3) || (isAddition(op) && isRepeated(op));
}

FailureOr<SmallVector<Sum>> lowerAndFindSums(ModuleOp module) {
  MLIRContext *context = module.getContext();
  PassManager legalize(context), lower(context);
  buildLegalPipeline(legalize, {});
  buildLinalgPipeline(lower, Chip::Cpu);
  if (failed(legalize.run(module)))
    return failure();
  // What an op is lowered to keeps its location.
  module.walk([](Operation *op) {
    op->setLoc(NameLoc::get(op->getName().getIdentifier(), op->getLoc()));
  });
  if (failed(lower.run(module)))
    return failure();

  SmallVector<Sum> sums;
  module.walk([&](Operation *op) {
    if (!combinesTerms(op))
      return;
    OperationName origin(op->getLoc()->findInstanceOf<NameLoc>().getName(),
                         context);
    for (OpResult result : op->getResults())
      sums.push_back({result, origin});
  });
  return sums;
}

static Value clamp(OpBuilder &builder, Value scalar, double limit) {
  Location location = scalar.getLoc();
  Type type = scalar.getType();
  auto bound = [&](double number) -> Value {
    TypedAttr attribute = type.isInteger()
                              ? TypedAttr(IntegerAttr::get(type, number))
                              : FloatAttr::get(type, number);
    return arith::ConstantOp::create(builder, location, attribute);
  };
  if (type.isInteger())
    return arith::MinSIOp::create(builder, location, scalar, bound(limit));
  Value below =
      arith::MinimumFOp::create(builder, location, scalar, bound(limit));
  return arith::MaximumFOp::create(builder, location, below, bound(-limit));
}

void stall(const Sum &sum, double limit) {
  OpResult value = sum.value;
  Operation *op = value.getOwner();
  // Attention shows its sum of weights only as a logarithm.
  if (isa<ordered::AttentionOp>(op) && value.getResultNumber() == 1)
    limit = std::log(limit);

  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  OpBuilder builder(op->getNextNode());
  Value stalled;
  if (auto type = dyn_cast<RankedTensorType>(value.getType())) {
    Value init =
        cast<DestinationStyleOpInterface>(op).getTiedOpOperand(value)->get();
    SmallVector<AffineMap> maps(2,
                                builder.getMultiDimIdentityMap(type.getRank()));
    SmallVector<utils::IteratorType> iterators(type.getRank(),
                                               utils::IteratorType::parallel);
    auto body = [&](OpBuilder &inner, Location location, ValueRange elements) {
      linalg::YieldOp::create(inner, location,
                              clamp(inner, elements.front(), limit));
    };
    stalled = linalg::GenericOp::create(builder, op->getLoc(), type, value,
                                        init, maps, iterators, body)
                  .getResult(0);
  } else {
    stalled = clamp(builder, value, limit);
  }
  for (OpOperand *use : uses)
    use->set(stalled);
}

} // namespace halfulp::counting
