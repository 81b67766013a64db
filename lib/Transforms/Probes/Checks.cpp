// Each check hands its fault to the next, and one op raises the last one's. So
// the first fault wins, in whatever order kernels and threads run.

#include "Probes/Probes.h"
#include "halfulp/Dialect/Train/Mask.h"
#include "halfulp/Dialect/Train/Probe.h"
#include "halfulp/Support/Location.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Support/DebugStringHelper.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::train;

/// No one op has more operands. A longer chain of one origin comes from a loop,
/// and checking it only at its end would take quadratic time to compile.
static constexpr size_t kMostSources = 16;

/// Whether each element of the result comes from the operands' at its place.
static bool isElementwise(Operation *op) {
  if (op->hasTrait<RoundsExplicitly>())
    return op->getNumResults() == 1;
  return op->hasTrait<CheapToRecompute>() && isa<TypeRuleOpInterface>(op) &&
         !op->hasTrait<MovesElements>();
}

static bool isFiniteConstant(Value value) {
  FloatAttr constant;
  return matchPattern(value, m_Constant(&constant)) &&
         constant.getValue().isFinite();
}

static std::string quote(Operation *op) {
  return ("'" + op->getName().getStringRef() + "'").str();
}

namespace {
class Checker {
public:
  Checker(func::FuncOp function, const Steps &steps)
      : function(function), steps(steps), builder(function.getContext()),
        faultType(RankedTensorType::get({}, builder.getI32Type())) {}

  void run() {
    Operation *last = nullptr;
    for (const Step &step : steps.getAll()) {
      if (std::exchange(last, step.getOp()) != step.getOp())
        builder.setInsertionPointAfter(step.getOp());
      SetVector<Value> sources = getSources(step);
      if (isInner(step) && sources.size() <= kMostSources)
        inner[step.result] = std::move(sources);
      else
        check(step, sources.getArrayRef());
    }
    if (!fault)
      return;
    builder.setInsertionPoint(function.front().getTerminator());
    // The messages have their own lines.
    RaiseOp::create(builder, builder.getUnknownLoc(), fault,
                    builder.getArrayAttr(messages));
  }

private:
  /// Whether `step` is on the way to the result of one elementwise op of the
  /// user's. It may be infinite where that is not: the gradient of `pow(0, b)`
  /// takes `log(0)`, and then selects 0.
  bool isInner(const Step &step) const {
    Operation *op = step.getOp();
    if (!isElementwise(op) || op->hasTrait<RoundsExplicitly>() ||
        step.isReturned)
      return false;
    auto readers = llvm::make_filter_range(step.readers, [](Operation *reader) {
      return !isa<func::ReturnOp>(reader);
    });
    return !readers.empty() && llvm::all_of(readers, [&](Operation *reader) {
      if (step.rounding && reader == step.rounding->getOp())
        return true;
      return isElementwise(reader) && haveOneOrigin(reader, op) &&
             (steps.lookup(reader->getResult(0)) ||
              !getFloatElementType(reader->getResult(0)));
    });
  }

  /// What may explain an element of `step` that is not finite.
  SetVector<Value> getSources(const Step &step) {
    SetVector<Value> sources;
    for (Value source : step.sources) {
      if (auto found = inner.find(source); found != inner.end())
        sources.insert_range(found->second);
      else if (!isFiniteConstant(source))
        sources.insert(isElementwise(step.getOp())
                           ? source
                           : getGrade(source, step.getOp()));
    }
    return sources;
  }

  /// The grade of all that `op` reads in `operand`. A mask explains nothing.
  Value getGrade(Value operand, Operation *op) {
    if (!isa<TensorType>(operand.getType()))
      return operand;
    auto masked = dyn_cast<MaskedOpInterface>(op);
    bool isMask = masked && masked.getMask() == operand;
    Value &grade = grades[{operand, isMask}];
    if (!grade)
      grade = CheckFiniteOp::create(builder, op->getLoc(), faultType, operand,
                                    ValueRange(), Value(), 0, isMask);
    return grade;
  }

  void check(const Step &step, ValueRange sources) {
    fault = CheckFiniteOp::create(builder, step.getOp()->getLoc(), faultType,
                                  step.result, sources, fault,
                                  addMessages(step), step.isMask);
  }

  /// The op that the user would hold to account for `step`. A rounding stands
  /// for the op whose result it rounds, and a choice for what it chooses from.
  Operation *findCulprit(const Step &step) const {
    Operation *op = step.getOp();
    if (Value wide = getConverted(op);
        step.isOwnRounding || (wide && isa<BackwardOpInterface>(op))) {
      Operation *maker = wide.getDefiningOp();
      while (maker && maker->hasTrait<ViewsOperand>())
        maker = maker->getOperand(0).getDefiningOp();
      op = maker ? maker : op;
    }
    while (op->getNumOperands() &&
           getElementTypeOrSelf(op->getOperand(0)).isInteger(1)) {
      auto chosen = llvm::find_if(op->getOperands(), [&](Value operand) {
        return inner.contains(operand);
      });
      if (chosen == op->operand_end())
        break;
      op = (*chosen).getDefiningOp();
    }
    return op;
  }

  std::string describe(const Step &step, Operation *culprit) const {
    if (culprit == step.getOp() && getConverted(culprit) &&
        !isa<BackwardOpInterface>(culprit))
      for (Operation *reader : step.readers)
        if (reader->getNumResults() && haveOneOrigin(reader, culprit))
          return "rounding an operand of " + quote(reader);
    return quote(culprit);
  }

  /// Returns the base of the check. Layers that share a line share messages.
  uint32_t addMessages(const Step &step) {
    Operation *culprit = findCulprit(step);
    auto say = [&](StringRef what, StringRef more) {
      return builder.getStringAttr(locateMessage(
          culprit->getLoc(),
          "in " + function.getName() + ", " + describe(step, culprit) +
              " makes " + what + " in " +
              debugString(getElementTypeOrSelf(step.result)) + more));
    };
    StringAttr infinite = say("an infinity", " from finite operands");
    auto [known, isNew] = bases.try_emplace(infinite, messages.size());
    if (isNew)
      messages.append({infinite, say("a NaN", "")});
    return known->second;
  }

  func::FuncOp function;
  const Steps &steps;
  OpBuilder builder;
  Type faultType;
  /// The result of the latest check, or null.
  Value fault;
  /// The sources of each inner step, which stand in for it.
  DenseMap<Value, SetVector<Value>> inner;
  DenseMap<std::pair<Value, unsigned>, Value> grades;
  /// One for each grade of each base.
  SmallVector<Attribute> messages;
  DenseMap<Attribute, uint32_t> bases;
};
} // namespace

void train::insertChecks(func::FuncOp function, const Steps &steps) {
  Checker(function, steps).run();
}
