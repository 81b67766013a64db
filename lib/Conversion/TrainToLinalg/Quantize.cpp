// `ordered.quantize` takes the steps that need only a tile. What needs a whole
// matrix comes around it: the `amax` before, and the tensor scales beside it.

#include "halfulp/Dialect/Train/Quantize.h"

#include "Lowerings.h"
#include "halfulp/Numerics/Quantize.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;

namespace halfulp::conversion {

using numerics::QuantizeSteps;

namespace {
/// A copy that something uses.
struct Copy {
  Quantizer quantizer;
  bool isColumns;
  uint32_t stream;
  /// Its results that `ordered.quantize` gives, or none if those are unused.
  Values tiled;
  /// Its last result, or null.
  Value tensorScale;

  bool isDelayed() const { return quantizer.scale == ScaleRule::Delayed; }
};

class QuantizeLowering {
public:
  QuantizeLowering(TensorBuilder &builder, train::QuantizeOp op)
      : builder(builder), steps(builder, builder.getLoc()), op(op),
        input(op.getInput()), sizes(op.getGroupSizes()), amax(op.getAmax()),
        results(op.getNumResults()) {
    if (sizes)
      sizes = builder.convert(sizes, builder.getI64Type());
    addCopy(op.getRows(), /*isColumns=*/false, op.getRowCopy());
    addCopy(op.getColumns(), /*isColumns=*/true, op.getColumnCopy());
  }

  Values build() {
    skipTranspose();
    measureFirst();
    makeCopies();
    for (const Copy &copy : copies)
      if (copy.tensorScale)
        give(copy.tensorScale, getScale(copy, &QuantizeSteps::Scale::stored));
    if (op.getMeasured())
      give(op.getMeasured(), amax);
    for (auto [result, tensor] : llvm::zip_equal(op.getResults(), results))
      if (!tensor)
        tensor = getEmptyLike(result);
    return results;
  }

private:
  void addCopy(std::optional<Quantizer> quantizer, bool isColumns,
               ResultRange parts) {
    if (!quantizer || parts.use_empty())
      return;
    ResultRange tiled = parts.drop_back(quantizer->hasTensorScale());
    copies.push_back({*quantizer, isColumns, op.getStream() + isColumns,
                      tiled.use_empty() ? Values() : Values(tiled),
                      quantizer->hasTensorScale() ? parts.back() : Value()});
  }

  /// The row copy of a transpose is the column copy of its operand, which can
  /// be read along its memory. But only columns have groups and a Hadamard
  /// transform, and no one `stream` gives both copies each other's draws.
  void skipTranspose() {
    Value transposed = input;
    while (auto cast = transposed.getDefiningOp<tensor::CastOp>())
      transposed = cast.getSource();
    auto generic = transposed.getDefiningOp<linalg::GenericOp>();
    if (sizes || !generic || !swapsMatrices(generic) ||
        llvm::any_of(copies,
                     [](Copy &copy) { return copy.quantizer.hadamard; }) ||
        llvm::count_if(
            copies, [](Copy &copy) { return copy.quantizer.stochastic; }) > 1)
      return;
    input = generic.getOperand(0);
    std::ranges::reverse(copies);
    for (Copy &copy : copies)
      copy.isColumns = !copy.isColumns;
  }

  bool swapsMatrices(linalg::GenericOp generic) {
    if (generic.getNumDpsInputs() != 1 || generic.getNumResults() != 1)
      return false;
    Block *body = generic.getBody();
    Dimensions order = getDimensions(0, builder.shapeOf(input).size());
    std::swap(order.back(), order.end()[-2]);
    SmallVector<AffineMap> maps = generic.getIndexingMapsArray();
    return body->getTerminator()->getOperand(0) == body->getArgument(0) &&
           isa<TensorType>(generic.getOperand(0).getType()) &&
           maps[0] == AffineMap::getPermutationMap(order, op.getContext()) &&
           maps[1].isIdentity();
  }

  /// Finds each `amax` that a multiplier depends on.
  void measureFirst() {
    bool needsPlain = false, needsTransformed = false;
    for (const Copy &copy : copies)
      if (copy.tensorScale && !copy.isDelayed())
        (copy.quantizer.hadamard ? needsTransformed : needsPlain) = true;
    if (needsTransformed) {
      bool measures = lacksAmax();
      ordered::QuantizeOp measured = createTiles(input, {}, measures, true);
      transformedAmax = measured.getTransformedAmax();
      if (measures)
        amax = measured.getAmax();
    } else if (needsPlain && !amax) {
      amax = reduceMagnitudes();
    }
  }

  /// Each row goes first, as a row kernel can do that while it computes them.
  Value reduceMagnitudes() {
    Shape shape = builder.shapeOf(input);
    int64_t rank = std::ssize(shape);
    Value magnitudes =
        builder.generate(shape, builder.getF32Type(), [&](Point &at) {
          return Scalar(builder, steps.getMagnitude(at(input).getValue()));
        });
    auto toAmax = [&](Value largest) {
      return builder.generate(
          builder.shapeOf(largest), builder.getI32Type(), [&](Point &at) {
            return Scalar(builder,
                          steps.getAmax(maximum(at(largest), 0).getValue()));
          });
    };
    Value ofRows = builder.reduce(ordered::Combiner::Max, magnitudes, rank - 1);
    if (!sizes)
      return toAmax(builder.reduce(ordered::Combiner::Max, ofRows, rank - 2));
    Value column = builder.reshape(toAmax(ofRows), {shape[0], 1});
    return createTiles(column, {}, true, false).getAmax();
  }

  /// Delayed scaling needs no `amax` first, and so measures on the way.
  void makeCopies() {
    auto made = llvm::filter_to_vector(
        copies, [](const Copy &copy) { return !copy.tiled.empty(); });
    bool measures = lacksAmax();
    if (made.empty() && !measures)
      return;
    ordered::QuantizeOp tiles = createTiles(input, made, measures, false);
    auto part = tiles.getParts().begin();
    for (const Copy &copy : made)
      for (Value result : copy.tiled)
        give(result, *part++);
    if (measures)
      amax = tiles.getAmax();
  }

  bool lacksAmax() {
    if (amax || !op.getMeasured())
      return false;
    return !op.getMeasured().use_empty() ||
           llvm::any_of(copies, [](const Copy &copy) {
             return copy.tensorScale && !copy.quantizer.hadamard;
           });
  }

  Value getScale(const Copy &copy, Value QuantizeSteps::Scale::*part) {
    Value largest = copy.quantizer.hadamard ? transformedAmax : amax;
    return builder.generate(
        builder.shapeOf(copy.tensorScale), builder.getF32Type(),
        [&](Point &at) {
          Value delayed =
              copy.isDelayed() ? at(op.getScale()).getValue() : Value();
          return Scalar(builder,
                        steps.getTensorScale(copy.quantizer,
                                             at(largest).getValue(), delayed).*
                            part);
        });
  }

  ordered::QuantizeOp createTiles(Value source, ArrayRef<Copy> made,
                                  bool measures, bool measuresTransformed) {
    Values multipliers, destinations;
    ordered::QuantizerAttr rows, columns;
    Value seed;
    uint32_t stream = 0;
    for (const Copy &copy : made) {
      (copy.isColumns ? columns : rows) =
          ordered::QuantizerAttr::get(op.getContext(), copy.quantizer);
      if (copy.tensorScale)
        multipliers.push_back(
            copy.isDelayed()
                ? op.getScale()
                : getScale(copy, &QuantizeSteps::Scale::multiplier));
      if (copy.quantizer.stochastic) {
        seed = op.getSeed();
        stream = copy.stream - copy.isColumns;
      }
      for (Value result : copy.tiled)
        destinations.push_back(getEmptyLike(result));
    }
    for (bool isWanted : {measures, measuresTransformed})
      if (isWanted)
        destinations.push_back(getEmptyLike(op.getMeasured()));
    auto tiles = ordered::QuantizeOp::create(
        builder, ValueRange(destinations).getTypes(), source, sizes,
        multipliers, seed, destinations, rows, columns, measures,
        measuresTransformed, stream);
    for (auto [part, destination] :
         llvm::zip_equal(tiles.getParts(), destinations))
      builder.withShape(part, builder.shapeOf(destination));
    return tiles;
  }

  Value getEmptyLike(Value result) {
    return builder.empty(builder.shapeOf(result), getElementTypeOrSelf(result));
  }

  void give(Value result, Value tensor) {
    results[cast<OpResult>(result).getResultNumber()] = tensor;
  }

  TensorBuilder &builder;
  QuantizeSteps steps;
  train::QuantizeOp op;
  /// `sizes` are the groups', or null. Each `amax` is null until it is found.
  Value input, sizes, amax, transformedAmax;
  /// The row copy is first.
  SmallVector<Copy, 2> copies;
  Values results;
};
} // namespace

void addQuantizeLowerings(Lowerings &lowerings) {
  lowerings.add<train::QuantizeOp>(
      [](TensorBuilder &builder, train::QuantizeOp op) {
        return QuantizeLowering(builder, op).build();
      });
}

} // namespace halfulp::conversion
