#include "Deal.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm {

/// How much of any stretch from `begin` is known to be within the row.
static int64_t countInside(Integer begin, Integer columns, int64_t span) {
  if (begin.getConstant() && columns.getConstant())
    return *(columns - begin).getConstant();
  if (begin.isMultipleOf(span) && columns.isMultipleOf(span))
    return span;
  return 0;
}

SmallVector<Piece> Deal::getPieces(Device &device, Integer thread,
                                   Integer begin, Integer columns) const {
  KernelBuilder &builder = device.builder;
  std::optional<int64_t> span = getSpan().getConstant();
  int64_t inside = span ? countInside(begin, columns, *span) : 0;
  // A place in the stretch fits 32 bits, where a comparison is one instruction.
  Value last = device.toWord(min(columns - begin, getSpan()) - width);

  SmallVector<Piece> dealt;
  for (int64_t piece : llvm::seq(pieces)) {
    Integer offset = thread * width + threads * (piece * width);
    if (span && *span / pieces * (piece + 1) <= inside) {
      dealt.push_back({offset, begin + offset, {}});
      continue;
    }
    Value word = device.toWord(offset);
    Integer clamped =
        device.toInteger(arith::MinUIOp::create(builder, word, last));
    dealt.push_back({offset,
                     begin + Integer(builder, builder.get(clamped), width),
                     arith::CmpIOp::create(builder, arith::CmpIPredicate::ule,
                                           word, last)});
  }
  return dealt;
}

} // namespace halfulp::nvvm
