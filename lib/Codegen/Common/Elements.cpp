#include "halfulp/Codegen/Common/Elements.h"

#include "Decoding.h"
#include "Faults.h"
#include "Locate.h"
#include "NearbyLanes.h"
#include "Reads.h"
#include "ScalarOps.h"
#include "SharedLanes.h"
#include "Views.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;

namespace halfulp::codegen {

Value Elements::read(Value tensor, PositionRef position) {
  Guard guard = width == 1 ? Guard{{}, mask} : Guard{mask, {}};
  return builder.splat(evaluate(tensor, position, guard), width);
}

Value Elements::read(Value tensor, Integer row, Integer column) {
  return read(tensor, locate(tensor, row, column));
}

Position Elements::locate(Value tensor, Integer row, Integer column) {
  SmallVector<Integer> sizes = scope.getSizes(tensor);
  std::optional<unsigned> columns = scope.findColumns(tensor);
  Position position =
      locateRow(row, ArrayRef(sizes).take_front(columns.value_or(0)));
  if (columns)
    position.push_back(Coordinate::consecutive(column, width));
  position.resize(sizes.size());
  return position;
}

/// A row keeps its position, by which `evaluate` knows what it has emitted.
Position Elements::locateRow(Integer row, ArrayRef<Integer> sizes) {
  for (const Located &earlier : located)
    if (earlier.row.isSameAs(row) &&
        llvm::equal(earlier.sizes, sizes, std::mem_fn(&Integer::isSameAs)))
      return earlier.position;
  located.push_back(
      {row, llvm::to_vector<4>(sizes), delinearize(builder, row, sizes)});
  return located.back().position;
}

Position Elements::unpermute(Value result, PositionRef position) {
  Position source(position);
  for (Value view = getFollowed(result); view != result;) {
    OpOperand &operand = view.getDefiningOp()->getOpOperand(0);
    source = locateSource(scope, operand, source);
    view = operand.get();
  }
  return source;
}

Value Elements::getAddress(Value tensor, PositionRef position) {
  if (Value buffer = scope.getBuffer(tensor)) {
    Coordinate offset = linearize(builder, position, scope.getSizes(tensor));
    if (width == 1 ? !offset.isUniform() : !offset.isConsecutive())
      return {};
    return builder.advance(buffer, getElementTypeOrSelf(tensor),
                           offset.getBase());
  }
  OpOperand *source = getViewSource(tensor.getDefiningOp());
  if (!source)
    return {};
  return getAddress(source->get(), locateSource(scope, *source, position));
}

void Elements::write(const Kernel::Output &output, Integer row,
                     Integer column) {
  Value lanes = read(output.value, row, column);
  Integer offset = scope.getRowStart(output, row) + column;
  accesses.push_back(
      {output.destination, Coordinate::consecutive(offset, width)});
  if (!rehearses)
    builder.store(lanes, scope.getBuffer(output.destination), offset, mask);
}

void Elements::finish(Value result, Value lanes, Integer row, Integer column) {
  bind(result, lanes);
  for (const Kernel::Output &output : scope.getKernel().getOutputs())
    if (output.space == cast<OpResult>(result).getResultNumber())
      write(output, row, column);
}

void Elements::finish(Value result, Value lanes, PositionRef position) {
  std::optional<unsigned> columns = getColumnDimension(result);
  if (!columns)
    return finish(result, lanes, 0, 0);
  Position first(position);
  first[*columns] = first[*columns].getBase();
  Value followed = getFollowed(result);
  for (; result != followed; result = result.user_begin()->getResult(0))
    first = locateResult(scope, *result.use_begin(), first);

  Integer row = enterRow(followed, first);
  Integer column = first[*getColumnDimension(followed)].getBase();
  finish(followed, lanes, row, column);
}

/// The row of `position`. What reads `tensor` there need not divide it again,
/// even after joining dimensions.
Integer Elements::enterRow(Value tensor, PositionRef position) {
  auto getSizes = [&](Value of) {
    return llvm::to_vector<4>(ArrayRef<Integer>(scope.getSizes(of))
                                  .take_front(*getColumnDimension(of)));
  };
  auto sizes = getSizes(tensor);
  Position outer(position.take_front(sizes.size()));
  Integer row = linearize(builder, outer, sizes).getBase();
  located.push_back({row, sizes, outer});
  for (OpOperand &use : tensor.getUses())
    if (auto join = dyn_cast<tensor::CollapseShapeOp>(use.getOwner());
        join && keepsColumns(join)) {
      sizes = getSizes(join);
      outer = locateResult(scope, use, position);
      outer.truncate(sizes.size());
      located.push_back({row, sizes, outer});
    }
  return row;
}

void Elements::finishRow(Integer row) {
  for (const Kernel::Output &output : scope.getKernel().getOutputs()) {
    if (output.space != kPerRow)
      continue;
    Value element = read(
        output.value, delinearize(builder, row, scope.getSizes(output.value)));
    builder.store(element, scope.getBuffer(output.destination), row, mask);
  }
}

Value Elements::evaluate(Value tensor, PositionRef position, Guard guard) {
  if (Value lanes = bound.lookup(tensor))
    return lanes;
  for (const Evaluated &earlier : evaluated[tensor])
    if (earlier.guard == guard &&
        llvm::equal(earlier.position, position,
                    std::mem_fn(&Coordinate::isSameAs)))
      return earlier.lanes;
  Value lanes = scope.getBuffer(tensor) ? load(tensor, position, guard)
                                        : compute(tensor, position, guard);
  evaluated[tensor].push_back({Position(position), guard, lanes});
  return lanes;
}

Value Elements::load(Value tensor, PositionRef position, Guard guard) {
  Type element = getElementTypeOrSelf(tensor);
  Value buffer = scope.getBuffer(tensor);
  Coordinate offset = linearize(builder, position, scope.getSizes(tensor));
  accesses.push_back({tensor, offset});
  if (rehearses)
    return builder.constant(element, 0, width);
  if (offset.isUniform())
    return builder.load(element, buffer, offset.getBase(), 1, guard.any);
  Value allowed = builder.both(guard.lanes, guard.any);
  if (offset.isConsecutive())
    return builder.load(element, buffer, offset.getBase(), width, allowed);
  return gatherNearby(builder, element, buffer, offset.materialize(builder),
                      allowed);
}

Value Elements::compute(Value tensor, PositionRef position, Guard guard) {
  Operation *producer = tensor.getDefiningOp();
  if (auto bytes = locateRepeated(scope, producer, position)) {
    llvm::SaveAndRestore half(width, width / 2);
    guard.lanes = halveMask(builder, guard.lanes);
    return repeatLanes(builder,
                       evaluate(producer->getOperand(0), *bytes, guard));
  }
  if (isReshapeOrSlice(producer))
    return evaluate(producer->getOperand(0),
                    locateSource(scope, producer->getOpOperand(0), position),
                    guard);
  return TypeSwitch<Operation *, Value>(producer)
      .Case<linalg::GenericOp, tensor::ConcatOp, tensor::PadOp>(
          [&](auto op) { return compute(op, position, guard); })
      .Case([&](tensor::SplatOp op) { return scope.getScalar(op.getInput()); })
      .Case([&](arith::ConstantOp op) {
        return builder.constant(
            cast<DenseElementsAttr>(op.getValue()).getSplatValue<TypedAttr>());
      })
      .Case([&](tensor::EmptyOp op) {
        return builder.constant(op.getType().getElementType(), 0);
      })
      .DefaultUnreachable("fusion put an op where it cannot be evaluated");
}

Value Elements::compute(linalg::GenericOp op, PositionRef position,
                        Guard guard) {
  IRMapping values;
  for (OpOperand *input : op.getDpsInputOperands())
    values.map(
        op.getMatchingBlockArgument(input),
        evaluate(input->get(), locateSource(scope, *input, position), guard));
  if (rehearses)
    return builder.constant(getElementTypeOrSelf(op.getResult(0)), 0, width);
  auto lookup = [&](Value value) {
    return values.contains(value) ? values.lookup(value)
                                  : scope.getScalar(value);
  };

  // An index from data may be anywhere, so it is checked before it is used.
  auto extract = [&](tensor::ExtractOp read) {
    SmallVector<Integer> sizes = scope.getSizes(read.getTensor());
    SmallVector<Integer> loops = scope.getSizes(op.getResult(0));
    Position source;
    Guard checked = guard;
    for (auto [index, size] : llvm::zip_equal(read.getIndices(), sizes)) {
      auto loop = index.getDefiningOp<linalg::IndexOp>();
      source.push_back(loop ? position[loop.getDim()]
                            : Coordinate::of(builder, lookup(index)));
      if (!loop || !loops[loop.getDim()].isSameAs(size))
        narrow(checked, builder.within(lookup(index), size));
    }
    return evaluate(read.getTensor(), source, checked);
  };

  for (Operation &step : op.getBody()->without_terminator()) {
    if (auto index = dyn_cast<linalg::IndexOp>(step))
      values.map(index.getResult(),
                 position[index.getDim()].materialize(builder));
    else if (auto read = dyn_cast<tensor::ExtractOp>(step))
      values.map(read.getResult(), extract(read));
    else if (auto assertion = dyn_cast<cf::AssertOp>(step))
      check(assertion, lookup(assertion.getArg()), guard);
    else if (Value shared = shareLanes(scope, &step, position))
      values.map(step.getResult(0), shared);
    else
      values.map(step.getResults(),
                 emitScalarOp(builder, &step,
                              llvm::map_to_vector(step.getOperands(), lookup)));
  }
  return lookup(op.getBody()->getTerminator()->getOperand(0));
}

Value Elements::compute(tensor::PadOp op, PositionRef position, Guard guard) {
  Position source(position);
  Value inside;
  for (auto [coordinate, low, high, size] :
       llvm::zip_equal(source, op.getMixedLowPad(), op.getMixedHighPad(),
                       scope.getSizes(op.getSource())))
    if (!isZeroInteger(low) || !isZeroInteger(high))
      inside = builder.both(
          inside, enter(coordinate, scope.getInteger(low), size, guard));
  return builder.select(inside, evaluate(op.getSource(), source, guard),
                        scope.getScalar(op.getConstantPaddingValue()));
}

Value Elements::compute(tensor::ConcatOp op, PositionRef position,
                        Guard guard) {
  Value lanes;
  Integer start;
  for (Value input : op.getInputs()) {
    Position source(position);
    Guard guarded = guard;
    Integer size = scope.getSizes(input)[op.getDim()];
    Value inside = enter(source[op.getDim()], start, size, guarded);
    Value part = evaluate(input, source, guarded);
    lanes = lanes ? builder.select(inside, part, lanes) : part;
    start = start + size;
  }
  return lanes;
}

/// Makes `coordinate` relative to the range of `size` from `start`, and safe to
/// read at. Returns which lanes were in the range.
Value Elements::enter(Coordinate &coordinate, Integer start, Integer size,
                      Guard &guard) {
  coordinate = coordinate.affine(builder, 1, 0 - start);
  if (!coordinate.staysWithin(size) || !size.getConstant().value_or(0)) {
    Value inside = builder.within(coordinate.materialize(builder), size);
    narrow(guard, inside);
    return inside;
  }
  // All lanes are in or all are out. Reading the range's start instead needs no
  // mask, which AVX2 lacks for narrow elements.
  Integer base = coordinate.getBase();
  Value inside = builder.within(builder.get(base), size);
  Value safe = builder.select(inside, builder.get(base), builder.get(0));
  coordinate = Coordinate::consecutive({builder, safe, base.getAlignment()},
                                       coordinate.isUniform() ? 1 : width);
  return inside;
}

void Elements::narrow(Guard &guard, Value condition) {
  if (getWidth(condition) > 1) {
    guard.lanes = builder.both(guard.lanes, condition);
    condition = builder.any(guard.lanes);
  }
  guard.any = builder.both(guard.any, condition);
}

void Elements::check(Operation *assertion, Value condition, Guard guard) {
  narrow(guard, builder.negate(condition));
  builder.when(guard.any, [&] { emitFault(scope, assertion); });
}

} // namespace halfulp::codegen
