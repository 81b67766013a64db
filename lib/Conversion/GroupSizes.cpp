#include "GroupSizes.h"

#include "halfulp/Support/GroupSizes.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"

using namespace mlir;

namespace halfulp::conversion {

Value checkGroupSizes(TensorBuilder &builder, Value sizes, Extent total,
                      int64_t multiple) {
  Type i64 = builder.getI64Type();
  Shape groups = builder.shapeOf(sizes);
  // A size out of range counts as just too large, so the sum cannot overflow.
  auto round = [&](Point &at) {
    Scalar size = at(sizes), most = at.count(total);
    size = select((size >= 0) & (size <= most), size, most + 1);
    return multiple == 1 ? size : (size + (multiple - 1)) / multiple * multiple;
  };
  Value sum = builder.sum(groups, 0, i64, round);
  Value holds = builder.generate({}, i64, [&](Point &at) {
    Scalar fits =
        multiple == 1 ? at(sum) == at.count(total) : at(sum) <= at.count(total);
    cf::AssertOp::create(builder, fits.getValue(), kBadGroupSizes);
    return fits;
  });
  // What reads the sizes waits for the check, and finds no rows if it failed.
  return builder.generate(groups, i64, [&](Point &at) {
    return select(at.exact(holds), round(at), 0);
  });
}

} // namespace halfulp::conversion
