// Many bodies decode E2M1. This one is told by the numbers that it gives for
// every byte, so that the lowering may write it as suits the CPU.

#include "Decoding.h"
#include "Prepared.h"
#include "Views.h"
#include "halfulp/Codegen/Common/Factors.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace halfulp::codegen {

/// Whether `op` gives the lowest bit of the last coordinate in `generic`.
static bool isParity(Operation *op, linalg::GenericOp generic) {
  auto mask = dyn_cast<arith::AndIOp>(op);
  if (!mask || !matchPattern(mask.getRhs(), m_One()))
    return false;
  Value coordinate = mask.getLhs();
  while (isa_and_present<arith::IndexCastOp, arith::TruncIOp>(
      coordinate.getDefiningOp()))
    coordinate = coordinate.getDefiningOp()->getOperand(0);
  auto index = coordinate.getDefiningOp<linalg::IndexOp>();
  return index && index.getDim() + 1 == generic.getNumLoops();
}

/// `value` in the body of `generic`, where its first input is `byte` and its
/// last coordinate has `parity`. Null if it depends on anything else.
static Attribute fold(Value value, linalg::GenericOp generic, int64_t byte,
                      int64_t parity) {
  DenseMap<Value, Attribute> known;
  auto lookup = [&](Value operand) {
    Attribute constant = known.lookup(operand);
    matchPattern(operand, m_Constant(&constant));
    return constant;
  };
  Value input = generic.getBody()->getArgument(0);
  known[input] = IntegerAttr::get(input.getType(), byte);
  for (Operation &op : generic.getBody()->without_terminator()) {
    auto operands = llvm::map_to_vector(op.getOperands(), lookup);
    if (isParity(&op, generic))
      known[op.getResult(0)] =
          IntegerAttr::get(op.getResult(0).getType(), parity);
    if (operands.empty() || llvm::is_contained(operands, Attribute()))
      continue;
    // A folder may change its op, or answer with an operand.
    OwningOpRef<Operation *> copy = op.clone();
    SmallVector<OpFoldResult> results;
    if (failed(copy.get()->fold(operands, results)) || results.size() != 1)
      continue;
    auto same = dyn_cast<Value>(results[0]);
    known[op.getResult(0)] = same ? lookup(same) : cast<Attribute>(results[0]);
  }
  return lookup(value);
}

/// Whether `value` is the E2M1 number in the low half of the byte at an even
/// coordinate, and in the high half at an odd one.
static bool isNibble(Value value, linalg::GenericOp generic) {
  for (int64_t byte : llvm::seq_inclusive<int64_t>(INT8_MIN, INT8_MAX))
    for (int64_t parity : {0, 1}) {
      APFloat wanted(APFloat::Float4E2M1FN(),
                     APInt(4, byte >> 4 * parity & 15));
      auto number =
          dyn_cast_if_present<FloatAttr>(fold(value, generic, byte, parity));
      if (!number ||
          !number.getValue().bitwiseIsEqual(APFloat(wanted.convertToFloat())))
        return false;
    }
  return true;
}

/// The generic that `factor` is, or if it `isRhs` is the transpose of.
static linalg::GenericOp findSource(Value factor, bool isRhs) {
  AffineMap swap = getSwap(factor);
  auto op = factor.getDefiningOp<linalg::GenericOp>();
  for (; op && getViewSource(op);
       op = op.getOperand(0).getDefiningOp<linalg::GenericOp>())
    if (AffineMap map = op.getIndexingMapsArray()[0]; map == swap)
      isRhs = !isRhs;
    else if (!map.isIdentity())
      return nullptr;
  return isRhs ? nullptr : op;
}

std::optional<Fp4Factor> matchFp4(Value factor, bool isRhs) {
  linalg::GenericOp op = findSource(factor, isRhs);
  if (!op || op.getNumDpsInputs() > 2 ||
      !getElementTypeOrSelf(factor).isBF16() ||
      !getRepeated(op.getOperand(0).getDefiningOp()) ||
      !llvm::all_of(op.getIndexingMapsArray(),
                    std::mem_fn(&AffineMap::isIdentity)))
    return std::nullopt;
  Block *body = op.getBody();
  auto rounding =
      body->getTerminator()->getOperand(0).getDefiningOp<arith::TruncFOp>();
  if (!rounding || rounding.getRoundingmode())
    return std::nullopt;

  Fp4Factor found = {op.getOperand(0), {}};
  Value number = rounding.getIn();
  if (op.getNumDpsInputs() == 2) {
    found.scales = op.getOperand(1);
    auto scale = m_Op<arith::ExtFOp>(matchers::m_Val(body->getArgument(1)));
    if (!getElementTypeOrSelf(found.scales).isFloat(8) ||
        !matchPattern(rounding.getIn(),
                      m_Op<arith::MulFOp>(matchers::m_Any(&number), scale)))
      return std::nullopt;
  }
  return isNibble(number, op) ? std::optional(found) : std::nullopt;
}

} // namespace halfulp::codegen
