#include "halfulp/Reference/Interpreter.h"

#include "Semantics.h"
#include "halfulp/Support/Location.h"
#include "halfulp/Support/Nesting.h"

#include <new>
#include <stdexcept>
#include <thread>

using namespace mlir;

namespace halfulp::reference {

static LogicalResult allocateResults(Operation *op, Frame &frame) {
  FailureOr<SmallVector<Shape>> shapes = frame.infer(op);
  if (failed(shapes))
    return failure();
  for (auto [result, shape] : llvm::zip_equal(op->getResults(), *shapes))
    if (failed(frame.allocate(result, shape)))
      return failure();
  return success();
}

static std::vector<Tensor> copyOperands(Operation *op, Frame &frame) {
  std::vector<Tensor> tensors;
  for (Value operand : op->getOperands())
    tensors.push_back(frame[operand]);
  return tensors;
}

static LogicalResult bindAll(ValueRange values, std::vector<Tensor> tensors,
                             Frame &frame) {
  for (auto [value, tensor] : llvm::zip_equal(values, tensors))
    if (failed(frame.bind(value, std::move(tensor))))
      return failure();
  return success();
}

/// `Operation::isBeforeInBlock` would write to IR that other threads may read.
static DenseMap<Value, Operation *> findLastUsers(Block &block) {
  DenseMap<Value, Operation *> lastUsers;
  for (Operation &op : block)
    for (Value operand : op.getOperands())
      lastUsers[operand] = &op;
  return lastUsers;
}

static void releaseDeadValues(Operation *op,
                              const DenseMap<Value, Operation *> &lastUsers,
                              Frame &frame) {
  for (Value operand : op->getOperands())
    if (lastUsers.lookup(operand) == op)
      frame.release(operand);
  for (Value result : op->getResults())
    if (result.use_empty())
      frame.release(result);
}

namespace {

class Interpreter {
public:
  FailureOr<std::vector<Tensor>> call(func::FuncOp function,
                                      std::vector<Tensor> arguments) {
    if (!function.getBody().hasOneBlock() ||
        !isa<func::ReturnOp>(function.front().back()))
      return function.emitOpError(
          "needs a body of one block, ending in a return, to be interpreted");
    if (arguments.size() != function.getNumArguments())
      return function.emitError("@")
             << function.getName() << " takes " << function.getNumArguments()
             << " arguments, but got " << arguments.size();
    if (running.size() > size_t{kMaxNesting})
      return function.emitError("calls nest more than ")
             << kMaxNesting << " deep";
    // With no branches, a function that calls itself never returns.
    if (!running.insert(function).second)
      return function.emitOpError("calls itself without end");

    Frame frame;
    if (failed(bindAll(function.getArguments(), std::move(arguments), frame)))
      return failure();
    DenseMap<Value, Operation *> lastUsers = findLastUsers(function.front());
    for (Operation &op : function.front().without_terminator()) {
      location = op.getLoc();
      if (failed(evaluate(&op, frame)))
        return failure();
      releaseDeadValues(&op, lastUsers, frame);
    }
    running.erase(function);
    return copyOperands(function.front().getTerminator(), frame);
  }

  /// That of the op that was begun last.
  std::optional<Location> location;

private:
  LogicalResult evaluate(Operation *op, Frame &frame) {
    if (auto site = dyn_cast<func::CallOp>(op)) {
      FailureOr<std::vector<Tensor>> results =
          call(SymbolTable::lookupNearestSymbolFrom<func::FuncOp>(
                   op, site.getCalleeAttr()),
               copyOperands(op, frame));
      if (failed(results))
        return failure();
      return bindAll(op->getResults(), std::move(*results), frame);
    }

    const Semantics::Evaluator *evaluator = Semantics::lookup(op);
    if (!evaluator)
      return op->emitOpError(
          isa_and_present<train::TrainDialect>(op->getDialect())
              ? "cannot be interpreted; run --train-legalize-precision first"
              : "cannot be interpreted; the reference interpreter runs the "
                "train dialect, and arith on scalars");
    if (isa<ShapeRuleOpInterface>(op) && failed(allocateResults(op, frame)))
      return failure();
    return (*evaluator)(op, frame);
  }

  llvm::DenseSet<Operation *> running;
};

} // namespace

llvm::Expected<std::vector<Tensor>> interpret(func::FuncOp function,
                                              ArrayRef<Tensor> arguments) {
  // Shape rules report through the context, which other threads may share.
  std::string message;
  ScopedDiagnosticHandler handler(
      function.getContext(),
      [&, thread = std::this_thread::get_id()](Diagnostic &diagnostic) {
        if (thread != std::this_thread::get_id())
          return failure();
        message = locateMessage(diagnostic.getLocation(), diagnostic.str());
        return success();
      });

  Interpreter interpreter;
  auto describeExhaustion = [&] {
    return locateMessage(interpreter.location.value_or(function.getLoc()),
                         "the reference interpreter ran out of memory; use "
                         "smaller tensors");
  };
  try {
    FailureOr<std::vector<Tensor>> results =
        interpreter.call(function, arguments);
    if (succeeded(results))
      return std::move(*results);
  } catch (const std::bad_alloc &) {
    message = describeExhaustion();
  } catch (const std::length_error &) {
    message = describeExhaustion();
  }
  return llvm::createStringError(Twine(message));
}

} // namespace halfulp::reference
