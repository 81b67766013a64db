#include "QuantizeTerms.h"

#include "../Hadamard.h"
#include "../Size.h"

using namespace mlir;

namespace halfulp::conversion {

/// What `compute` gives if `condition` holds, and otherwise a zero of `type`.
static Scalar orZero(TensorBuilder &builder, Scalar condition, Type type,
                     function_ref<Scalar()> compute) {
  auto branch = scf::IfOp::create(builder, type, condition.getValue(),
                                  /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(branch.thenBlock());
  scf::YieldOp::create(builder, compute().getValue());
  builder.setInsertionPointToStart(branch.elseBlock());
  scf::YieldOp::create(builder, makeConstant(builder, type, 0).getValue());
  return {builder, branch.getResult(0)};
}

/// Where each group starts if each is padded to `multiple`, and where all end.
static Value findStarts(TensorBuilder &builder, Value sizes, int64_t multiple) {
  Type index = builder.getIndexType();
  Extent count = builder.add(builder.shapeOf(sizes)[0], 1);
  return builder.generate(count, index, [&](Point &at) {
    return accumulate(builder, {builder.size(0), at.coordinate(0)},
                      builder.size(0), [&](Scalar group, Scalar start) {
                        Scalar size = builder.extract(sizes, group).to(index);
                        return start +
                               (size + (multiple - 1)) / multiple * multiple;
                      });
  });
}

QuantizeTerms::QuantizeTerms(TensorBuilder &builder, Value input, Value sizes,
                             const Quantizer &quantizer, bool isColumns)
    : builder(builder), steps(builder, builder.getLoc()), isColumns(isColumns),
      shape(builder.shapeOf(input)) {
  Value source = isColumns ? builder.transposeMatrices(input) : input;
  if (isColumns)
    std::swap(shape.back(), shape.end()[-2]);
  int64_t multiple = quantizer.getTermMultiple();
  Extent length = shape.back();
  Size runs(builder, sizes && isColumns ? builder.shapeOf(sizes)[0] : 1);
  shape.back() = (runs * (multiple - 1) + length) / multiple * multiple;
  if (sizes)
    cutIntoGroups(sizes, isColumns ? multiple : 1);
  Type f32 = builder.getF32Type();
  terms = builder.generate(shape, f32, [&](Point &at) {
    Coordinates here = at.coordinates();
    auto read = [&](Scalar term, Scalar end) {
      return orZero(builder, term < end, f32, [&] {
        return builder.extract(source, withLast(here, term)).to(f32);
      });
    };
    if (!sizes || !isColumns)
      return read(here.back(), builder.size(length));
    return withOwner(here, f32, [&](const Coordinates &group) {
      Scalar place = here.back() - builder.extract(starts, group);
      return read(builder.extract(rowStarts, group) + place,
                  builder.extract(rowStarts, group[0] + 1));
    });
  });
  if (quantizer.hadamard)
    terms = applyHadamard(builder, terms);
}

Scalar
QuantizeTerms::withOwner(const Coordinates &here, Type type,
                         function_ref<Scalar(const Coordinates &)> compute) {
  if (!groups)
    return compute(Coordinates(ArrayRef(here).drop_back(2)));
  Scalar group = builder.extract(groups, here[isColumns]);
  return orZero(builder, group < builder.size(groupCount), type,
                [&] { return compute({group}); });
}

Scalar QuantizeTerms::findAmax(const Coordinates &batch, Span lines,
                               Span span) {
  Scalar largest = accumulate(
      builder, lines, makeConstant(builder, builder.getI32Type(), 0),
      [&](Scalar line, Scalar before) {
        return accumulate(
            builder, span, before, [&](Scalar term, Scalar running) {
              Coordinates here = batch;
              here.append({line, term});
              return Scalar(
                  builder,
                  steps.getLarger(running.getValue(),
                                  steps.getMagnitude(get(here).getValue())));
            });
      });
  return {builder, steps.getAmax(largest.getValue())};
}

Value QuantizeTerms::measure(Value like) {
  return builder.generate(
      builder.shapeOf(like), builder.getF32Type(), [&](Point &at) {
        Span spans[] = {getAll(builder, shape.end()[-2]),
                        getAll(builder, shape.back())};
        if (!groups)
          return findAmax(at.coordinates(), spans[0], spans[1]);
        spans[isColumns] = {builder.extract(starts, at.coordinate(0)),
                            builder.extract(starts, at.coordinate(0) + 1)};
        return findAmax({}, spans[0], spans[1]);
      });
}

void QuantizeTerms::cutIntoGroups(Value sizes, int64_t multiple) {
  groupCount = builder.shapeOf(sizes)[0];
  rowStarts = findStarts(builder, sizes, 1);
  starts = multiple == 1 ? rowStarts : findStarts(builder, sizes, multiple);
  groups = builder.generate(
      shape[isColumns], builder.getIndexType(), [&](Point &at) {
        Scalar position = at.coordinate(0);
        return accumulate(builder, getAll(builder, groupCount), builder.size(0),
                          [&](Scalar group, Scalar ended) {
                            Scalar end = builder.extract(starts, group + 1);
                            return select(end <= position, group + 1, ended);
                          });
      });
}

} // namespace halfulp::conversion
