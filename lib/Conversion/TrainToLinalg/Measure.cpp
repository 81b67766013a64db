#include "../GroupSizes.h"
#include "../Hadamard.h"
#include "CopyReader.h"
#include "Runs.h"
#include "Tally.h"
#include "halfulp/Dialect/Train/Probe.h"

using namespace mlir;

namespace halfulp::conversion {

static Value lowerMeasure(TensorBuilder &builder, train::MeasureOp op) {
  return Tally{getFloatElementType(op.getValue()).getFloatSemantics(),
               op.getValue(), op.getExact(), op.getMask()}
      .build(builder);
}

namespace {
/// Lays out a copy's terms, values and scales alike, as `[…, lines, terms]`.
class CopyMeasurement {
public:
  CopyMeasurement(TensorBuilder &builder, train::MeasureCopyOp op)
      : builder(builder), op(op), quantizer(op.getQuantizer()),
        copy(builder, quantizer, op.getCopy()), shape(copy.getShape()),
        last(shape.size() - 1),
        input(op.getColumns() ? builder.transposeMatrices(op.getInput())
                              : op.getInput()) {}

  Value build() {
    if (isEmpty(builder.shapeOf(input)))
      return builder.zeros({train::Measurement::kSize}, builder.getF64Type());
    findSources();
    Value terms =
        quantizer.hadamard ? applyHadamard(builder, getTerms()) : getTerms();
    return Tally{quantizer.getSemantics(),
                 copy.getValues(),
                 terms,
                 /*isMask=*/false,
                 copy.getScales(groups, op.getColumns()),
                 findTerms()}
        .build(builder);
  }

private:
  void findSources() {
    Type i64 = builder.getI64Type();
    Extent length = builder.shapeOf(input).back();
    Value sizes = op.getGroupSizes();
    if (sizes && op.getColumns())
      return findSourcesInGroups(sizes, length);
    if (sizes)
      groups = Runs(builder, checkGroupSizes(builder, sizes, shape[0]))
                   .findOwners(shape[0]);
    sources = builder.generate(shape[last], i64, [&](Point &at) {
      Scalar term = at.coordinate(0).to(i64);
      return select(term < at.count(length), term, -1);
    });
  }

  void findSourcesInGroups(Value sizes, Extent rows) {
    Type i64 = builder.getI64Type();
    Runs given(builder, checkGroupSizes(builder, sizes, rows));
    Runs padded(builder, checkGroupSizes(builder, sizes, shape[last],
                                         quantizer.getTermMultiple()));
    Value owners = padded.findOwners(shape[last]);
    // The terms that no group takes are as more padding of the last.
    groups = builder.generate(shape[last], i64, [&](Point &at) {
      return minimum(at(owners), at.count(builder.shapeOf(sizes)[0]) - 1);
    });
    sources = builder.generate(shape[last], i64, [&](Point &at) {
      Scalar group = at(groups);
      Scalar term = at.coordinate(0).to(i64) - padded.getStart(group);
      return select(term < given.getLength(group), given.getStart(group) + term,
                    -1);
    });
  }

  Value getTerms() {
    Type f32 = builder.getF32Type();
    return builder.generate(shape, f32, [&](Point &at) {
      Scalar source = at.exact(sources);
      SmallVector<Scalar> place = at.coordinates();
      place.back() = maximum(source, 0).to(builder.getIndexType());
      return select(source >= 0, builder.extract(input, place).to(f32), 0);
    });
  }

  Value findTerms() {
    return builder.generate(shape, Type(), [&](Point &at) {
      if (!quantizer.hadamard)
        return at.exact(sources) >= 0;
      Scalar term = at.coordinate(last);
      return builder.extract(sources, term - term % kHadamardTerms) >= 0;
    });
  }

  TensorBuilder &builder;
  train::MeasureCopyOp op;
  Quantizer quantizer;
  CopyReader copy;
  Shape shape;
  int64_t last;
  /// With a row for each line of the copy.
  Value input;
  /// For each term, its column in `input`, or -1 for padding.
  Value sources;
  /// The group of each line of a row copy, or term of a column copy, or null.
  Value groups;
};
} // namespace

void addMeasureLowerings(Lowerings &lowerings) {
  lowerings.add<train::MeasureOp>(lowerMeasure);
  lowerings.add<train::MeasureCopyOp>(
      [](TensorBuilder &builder, train::MeasureCopyOp op) {
        return CopyMeasurement(builder, op).build();
      });
}

} // namespace halfulp::conversion
