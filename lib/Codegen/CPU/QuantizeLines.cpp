#include "QuantizeLines.h"

#include "LaneSum.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::cpu {

using numerics::kDrawsPerBlock;

Value findLargest(KernelBuilder &builder, const Matrix &terms, Integer rows,
                  Integer columns, int64_t width) {
  numerics::QuantizeSteps steps(builder, builder.getLoc());
  auto measureBand = [&](Integer first, ValueRange before) {
    return builder.loop(
        0, columns, width, before, [&](Integer column, ValueRange running) {
          Matrix band = terms.from(builder, first, column);
          Value largest = running.front();
          for (int64_t row : llvm::seq(kHadamardTerms))
            largest = steps.getLarger(
                largest, steps.getMagnitude(band.load(builder, row, 0, width)));
          return KernelBuilder::Values{largest};
        });
  };
  Value zero = builder.constant(builder.getI32Type(), 0, width);
  return builder.loop(0, rows, kHadamardTerms, zero, measureBand).front();
}

LineQuantizer::LineQuantizer(KernelScope &scope, Scratch &scratch,
                             ordered::QuantizeOp op,
                             const ordered::QuantizeOp::Copy &copy,
                             int64_t width, int64_t tileTerms)
    : scope(scope), builder(scope.getBuilder()),
      steps(builder, builder.getLoc()), op(op), copy(copy), width(width),
      tileWords(llvm::alignTo(tileTerms / getTermsPerWord(), width)) {
  Type word = builder.getI32Type();
  wordsOffset = scratch.reserve(word, tileWords * getStripLines());
  turnedOffset = scratch.reserve(word, width * tileWords);
  scalesOffset = scratch.reserve(
      word, tileTerms / copy.quantizer.getTermMultiple() * width);
}

void LineQuantizer::start(const Task &task, const Position &each,
                          const Lookahead *ahead) {
  lookahead = ahead;
  Type word = builder.getI32Type();
  words = {word, task.getScratch(wordsOffset), getStripLines()};
  turned = {word, task.getScratch(turnedOffset), tileWords};
  scales = {getScaleType(), task.getScratch(scalesOffset), width};
  Elements elements(scope, 1);
  if (copy.multiplier)
    whole = builder.splat(elements.read(copy.multiplier, each), width);
  if (copy.quantizer.stochastic) {
    seed = builder.splat(elements.read(op.getSeed(), Position()), width);
    stream = builder.splat(codegen::getStream(scope, copy), width);
  }
}

void LineQuantizer::write(const Matrix &strip, const Place &place) {
  int64_t blockTerms = copy.quantizer.getTermMultiple();
  builder.loop(0, place.terms.size, blockTerms, [&](Integer first) {
    Value multiplier = copy.blockScales ? scale(strip.from(builder, first, 0),
                                                first / blockTerms)
                                        : whole;
    builder.loop(0, blockTerms, kDrawsPerBlock, [&](Integer term) {
      builder.loop(0, getStripLines(), width, [&](Integer line) {
        encode(strip, place, line, first + term, multiplier);
      });
    });
  });

  builder.loop(0, place.lines.size, width, [&](Integer first) {
    words.from(builder, 0, first)
        .turn(builder, place.terms.size / getTermsPerWord(), width, turned,
              width);
    builder.loop(0, Range::clip(first, width, place.lines.size).size, 1,
                 [&](Integer lane) {
                   storeWords(place, first + lane, [&](Integer word) {
                     return turned.load(builder, lane, word, width);
                   });
                 });
  });
  if (copy.blockScales)
    builder.loop(0, place.lines.size, copy.quantizer.blockLines,
                 [&](Integer line) {
                   storeScales(place, line, [&](Integer block) {
                     return scales.load(builder, block, line, 1);
                   });
                 });
}

void LineQuantizer::clearFrom(Range lines, Integer term) {
  Place place = {0, lines, {term, getLineTerms() - term}};
  builder.loop(0, lines.size, 1, [&](Integer line) {
    storeWords(place, line, [&](Integer) {
      return builder.constant(builder.getI32Type(), 0, width);
    });
    if (copy.blockScales)
      storeScales(place, line,
                  [&](Integer) { return builder.constant(getScaleType(), 0); });
  });
}

Value LineQuantizer::scale(const Matrix &terms, Integer block) {
  Value largest = findLargest(builder, terms, copy.quantizer.blockTerms,
                              getStripLines(), width);
  if (copy.quantizer.blockLines > 1)
    largest = builder.splat(
        foldLanes(builder, ordered::Combiner::Max, {largest}), width);
  auto [multiplier, stored] =
      steps.getBlockScale(copy.quantizer, steps.getAmax(largest), whole);
  scales.store(builder, stored, block, 0);
  return multiplier;
}

void LineQuantizer::encode(const Matrix &strip, const Place &place,
                           Integer line, Integer term, Value multiplier) {
  if (lookahead)
    lookahead->advance(kDrawsPerBlock * width);
  std::array<Value, kDrawsPerBlock> draws;
  if (seed) {
    Coordinate block = Coordinate::consecutive(getLine(place, line), width)
                           .affine(builder, getLineTerms() / kDrawsPerBlock,
                                   (place.terms.first + term) / kDrawsPerBlock);
    draws = steps.getDraws(seed, stream, block.materialize(builder));
  }
  int64_t perWord = getTermsPerWord();
  Matrix from = strip.from(builder, term, line);
  Matrix to = words.from(builder, term / perWord, line);
  for (int64_t first = 0; first < kDrawsPerBlock; first += perWord) {
    Value word;
    for (int64_t index : llvm::seq(first, first + perWord)) {
      Value code = steps.getCode(copy.quantizer.format,
                                 from.load(builder, index, 0, width),
                                 multiplier, draws[index]);
      Value shift = builder.constant(
          builder.getI32IntegerAttr((index - first) * 32 / perWord), width);
      word =
          word ? arith::OrIOp::create(
                     builder, word, arith::ShLIOp::create(builder, code, shift))
               : code;
    }
    to.store(builder, word, first / perWord, 0);
  }
}

void LineQuantizer::storeWords(const Place &place, Integer line,
                               function_ref<Value(Integer)> get) {
  int64_t perWord = getTermsPerWord();
  Value data = builder.advance(
      scope.getBuffer(getDestination(scope, copy.data)), builder.getI32Type(),
      getLine(place, line) * (getLineTerms() / perWord) +
          place.terms.first / perWord);
  builder.vectorLoop(place.terms.size / perWord, width,
                     [&](Integer word, Value mask) {
                       builder.store(get(word), data, word, mask);
                     });
}

void LineQuantizer::storeScales(const Place &place, Integer line,
                                function_ref<Value(Integer)> get) {
  const Quantizer &quantizer = copy.quantizer;
  SmallVector<Integer> sizes = scope.getSizes(copy.blockScales);
  Integer row = place.matrix * sizes.end()[-2] +
                (place.lines.first + line) / quantizer.blockLines;
  Integer first = row * sizes.back() + place.terms.first / quantizer.blockTerms;
  builder.loop(
      0, place.terms.size / quantizer.blockTerms, 1, [&](Integer block) {
        Value stored = get(block);
        if (quantizer.foldsScales())
          stored =
              arith::TruncIOp::create(builder, builder.getI8Type(), stored);
        builder.store(stored,
                      scope.getBuffer(getDestination(scope, copy.blockScales)),
                      first + block);
      });
}

Integer LineQuantizer::getLine(const Place &place, Integer line) const {
  return place.matrix * scope.getSizes(copy.data).end()[-2] +
         place.lines.first + line;
}

Integer LineQuantizer::getLineTerms() const {
  return scope.getSizes(copy.data).back() * copy.quantizer.getTermsPerByte();
}

} // namespace halfulp::cpu
