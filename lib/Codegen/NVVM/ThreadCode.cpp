#include "ThreadCode.h"

#include "halfulp/Codegen/Common/Coordinate.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kAllLanes = -1;

void ThreadCode::synchronize() { NVVM::Barrier0Op::create(builder); }

void ThreadCode::synchronizeWarp() {
  NVVM::SyncWarpOp::create(builder, getWord(builder, kAllLanes));
}

Value ThreadCode::shuffle(Value value, Value operand, bool isButterfly) {
  Type type = value.getType(), word = builder.getI32Type();
  unsigned bits = type.getIntOrFloatBitWidth();
  if (bits < 32) {
    Value narrow = builder.createOrFold<LLVM::BitcastOp>(
        builder.getIntegerType(bits), value);
    Value wide = shuffle(arith::ExtUIOp::create(builder, word, narrow), operand,
                         isButterfly);
    wide = arith::TruncIOp::create(builder, narrow.getType(), wide);
    return builder.createOrFold<LLVM::BitcastOp>(type, wide);
  }
  Values words = unpack(builder.createOrFold<LLVM::BitcastOp>(
      codegen::getLanesType(word, bits / 32), value));
  Value lanes = getWord(builder, kAllLanes),
        last = getWord(builder, kWarpSize - 1);
  for (Value &part : words)
    part = NVVM::ShflOp::create(
        builder, word, lanes, part, operand, last,
        isButterfly ? NVVM::ShflKind::bfly : NVVM::ShflKind::idx, UnitAttr());
  return builder.createOrFold<LLVM::BitcastOp>(type, pack(words));
}

Value ThreadCode::exchange(Value value, int64_t bits) {
  return shuffle(value, getWord(builder, bits), /*isButterfly=*/true);
}

Value ThreadCode::fetch(Value value, Integer source) {
  return shuffle(value, toWord(source), /*isButterfly=*/false);
}

Value ThreadCode::ballot(Value condition) {
  return NVVM::VoteSyncOp::create(builder, builder.getI32Type(),
                                  getWord(builder, kAllLanes), condition,
                                  NVVM::VoteSyncKind::ballot);
}

Value ThreadCode::any(Value condition) {
  return NVVM::VoteSyncOp::create(builder, builder.getI1Type(),
                                  getWord(builder, kAllLanes), condition,
                                  NVVM::VoteSyncKind::any);
}

static Values collect(ArrayRef<Values *> state) {
  Values all;
  for (Values *part : state)
    all.append(*part);
  return all;
}

static void distribute(ValueRange all, ArrayRef<Values *> state) {
  auto next = all.begin();
  for (Values *part : state)
    for (Value &value : *part)
      value = *next++;
}

void ThreadCode::loop(Integer begin, Integer end, Integer step,
                      ArrayRef<Values *> state,
                      function_ref<void(Integer)> body) {
  distribute(builder.loop(begin, end, step, collect(state),
                          [&](Integer position, ValueRange carried) {
                            distribute(carried, state);
                            body(position);
                            return collect(state);
                          }),
             state);
}

void ThreadCode::branch(Value condition, ArrayRef<Values *> state,
                        function_ref<void()> onTrue,
                        function_ref<void()> onFalse) {
  if (!condition)
    return onTrue();
  Values before = collect(state);
  auto branch = scf::IfOp::create(builder, ValueRange(before).getTypes(),
                                  condition, /*addThenBlock=*/true,
                                  /*addElseBlock=*/true);
  OpBuilder::InsertionGuard guard(builder);
  for (auto [block, body] : {std::pair(branch.thenBlock(), onTrue),
                             std::pair(branch.elseBlock(), onFalse)}) {
    builder.setInsertionPointToStart(block);
    distribute(before, state);
    body();
    scf::YieldOp::create(builder, collect(state));
  }
  distribute(branch.getResults(), state);
}

Value ThreadCode::toWord(Integer integer) {
  return builder.createOrFold<arith::TruncIOp>(builder.getI32Type(),
                                               builder.get(integer));
}

Integer ThreadCode::toInteger(Value word) {
  return {builder, arith::ExtUIOp::create(builder, builder.getI64Type(), word)};
}

Values ThreadCode::unpack(Value lanes) {
  if (codegen::getWidth(lanes) == 1)
    return {lanes};
  return vector::ToElementsOp::create(builder, lanes).getElements();
}

Value ThreadCode::pack(ValueRange scalars) {
  if (scalars.size() == 1)
    return scalars.front();
  return vector::FromElementsOp::create(
      builder, codegen::getLanesType(scalars.front().getType(), scalars.size()),
      scalars);
}

Integers ThreadCode::findPoint(Integer number, ArrayRef<Integer> grid) {
  return llvm::map_to_vector(codegen::delinearize(builder, number, grid),
                             std::mem_fn(&codegen::Coordinate::getBase));
}

} // namespace halfulp::nvvm
