// Sums of products that share no factor, as a depthwise convolution has. A
// thread takes one vector of the result, and each lane is a chain of FMAs.
//
// Few results with many terms, as in a weight gradient, are split: a thread
// takes one segment of one vector, and a second launch adds those *partials* in
// ascending order (N10).

#include "Emitters.h"
#include "Traffic.h"
#include "Transpose.h"
#include "Tree.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;
/// With this many threads for each multiprocessor, a split gains nothing.
static constexpr int64_t kEnoughThreads = 512;
/// The terms whose loads overlap.
static constexpr int64_t kBatch = 8;
/// A 5 × 5 filter is straight code, in which each tap's offset is a constant.
static constexpr int64_t kMaxUnrolled = 27;

namespace {
class Dot {
public:
  Dot(const Site &site, ordered::DotOp op, const Traffic &traffic)
      : site(site), op(op), sum(op.getType().getElementType()),
        segment(static_cast<int64_t>(op.getSegment())), traffic(traffic) {}

  Launched emit() {
    KernelScope &scope = site.host.scope;
    KernelBuilder &host = scope.getBuilder();
    Integer terms = countTerms(scope), results = product(scope.getSizes(op));
    if (isOneSegment(scope))
      return emitWhole();
    Value pays =
        host.both(host.less(segment, terms),
                  host.less(results / traffic.width,
                            site.host.services.getThreads() * kEnoughThreads));
    return site.choose(
        pays, [&] { return emitSplit(); }, [&] { return emitWhole(); });
  }

  /// The two factors of `term`, at a `position` in the result.
  static std::pair<Value, Value> readFactors(Elements &elements,
                                             ordered::DotOp op, Integer term,
                                             Position position) {
    position.insert(position.begin(), term);
    Value lhs = elements.read(op.getLhs(), position);
    return {lhs, elements.read(op.getRhs(), position)};
  }

private:
  Integer countTerms(const KernelScope &scope) {
    return scope.getSizes(op.getLhs()).front();
  }

  bool isOneSegment(const KernelScope &scope) {
    std::optional<int64_t> terms = countTerms(scope).getConstant();
    return terms && *terms <= segment;
  }

  /// The chain of the segment that starts at `first`.
  Value addChain(Device &device, Integer first, const Position &position,
                 int64_t width) {
    KernelBuilder &builder = device.builder;
    Values chain = {builder.constant(sum, 0, width)};
    auto addTerms = [&](Integer begin, int64_t count) {
      Elements elements(device.scope, width);
      SmallVector<std::pair<Value, Value>> factors;
      for (int64_t ahead : llvm::seq(count))
        factors.push_back(readFactors(elements, op, begin + ahead, position));
      for (auto [lhs, rhs] : factors) {
        lhs = builder.convert(lhs, sum);
        chain[0] = math::FmaOp::create(builder, lhs, builder.convert(rhs, sum),
                                       chain[0]);
      }
    };
    Integer count = min(countTerms(device.scope) - first, segment);
    int64_t batch = traffic.isLight ? kBatch : 1;
    if (std::optional<int64_t> known = count.getConstant();
        known && *known <= kMaxUnrolled && traffic.isLight) {
      addTerms(first, *known);
      return chain[0];
    }
    Integer rest = first + count - count % batch;
    device.loop(first, rest, batch, &chain,
                [&](Integer term) { addTerms(term, batch); });
    if (!count.isMultipleOf(batch))
      device.loop(rest, first + count, 1, &chain,
                  [&](Integer term) { addTerms(term, 1); });
    return chain[0];
  }

  /// Runs `body` on each vector of the result, in each of `copies`.
  void spreadVectors(
      Device &device, int64_t width,
      function_ref<Integer(KernelScope &)> countCopies,
      function_ref<void(Integer copy, Integer row, Integer column)> body) {
    device.spreadItems(
        [&](KernelScope &scope) -> Integers {
          return {countCopies(scope), scope.getRows(op),
                  scope.getColumns(op) / width};
        },
        [&](ArrayRef<Integer> item) {
          body(item[0], item[1], item[2] * width);
        });
    device.keepLoopsRolled();
  }

  Value addSegments(Device &device, const Position &position, int64_t width) {
    Values total = {device.builder.constant(sum, 0, width)};
    auto addSegment = [&](Integer first) {
      total[0] = arith::AddFOp::create(
          device.builder, total[0], addChain(device, first, position, width));
    };
    if (isOneSegment(device.scope))
      addSegment(0);
    else
      device.loop(0, countTerms(device.scope), segment, &total, addSegment);
    return total[0];
  }

  Launched emitWhole() {
    int64_t width = traffic.width;
    // A result with its channels first is turned in shared memory.
    if (Value view = codegen::getFollowed(op); view != op) {
      if (std::optional<Transpose> transpose = Transpose::find(site, view))
        return transpose->emit(
            site, "dot", width,
            [&](Device &device, const Position &inView, int64_t lanes) {
              return addSegments(
                  device, Elements(device.scope, lanes).unpermute(op, inView),
                  lanes);
            });
      width = 1;
    }
    Device device(site, "dot", kThreads);
    spreadVectors(
        device, width, [](KernelScope &) { return 1; },
        [&](Integer, Integer row, Integer column) {
          Elements elements(device.scope, width);
          Position position = elements.locate(op, row, column);
          elements.finish(op, addSegments(device, position, width), position);
        });
    return device.launch();
  }

  Integer countSegments(const KernelScope &scope) {
    return divideUp(countTerms(scope), segment);
  }

  Integer locatePartial(const KernelScope &scope, Integer number, Integer row,
                        Integer column) {
    return (number * scope.getRows(op) + row) * scope.getColumns(op) + column;
  }

  Launched emitSplit() {
    KernelScope &host = site.host.scope;
    Integer partials = countSegments(host) * product(host.getSizes(op));
    return site.withScratch(
        {partials * getByteWidth(sum)}, [&](ValueRange buffers) {
          return site.inSequence({[&] { return emitPartials(buffers[0]); },
                                  [&] { return emitSum(buffers[0]); }});
        });
  }

  Launched emitPartials(Value hostPartials) {
    Device device(site, "dot_partials", kThreads);
    int64_t width =
        std::min<int64_t>(traffic.width, kVectorBytes / getByteWidth(sum));
    spreadVectors(
        device, width, [&](KernelScope &scope) { return countSegments(scope); },
        [&](Integer number, Integer row, Integer column) {
          Position position =
              Elements(device.scope, width).locate(op, row, column);
          Value chain = addChain(device, number * segment, position, width);
          device.builder.store(
              chain, device.pass(hostPartials),
              locatePartial(device.scope, number, row, column));
        });
    return device.launch();
  }

  /// The results are few, so each takes a thread.
  Launched emitSum(Value hostPartials) {
    Device device(site, "dot_sum", kThreads);
    KernelBuilder &builder = device.builder;
    spreadVectors(
        device, 1, [](KernelScope &) { return 1; },
        [&](Integer, Integer row, Integer column) {
          Value total = combineChain(
              device, ordered::Combiner::Add, builder.constant(sum, 0),
              countSegments(device.scope), kBatch, [&](Integer number) {
                return builder.load(
                    sum, device.pass(hostPartials),
                    locatePartial(device.scope, number, row, column));
              });
          Elements elements(device.scope, 1);
          elements.finish(op, total, elements.locate(op, row, column));
        });
    return device.launch();
  }

  const Site &site;
  ordered::DotOp op;
  Type sum;
  int64_t segment;
  const Traffic &traffic;
};
} // namespace

Launched emit(const Site &site, ordered::DotOp op) {
  auto visit = [&](KernelScope &scope, Elements &elements, Integer row,
                   Integer column) {
    Position position = elements.locate(op, row, column);
    Value lhs = Dot::readFactors(elements, op, row, position).first;
    if (codegen::getFollowed(op) == op)
      elements.finish(
          op, scope.getBuilder().convert(lhs, op.getType().getElementType()),
          row, column);
  };
  return Traffic::choose(site, {op.getResult()}, visit,
                         [&](const Site &variant, const Traffic &traffic) {
                           return Dot(variant, op, traffic).emit();
                         });
}

} // namespace halfulp::nvvm
