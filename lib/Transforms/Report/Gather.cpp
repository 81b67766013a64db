// Reads the report's data from a legal module.

#include "Autodiff/Saved.h"
#include "Report/Roundings.h"
#include "Rules.h"
#include "halfulp/Dialect/Train/Quantize.h"
#include "halfulp/Support/Names.h"
#include "halfulp/Support/Order.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;
using namespace halfulp::train::report;

static Place getPlace(Location location) {
  auto place = location->findInstanceOf<FileLineColLoc>();
  if (!place)
    return {.module = getModulePath(location)};
  return {place.getFilename().getValue(), place.getLine(),
          getModulePath(location)};
}

/// The floating formats that the used results read, or else all their types.
static SmallVector<std::string> getOperandFormats(Operation *op) {
  auto destination = dyn_cast<DestinationStyleOpInterface>(op);
  SetVector<Type> floating, others;
  for (OpOperand &operand : op->getOpOperands()) {
    if (!isa<ShapedType>(operand.get().getType()) || !isRead(operand) ||
        (destination && destination.isDpsInit(&operand)))
      continue;
    Type element = getElementTypeOrSelf(operand.get());
    (isa<FloatType>(element) ? floating : others).insert(element);
  }
  return llvm::map_to_vector(floating.empty() ? others : floating,
                             [](Type type) { return getFormatName(type); });
}

static void describeProduct(QuantizedMatmulOp product, Chip chip,
                            ListedOp &op) {
  auto [lhs, rhs] = product.getQuantizers();
  op.operands = {getFormatName(lhs).str()};
  if (rhs.format != lhs.format)
    op.operands.push_back(getFormatName(rhs).str());
  op.detail = llvm::formatv("the {0} product of the recipe <{1}>",
                            stringifyRole(product.getRole()),
                            getParameters(product.getRecipeAttr()));
  if (chip == Chip::Cpu)
    op.emulatedIn = op.accumulator;
  else if (lhs.needsDecoding() || rhs.needsDecoding())
    op.emulatedIn = BFloat16Type::get(product.getContext());
  else if (!hasFp8Unit(chip))
    op.emulatedIn = Float16Type::get(product.getContext());
}

/// The op that rounds `result` on behalf of the op that made it, or null.
static Operation *findOwnRounding(OpResult result) {
  for (OpOperand &use : result.getUses()) {
    Operation *user = use.getOwner();
    if (!isConversion(user) || &use != &user->getOpOperands().back())
      continue;
    // One contribution may go to several gradients, which round it themselves.
    if (isa<GradientSumOp>(user)
            ? result.hasOneUse()
            : getOrigin(user->getLoc()).reason == Reason::Result)
      return user;
  }
  return nullptr;
}

namespace {
class Gatherer {
public:
  explicit Gatherer(func::FuncOp function);
  Function run();

private:
  Site getSite(Operation *op) const;
  ListedOp describe(Operation *op) const;
  Saved describe(BlockArgument argument, SavedAttr saved);

  func::FuncOp function, forward;
  TargetAttr target;
  DenseMap<Operation *, int64_t> positions;
  /// The locations of the arguments, whose lines say little.
  DenseSet<Location> signature;
};
} // namespace

Gatherer::Gatherer(func::FuncOp function)
    : function(function), forward(getForward(function)),
      target(TargetAttr::lookup(function)) {
  for (auto [position, op] : llvm::enumerate(function.getOps()))
    positions[&op] = static_cast<int64_t>(position);
  func::FuncOp taker = forward && !forward.isExternal() ? forward : function;
  for (BlockArgument argument : taker.getArguments())
    signature.insert(argument.getLoc());
}

Site Gatherer::getSite(Operation *op) const {
  Location location = op->getLoc();
  // An argument's gradient is shown where its last contribution comes from.
  if (isa<GradientSumOp>(op) && signature.contains(location))
    location = op->getOperands().back().getLoc();
  Operation *outermost = op;
  while (!positions.contains(outermost))
    outermost = outermost->getParentOp();
  return {positions.at(outermost), getPlace(location), isRecomputed(outermost)};
}

ListedOp Gatherer::describe(Operation *op) const {
  ListedOp described = {.site = getSite(op),
                        .name = op->getName().stripDialect(),
                        .operands = getOperandFormats(op),
                        .accumulator = getAccumulator(op, target),
                        .onlyMoves = op->hasTrait<MovesElements>()};
  // Plain linalg sums in its destination, which legalization has widened.
  if (auto loops = dyn_cast<linalg::LinalgOp>(op);
      loops && loops.getNumReductionLoops())
    described.accumulator = getElementTypeOrSelf(op->getResult(0));
  auto accumulating = dyn_cast<AccumulatingOpInterface>(op);
  for (OpResult result : op->getResults()) {
    if (result.use_empty() ||
        (accumulating &&
         llvm::is_contained(accumulating.getStatistics(), result)))
      continue;
    Output &output = described.results.emplace_back(
        Output{result.getResultNumber(), result.getType(),
               getElementTypeOrSelf(result), std::nullopt});
    if (Operation *rounding = findOwnRounding(result);
        rounding && !findRoundings(rounding).empty()) {
      output.seenAs = getElementTypeOrSelf(rounding->getResult(0));
      output.roundedAt = getSite(rounding).position;
      described.onlyMoves = false;
    }
  }
  if (auto product = dyn_cast<QuantizedMatmulOp>(op))
    describeProduct(product, target.getChip(), described);
  return described;
}

Saved Gatherer::describe(BlockArgument argument, SavedAttr saved) {
  Saved described = {.place = getPlace(argument.getLoc()),
                     .argument = argument.getArgNumber(),
                     .type = argument.getType(),
                     .isFree = saved.getReason() == kOwnResultReason,
                     .reason = saved.getReason()};
  if (saved.getFrom() != SavedFrom::Argument)
    return described;
  described.isFree = true;
  // Uses are listed from the latest.
  for (Operation *user : argument.getUsers())
    described.place = getSite(user).place;
  if (forward && saved.getIndex() < forward.getNumArguments())
    if (auto name = forward.getArgAttrOfType<StringAttr>(saved.getIndex(),
                                                         kNameAttribute))
      described.name = name.getValue();
  return described;
}

/// Sizes, constants and views of other dialects are not worth a reader's time.
static bool isListed(Operation *op) {
  return op->getNumResults() && !isConversion(op) && !isa<QuantizeOp>(op) &&
         (followsRules(op) || isa<linalg::LinalgOp>(op));
}

Function Gatherer::run() {
  Function gathered = {.name = function.getName(),
                       .forward = forward ? forward.getName() : ""};
  function.getBody().walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isListed(op))
      gathered.ops.push_back(describe(op));
    for (Rounding &rounding : findRoundings(op)) {
      rounding.site = getSite(op);
      gathered.roundings.push_back(std::move(rounding));
    }
  });
  for (BlockArgument argument : function.getArguments())
    if (SavedAttr saved = getSaved(argument))
      gathered.saved.push_back(describe(argument, saved));
  return gathered;
}

Report report::gather(ModuleOp legal) {
  Report report = {.chip = TargetAttr::lookup(legal).getChip()};
  legal.walk([&](func::FuncOp function) {
    if (!function.isExternal())
      report.functions.push_back(Gatherer(function).run());
  });
  return report;
}
