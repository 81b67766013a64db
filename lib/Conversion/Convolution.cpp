// The two products that read the input's windows. The third, `spread`, is in
// ConvolutionPhases.cpp.

#include "ConvolutionLayout.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

/// The positions of `x` at which a window starts.
static Value takeStrided(const Convolution &convolution, Value x) {
  Shape shape = convolution.output, strides = {1, 1};
  shape[1] = convolution.input[1];
  for (const ConvolutionAxis &axis : convolution.axes)
    strides.push_back(axis.stride);
  if (areAll(strides, 1))
    return x;
  TensorBuilder &builder = convolution.builder;
  Value slice = tensor::ExtractSliceOp::create(
      builder, x, getMixedSizes(builder, Shape(shape.size(), 0)),
      getMixedSizes(builder, shape), getMixedSizes(builder, strides));
  return builder.withShape(slice, shape);
}

/// The matrix `[(batch o...), (k... c)]`, or `likeWeight` with `(c k...)`.
static Value unfoldInput(const Convolution &convolution,
                         const ConvolutionLayout &layout, Value x,
                         bool likeWeight = false) {
  Shape taps = getSpatialSizes(convolution.weight), before, after;
  SmallVector<Sweep> sweeps;
  for (auto [axis, windows, count] : llvm::zip_equal(
           convolution.axes, getSpatialSizes(convolution.output), taps)) {
    before.push_back(axis.before);
    after.push_back(std::max<int64_t>(axis.after, 0));
    sweeps.push_back({0, windows, count, axis.stride, axis.dilation});
  }
  // Striding first keeps what no window reads out of any copy.
  if (areAll(taps, 1) && areAll(before, 0) && areAll(after, 0)) {
    x = takeStrided(convolution, x);
    for (Sweep &sweep : sweeps)
      sweep.stride = 1;
  }
  x = layout.toChannelsLast(x, layout.getChannels());
  return layout.unfold(layout.padImage(x, before, after), sweeps, likeWeight);
}

/// Transposes a weight to `[k..., c, f]`.
static Dimensions getTapsFirst(int64_t rank) {
  return concatenate<Dimensions>({getDimensions(2, rank + 2), {1, 0}});
}

/// The matrix `[(k... c), f]`.
static Value arrangeWeight(const Convolution &convolution,
                           const ConvolutionLayout &layout, Value w) {
  Shape taps = getSpatialSizes(convolution.weight);
  size_t rank = taps.size();
  if (!layout.keepsFiltersFirst() || areAll(taps, 1)) {
    w = layout.split(w, 0, layout.getFilters(), getTapsFirst(rank));
    return layout.toMatrix(layout.padChannels(w, rank), rank + 1);
  }
  // A view would be gathered again for each tile, and a lookup takes memory.
  TensorBuilder &builder = convolution.builder;
  auto shape = concatenate<Shape>({{convolution.groups, layout.getFilters()},
                                   taps,
                                   {layout.getChannels()}});
  w = builder.generate(shape, getElementTypeOrSelf(w), [&](Point &at) {
    auto [group, own] = layout.getCoordinates(at);
    SmallVector<Scalar> source = {
        group * builder.size(layout.getFilters()) + own.front(), own.back()};
    llvm::append_range(source, ArrayRef(own).slice(1, rank));
    return builder.extract(w, source);
  });
  return layout.transposeMatrix(layout.toMatrix(w, 1));
}

Value Convolution::correlate(Value x, Value w, ContractionRole role) const {
  if (isEmpty(weight) || isEmpty(output))
    return builder.zeros(output, working);
  ConvolutionLayout layout(*this, x, w);
  Value windows = unfoldInput(*this, layout, x);
  w = arrangeWeight(*this, layout, w);
  Value y = layout.multiply(windows, w, role, dropDimensions(output, 1),
                            {layout.getFilters()});
  return builder.withShape(layout.toChannelsFirst(y), output);
}

Value Convolution::weightGradient(Value x, Value dy) const {
  if (isEmpty(weight) || isEmpty(output))
    return builder.zeros(weight, working);
  ConvolutionLayout layout(*this, x, dy);
  size_t rank = axes.size();
  Value windows = unfoldInput(*this, layout, x, layout.keepsFiltersFirst());
  if (!layout.keepsFiltersFirst())
    windows = layout.transposeMatrix(windows);
  dy =
      layout.toMatrix(layout.toChannelsLast(dy, layout.getFilters()), rank + 1);
  if (layout.keepsFiltersFirst()) {
    Value dw = layout.multiply(
        layout.transposeMatrix(dy), windows, ContractionRole::WeightGradient,
        {layout.getFilters()}, dropDimensions(weight, 0));
    return builder.withShape(layout.join(dw, 0, getDimensions(0, rank + 2)),
                             weight);
  }
  Shape rows = getSpatialSizes(weight);
  rows.push_back(layout.padToBlock(layout.getChannels()));
  Value dw = layout.multiply(windows, dy, ContractionRole::WeightGradient, rows,
                             {layout.getFilters()});
  dw = layout.cropChannels(dw, rank, layout.getChannels());
  return builder.withShape(layout.join(dw, 0, getTapsFirst(rank)), weight);
}

} // namespace halfulp::conversion
