#include "halfulp/Codegen/Common/Factors.h"

#include "Decoding.h"
#include "Views.h"
#include "halfulp/Dialect/Ordered/Ops.h"

using namespace mlir;

namespace halfulp::codegen {

bool isFp8(Type element) {
  return isa<Float8E4M3FNType, Float8E5M2Type>(element);
}

bool isDecoded(Value factor) {
  Operation *op = factor.getDefiningOp();
  while (op && getViewSource(op))
    op = op->getOperand(0).getDefiningOp();
  return isDecoding(op);
}

bool startsSumsAt(Operation *op, int64_t multiple) {
  auto grouped = dyn_cast<ordered::GroupedContractOp>(op);
  return !grouped || grouped.getGrouping() == ordered::Grouping::Rows ||
         grouped.getMultiple() % multiple == 0;
}

} // namespace halfulp::codegen
