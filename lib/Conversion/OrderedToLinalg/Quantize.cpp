#include "../GroupSizes.h"
#include "QuantizeTerms.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::conversion {

using numerics::QuantizeSteps;

namespace {
/// Builds the results of one copy.
class CopyBuilder {
public:
  CopyBuilder(TensorBuilder &builder, ordered::QuantizeOp op, Value sizes,
              const ordered::QuantizeOp::Copy &copy)
      : builder(builder), steps(builder, builder.getLoc()), op(op), copy(copy),
        quantizer(copy.quantizer),
        terms(builder, op.getInput(), sizes, quantizer, copy.isColumns) {}

  Values build() {
    if (!copy.blockScales)
      return {buildData()};
    Value amax = measureBlocks();
    Type f32 = builder.getF32Type();
    multipliers =
        builder.generate(getShape(copy.blockScales), f32, [&](Point &at) {
          return getScale(at, amax, f32, &QuantizeSteps::Scale::multiplier);
        });
    Value stored =
        builder.generate(getShape(copy.blockScales), f32, [&](Point &at) {
          if (!quantizer.foldsScales())
            return getScale(at, amax, f32, &QuantizeSteps::Scale::stored);
          return toElement(getScale(at, amax, builder.getI32Type(),
                                    &QuantizeSteps::Scale::stored),
                           copy.blockScales);
        });
    return {buildData(), stored};
  }

private:
  Shape getShape(Value result) {
    return builder.shapeOf(
        op.getInit()[cast<OpResult>(result).getResultNumber()]);
  }

  /// The byte `code` as an element of `result`.
  Scalar toElement(Scalar code, Value result) {
    return {builder, builder.createOrFold<arith::BitcastOp>(
                         getElementTypeOrSelf(result),
                         code.to(builder.getI8Type()).getValue())};
  }

  Value measureBlocks() {
    const Shape &shape = terms.getShape();
    return builder.generate(
        getShape(copy.blockScales), builder.getF32Type(), [&](Point &at) {
          Coordinates batch = at.coordinates();
          Span span = getBlock(builder, batch.pop_back_val(),
                               quantizer.blockTerms, shape.back());
          Span lines = getBlock(builder, batch.pop_back_val(),
                                quantizer.blockLines, shape.end()[-2]);
          return terms.findAmax(batch, lines, span);
        });
  }

  Scalar getScale(Point &at, Value amax, Type type,
                  Value QuantizeSteps::Scale::*part) {
    Scalar largest = at(amax);
    // Only blocks of one line have groups, so a block's row is its line.
    Coordinates first = at.coordinates();
    first.back() = first.back() * quantizer.blockTerms;
    return terms.withOwner(first, type, [&](const Coordinates &owner) {
      Value whole = copy.multiplier
                        ? builder.extract(copy.multiplier, owner).getValue()
                        : Value();
      return Scalar(builder,
                    steps.getBlockScale(quantizer, largest.getValue(), whole).*
                        part);
    });
  }

  Scalar getCode(const Coordinates &here) {
    return terms.withOwner(
        here, builder.getI32Type(), [&](const Coordinates &owner) {
          Coordinates block = here;
          if (multipliers) {
            block.end()[-2] = block.end()[-2] / quantizer.blockLines;
            block.back() = block.back() / quantizer.blockTerms;
          }
          Scalar multiplier = multipliers
                                  ? builder.extract(multipliers, block)
                                  : builder.extract(copy.multiplier, owner);
          Value draw;
          if (quantizer.stochastic) {
            Scalar position = linearize(builder, here, terms.getShape())
                                  .to(builder.getI64Type());
            draw = steps.getDraw(builder.extract(op.getSeed(), {}).getValue(),
                                 copy.stream, position.getValue());
          }
          return Scalar(builder, steps.getCode(quantizer.format,
                                               terms.get(here).getValue(),
                                               multiplier.getValue(), draw));
        });
  }

  Value buildData() {
    return builder.generate(
        getShape(copy.data), builder.getF32Type(), [&](Point &at) {
          Coordinates here = at.coordinates();
          if (quantizer.getTermsPerByte() == 1)
            return toElement(getCode(here), copy.data);
          Scalar even = here.back() * 2, low = getCode(withLast(here, even));
          return toElement(low | getCode(withLast(here, even + 1)) * 16,
                           copy.data);
        });
  }

  TensorBuilder &builder;
  QuantizeSteps steps;
  ordered::QuantizeOp op;
  const ordered::QuantizeOp::Copy &copy;
  const Quantizer &quantizer;
  QuantizeTerms terms;
  /// Each block's, or null.
  Value multipliers;
};
} // namespace

Values decompose(TensorBuilder &builder, ordered::QuantizeOp op) {
  Value input = op.getInput(), sizes = op.getGroupSizes();
  if (sizes)
    sizes = checkGroupSizes(builder, sizes, builder.shapeOf(input)[0]);
  Values results;
  for (const ordered::QuantizeOp::Copy &copy : op.getCopies())
    results.append(CopyBuilder(builder, op, sizes, copy).build());
  for (bool transforms : {false, true})
    if (transforms ? op.getMeasuresTransformed() : op.getMeasures())
      results.push_back(QuantizeTerms(builder, input, sizes,
                                      {.hadamard = transforms}, transforms)
                            .measure(op.getInit().back()));
  return results;
}

} // namespace halfulp::conversion
