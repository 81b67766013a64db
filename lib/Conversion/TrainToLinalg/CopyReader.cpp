#include "CopyReader.h"

#include "../Size.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

/// The first `length` positions of `dimension`.
static Value takeFirst(TensorBuilder &builder, Value tensor, int64_t dimension,
                       Extent length) {
  Shape shape = builder.shapeOf(tensor);
  if (std::exchange(shape[dimension], length).isSameAs(length))
    return tensor;
  Value slice = tensor::ExtractSliceOp::create(
      builder, tensor, getMixedSizes(builder, Shape(shape.size(), 0)),
      getMixedSizes(builder, shape),
      getMixedSizes(builder, Shape(shape.size(), 1)));
  return builder.withShape(slice, shape);
}

/// `tensor` with each element so many `times` along `dimension`, which makes
/// that `length` long.
static Value repeat(TensorBuilder &builder, Value tensor, int64_t dimension,
                    int64_t times, Extent length) {
  Shape shape = builder.shapeOf(tensor), split = shape;
  split.insert(split.begin() + dimension + 1, times);
  Dimensions own = getDimensions(0, split.size());
  own.erase(own.begin() + dimension + 1);
  Value repeats = builder.generate(
      split, Type(), [&](Point &at) { return at.exact(tensor, own); });
  shape[dimension] = length;
  return builder.reshape(repeats, shape);
}

/// Says that a dynamic last size is a multiple of `multiple`, by splitting it
/// and joining it again. A GPU then knows that it can copy the lines in place.
static Value showAlignment(TensorBuilder &builder, Value data,
                           int64_t multiple) {
  Shape shape = builder.shapeOf(data), split = shape;
  if (shape.back().isConstant() || isEmpty(shape))
    return data;
  split.back() = Size(builder, shape.back()) / multiple;
  split.push_back(multiple);
  return builder.reshape(builder.reshape(data, split), shape);
}

CopyReader::CopyReader(TensorBuilder &builder, const Quantizer &quantizer,
                       ValueRange parts)
    : builder(builder), quantizer(quantizer), shape(builder.shapeOf(parts[0])),
      data(showAlignment(builder, parts[0],
                         quantizer.getTermMultiple() /
                             quantizer.getTermsPerByte())),
      blockScales(quantizer.hasBlockScales() ? parts[1] : Value()),
      tensorScale(quantizer.hasTensorScale() ? parts.back() : Value()) {
  shape.back() = builder.product({shape.back(), quantizer.getTermsPerByte()});
}

Value CopyReader::spreadValues() const {
  if (quantizer.format != Format::E2M1)
    return data;
  return repeat(builder, data, shape.size() - 1, 2, shape.back());
}

Value CopyReader::spreadScalesOverLines() const {
  if (quantizer.blockLines == 1)
    return blockScales;
  int64_t lines = shape.size() - 2;
  Extent padded = builder.product(
      {builder.shapeOf(blockScales)[lines], quantizer.blockLines});
  return takeFirst(
      builder,
      repeat(builder, blockScales, lines, quantizer.blockLines, padded), lines,
      shape[lines]);
}

Value CopyReader::spreadScales() const {
  return repeat(builder, spreadScalesOverLines(), shape.size() - 1,
                quantizer.blockTerms, shape.back());
}

/// The value here in f32, from the result of `spreadValues`.
Scalar CopyReader::readValue(Point &at, Value values) const {
  Type f32 = builder.getF32Type(), i32 = builder.getI32Type();
  if (quantizer.format != Format::E2M1)
    return at.exact(values).to(f32);
  Scalar shift = (at.coordinate(shape.size() - 1).to(i32) & 1) * 4;
  Scalar nibble = at.exact(values).to(i32).apply<arith::ShRUIOp>(shift);
  // With its bits at the low end of E5M2's exponent, an E2M1 number is 2^-14
  // times itself, even a subnormal one.
  Scalar magnitude = (nibble & 7) * 2;
  Scalar code = (magnitude | (nibble & 8) * 16).to(builder.getI8Type());
  Scalar small(builder, arith::BitcastOp::create(
                            builder, builder.getType<Float8E5M2Type>(),
                            code.getValue()));
  return small.to(f32) * 0x1p14;
}

/// The scale here, from the result of `spreadScales` if there are blocks.
Scalar CopyReader::readScale(Point &at, Value scales, Value groups,
                             bool groupsTerms) const {
  if (!tensorScale)
    return at(scales);
  Scalar stored =
      groups ? builder.extract(tensorScale,
                               at.exact(groups, Dimensions{groupsTerms})
                                   .to(builder.getIndexType()))
             : at.leading(tensorScale);
  return getSumScale(scales ? at(scales) * stored : stored);
}

Value CopyReader::getValues() const {
  Value values = spreadValues();
  return builder.generate(shape, builder.getF32Type(),
                          [&](Point &at) { return readValue(at, values); });
}

Value CopyReader::getScales(Value groups, bool groupsTerms) const {
  Value scales = blockScales ? spreadScales() : Value();
  return builder.generate(shape, builder.getF32Type(), [&](Point &at) {
    return readScale(at, scales, groups, groupsTerms);
  });
}

Value CopyReader::decode() const {
  Type bf16 = builder.getBF16Type();
  if (isEmpty(shape))
    return builder.zeros(shape, bf16);
  if (quantizer.format != Format::E2M1 && !quantizer.foldsScales())
    return builder.convert(data, bf16);
  Value values = spreadValues();
  Value scales = quantizer.foldsScales() ? spreadScales() : Value();
  return builder.generate(shape, builder.getF32Type(), [&](Point &at) {
    Scalar value = readValue(at, values);
    return (scales ? value * at(scales) : value).to(bf16);
  });
}

Value CopyReader::getChainScales() const {
  if (!quantizer.foldsScales() && !isEmpty(shape))
    return spreadScalesOverLines();
  Shape chains = shape;
  chains.back() = builder.shapeOf(blockScales).back();
  return builder.fill(chains, builder.getF32FloatAttr(1));
}

Scalar CopyReader::getSumScale(Scalar stored) const {
  if (quantizer.scale != ScaleRule::E4M3)
    return stored;
  float largest = Quantizer{Format::E4M3}.getLargest() * quantizer.getLargest();
  return stored * (1 / largest);
}

Value CopyReader::dequantize(Extent terms, Value groups) const {
  Type f32 = builder.getF32Type();
  Shape unpadded = shape;
  unpadded.back() = terms;
  if (isEmpty(unpadded) || isEmpty(shape))
    return builder.zeros(unpadded, f32);
  Value values = spreadValues();
  Value scales = blockScales ? spreadScales() : Value();
  Value padded = builder.generate(shape, f32, [&](Point &at) {
    Scalar value = readValue(at, values);
    return value * readScale(at, scales, groups, /*groupsTerms=*/false);
  });
  return takeFirst(builder, padded, shape.size() - 1, terms);
}

} // namespace halfulp::conversion
