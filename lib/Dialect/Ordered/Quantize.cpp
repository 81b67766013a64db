#include "Checks.h"
#include "halfulp/Interfaces/CopyShapes.h"

using namespace mlir;
using namespace halfulp;
using namespace halfulp::ordered;

Attribute QuantizerAttr::parse(AsmParser &parser, Type) {
  Quantizer quantizer;
  if (parser.parseLess() || Quantizer::parse(parser, quantizer) ||
      parser.parseGreater())
    return {};
  return get(parser.getContext(), quantizer);
}

void QuantizerAttr::print(AsmPrinter &printer) const {
  printer << '<';
  getValue().print(printer);
  printer << '>';
}

LogicalResult QuantizeOp::inferShapes(ShapeContext &shapes,
                                      SmallVectorImpl<Shape> &results) {
  FailureOr<Matrices> input = Matrices::of(shapes, getInput(), getGroupSizes());
  if (failed(input) || failed(checkCopies(shapes, *input, getRows(),
                                          getColumns(), getSeed() != nullptr)))
    return failure();
  SmallVector<Shape> parts;
  SmallVector<Type> types;
  size_t multipliers = 0;
  auto append = [&](const Quantizer &quantizer, ArrayRef<Shape> copy) {
    bool hasMultiplier = quantizer.hasTensorScale();
    llvm::append_range(parts, copy.drop_back(hasMultiplier));
    types.append(quantizer.getPartTypes(getContext()));
    types.pop_back_n(hasMultiplier);
    multipliers += hasMultiplier;
  };
  if (std::optional<Quantizer> rows = getRows())
    append(*rows, input->getRowCopy(shapes, *rows));
  if (std::optional<Quantizer> columns = getColumns())
    append(*columns, input->getColumnCopy(shapes, *columns));
  size_t measured = getMeasures() + getMeasuresTransformed();
  parts.append(measured, input->getEach());
  types.append(measured, Float32Type::get(getContext()));

  if (parts.empty())
    return shapes.reject("needs a copy to make, or an amax to measure");
  if (getMultipliers().size() != multipliers)
    return shapes.reject("needs a multiplier for each tensor scale");
  for (Value multiplier : getMultipliers())
    shapes.requireEqual(input->getEach(), shapes.shapeOf(multiplier),
                        "numbers of matrices and of their multipliers");
  if (failed(checkPartTypes(shapes, getParts(), types, "results")))
    return failure();
  return giveDestinations(getInit(), parts, shapes, results);
}

SmallVector<QuantizeOp::Copy, 2> QuantizeOp::getCopies() {
  SmallVector<Copy, 2> copies;
  auto multiplier = getMultipliers().begin();
  auto part = getParts().begin();
  for (bool isColumns : {false, true}) {
    std::optional<Quantizer> quantizer = isColumns ? getColumns() : getRows();
    if (!quantizer)
      continue;
    copies.push_back({*quantizer, isColumns, getStream() + isColumns,
                      quantizer->hasTensorScale() ? *multiplier++ : Value(),
                      *part++,
                      quantizer->hasBlockScales() ? *part++ : Value()});
  }
  return copies;
}

Value QuantizeOp::getAmax() {
  return getMeasures() ? getParts().drop_back(getMeasuresTransformed()).back()
                       : Value();
}

Value QuantizeOp::getTransformedAmax() {
  return getMeasuresTransformed() ? getParts().back() : Value();
}
