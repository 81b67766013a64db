#include "halfulp/Dialect/Train/Shape.h"

#include "Semantics.h"

#include <numeric>

using namespace mlir;
using namespace halfulp::train;

namespace halfulp::reference {

static void fill(Tensor &tensor, const Tensor &scalar) {
  gather(convert(scalar, tensor.elementType),
         broadcastOffsets({}, tensor.sizes), tensor);
}

/// Where the slice that `op` takes, or took, lies in its input.
template <typename Op>
static Offsets getSliceOffsets(Op op, Frame &frame) {
  Shape range = frame.mix(op.getRange(), op.getDynamicRange());
  return sliceOffsets(frame[op.getInput()].sizes, op.getDimension(),
                      range[0].getConstant(), range[1].getConstant(),
                      range[2].getConstant());
}

/// Copies `part` into `whole`, from `first` on along `dimension`.
static void insert(const Tensor &part, Tensor &whole, int64_t dimension,
                   int64_t first) {
  scatter(part,
          sliceOffsets(whole.sizes, dimension, first, part.sizes[dimension]),
          whole);
}

static void evaluate(FullOp op, Frame &frame) {
  fill(frame[op], frame[op.getValue()]);
}

static void evaluate(IotaOp op, Frame &frame) {
  Tensor &result = frame[op];
  std::vector<int64_t> integers(result.sizes.front());
  std::iota(integers.begin(), integers.end(), int64_t{0});
  result.bytes = encode(integers, result.elementType);
}

static void evaluate(ReshapeOp op, Frame &frame) {
  frame[op].bytes = frame[op.getInput()].bytes;
}

static void evaluate(BroadcastOp op, Frame &frame) {
  const Tensor &input = frame[op.getInput()];
  gather(input, broadcastOffsets(input.sizes, frame[op].sizes), frame[op]);
}

static void evaluate(TransposeOp op, Frame &frame) {
  const Tensor &input = frame[op.getInput()];
  gather(input, transposeOffsets(input.sizes, op.getPermutation()), frame[op]);
}

static void evaluate(SliceOp op, Frame &frame) {
  gather(frame[op.getInput()], getSliceOffsets(op, frame), frame[op]);
}

static void evaluate(SliceBackwardOp op, Frame &frame) {
  scatter(convert(frame[op.getGradient()], frame[op].elementType),
          getSliceOffsets(op, frame), frame[op]);
}

static void evaluate(PadOp op, Frame &frame) {
  Extent before = frame.mix(op.getPadding(), op.getDynamicPadding()).front();
  fill(frame[op], frame[op.getValue()]);
  insert(frame[op.getInput()], frame[op], op.getDimension(),
         before.getConstant());
}

static void evaluate(ConcatOp op, Frame &frame) {
  int64_t first = 0;
  for (Value input : op.getInputs()) {
    insert(frame[input], frame[op], op.getDimension(), first);
    first += frame[input].sizes[op.getDimension()];
  }
}

void addShapeOps(Semantics &semantics) {
  semantics.add<BroadcastOp, ConcatOp, FullOp, IotaOp, PadOp, ReshapeOp,
                SliceBackwardOp, SliceOp, TransposeOp>(
      [](auto op, Frame &frame) { evaluate(op, frame); });
}

} // namespace halfulp::reference
