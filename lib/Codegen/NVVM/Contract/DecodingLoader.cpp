// `Elements` emits a run's loads and its arithmetic together. To part them,
// each run is evaluated twice. The first time only the loads are used. The
// second time they are replaced by the first's results.

#include "DecodingLoader.h"

#include "DecodeFp4.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

using codegen::kDecodedRun;

DecodingLoader::DecodingLoader(Device &device, const SharedTile &shared,
                               const Matrix &matrix, bool isRhs,
                               Integer firstLine, Integer firstTerm,
                               Integer end)
    : device(device), builder(device.builder),
      tile(isRhs ? shared.transpose() : shared), matrix(matrix), isRhs(isRhs),
      end(end) {
  auto isCutAt = [&](int64_t multiple) {
    return firstTerm.isMultipleOf(multiple) && end.isMultipleOf(multiple);
  };
  hasWholeRuns = isCutAt(kDecodedRun);
  hasWholeTiles = isCutAt(tile.getColumns());
  if (hasWholeRuns)
    fp4 = codegen::matchFp4(matrix.tensor, isRhs);

  // In a small tile, several threads store the same run.
  int64_t runs = tile.getColumns() / kDecodedRun;
  lineStep = std::min(device.threads / runs, tile.getRows());
  ownLine = device.thread / runs % lineStep;
  ownTerm = device.thread % runs * kDecodedRun;
  Integer lastLine = (isRhs ? matrix.columns : matrix.rows) - 1;
  for (int64_t line = 0; line < tile.getRows(); line += lineStep)
    lines.push_back(min(firstLine + ownLine + line, lastLine));

  // Only evaluating tells the types.
  Block unused;
  SmallVector<Type> types;
  {
    OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&unused);
    types = llvm::to_vector(ValueRange(load(firstTerm)).getTypes());
  }
  for (Type type : types)
    loaded.push_back(LLVM::ZeroOp::create(builder, type));
  loadIfWanted(firstTerm);
}

/// This thread's run in the tile at `term`.
Value DecodingLoader::read(Integer line, Integer term) const {
  Coordinate terms = Coordinate::consecutive(term + ownTerm, kDecodedRun);
  // Lanes past the end read the last term again.
  if (!hasWholeRuns)
    terms = Coordinate::of(
        builder, arith::MinSIOp::create(
                     builder, terms.materialize(builder),
                     builder.splat(builder.get(end - 1), kDecodedRun)));
  if (fp4)
    return decodeFp4(device, *fp4, matrix.locate(line, terms));
  Position position =
      isRhs ? matrix.locate(terms, line) : matrix.locate(line, terms);
  return builder.convert(
      Elements(device.scope, kDecodedRun).read(matrix.tensor, position),
      tile.getElementType());
}

DecodingLoader::Evaluation DecodingLoader::evaluate(Integer line,
                                                    Integer term) const {
  Block *block = builder.getInsertionBlock();
  Operation *before = builder.get(0).getDefiningOp();
  Evaluation evaluation = {read(line, term), {}};
  for (Operation &op : llvm::make_range(before->getIterator(), block->end()))
    if (!isMemoryEffectFree(&op))
      evaluation.reads.push_back(&op);
  return evaluation;
}

Values DecodingLoader::load(Integer term) const {
  Values results;
  for (Integer line : lines)
    for (Operation *read : evaluate(line, term).reads)
      llvm::append_range(results, read->getResults());
  return results;
}

void DecodingLoader::loadIfWanted(Integer term) {
  device.branch(
      builder.less(term + ownTerm, end), {&loaded},
      [&] { loaded = load(term); }, [] {});
}

/// Stores a run that starts at `term`.
void DecodingLoader::store(Value lanes, const SharedTile &place,
                           Integer term) const {
  if (!hasWholeTiles)
    lanes = builder.select(hasWholeRuns
                               ? builder.less(term, end)
                               : builder.firstLanes(end - term, kDecodedRun),
                           lanes, builder.constant(tile.getElementType(), 0));
  Values bits = device.unpack(builder.toBits(lanes));
  int64_t chunk = tile.getChunkLength();
  for (int64_t first = 0; first < kDecodedRun; first += chunk)
    place.store(device.pack(ArrayRef(bits).slice(first, chunk)), 0, first);
}

void DecodingLoader::fill(Integer stage, Integer term) {
  SharedTile own = tile.inStage(stage).from(ownLine, ownTerm);
  ArrayRef<Value> results = loaded;
  for (auto [number, line] : llvm::enumerate(lines)) {
    Evaluation run = evaluate(line, term);
    store(run.lanes, own.from(static_cast<int64_t>(number) * lineStep, 0),
          term + ownTerm);
    for (Operation *read : run.reads) {
      read->replaceAllUsesWith(results.take_front(read->getNumResults()));
      results = results.drop_front(read->getNumResults());
      read->erase();
    }
  }
  loadIfWanted(term + tile.getColumns());
}

} // namespace halfulp::nvvm::contract
