// A reduction across rows, such as the gradient of a bias.
//
// With many results or few terms it is one fold. Otherwise that would leave
// most of the GPU idle, so first each lane of each vector of results takes a
// thread.

#include "Emitters.h"
#include "Fold.h"
#include "Traffic.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kThreads = 128;
/// Up to this many terms, lanes in scratch would cost more than they gain.
static constexpr int64_t kFewTerms = 4 * kReductionLanes;
/// A fold has a block for eight vectors, so it fills a GPU at about 2048.
static constexpr int64_t kTermsPerVector = kReductionBlock / 2048;

static Integer countTerms(KernelScope &scope, ordered::ReduceOp op) {
  return scope.getSizes(op.getInput())[op.getDimension()];
}

static Value readTerm(Elements &elements, ordered::ReduceOp op, Integer term,
                      Integer row, Integer column) {
  Position position = elements.locate(op, row, column);
  position.insert(position.begin() + op.getDimension(), term);
  return elements.read(op.getInput(), position);
}

static Launched emitLanes(const Site &site, ordered::ReduceOp op,
                          const Traffic &traffic, Value hostSums) {
  Device device(site, "reduce_lanes", kThreads);
  KernelScope &scope = device.scope;
  int64_t width = traffic.width;
  device.spreadItems(
      [&](KernelScope &at) -> Integers {
        return {at.getRows(op), countLanes(countTerms(at, op)),
                at.getColumns(op) / width};
      },
      [&](ArrayRef<Integer> item) {
        Integer row = item[0], lane = item[1], column = item[2] * width;
        Integer begin = lane / kReductionLanes * kReductionBlock;
        Integer end = min(begin + kReductionBlock, countTerms(scope, op));
        Integer first = begin + lane % kReductionLanes;
        Value sum = combineChain(
            device, op.getCombiner(), getIdentity(device, op, width),
            divideUp(end - first, kReductionLanes), traffic.isLight ? 8 : 2,
            [&](Integer index) {
              Elements elements(scope, width);
              return readTerm(elements, op, first + index * kReductionLanes,
                              row, column);
            });
        device.builder.store(
            sum, device.pass(hostSums),
            (lane * scope.getRows(op) + row) * scope.getColumns(op) + column);
      });
  device.keepLoopsRolled();
  return device.launch();
}

static Launched emitReduce(const Site &site, ordered::ReduceOp op,
                           const Traffic &traffic) {
  KernelScope &host = site.host.scope;
  Integer terms = countTerms(host, op), results = product(host.getSizes(op));
  auto finish = [&](Device &device, Integer first, ValueRange sums) {
    Integer columns = device.scope.getColumns(op);
    Elements(device.scope, codegen::getWidth(sums[0]))
        .finish(op, sums[0], first / columns, first % columns);
  };
  auto emitAtOnce = [&] {
    return Fold{op, results, traffic.width}.emit(
        site, "reduce", terms,
        [&](Device &device, Integer term, Integer first) -> Values {
          Integer columns = device.scope.getColumns(op);
          Elements elements(device.scope, traffic.width);
          return {
              readTerm(elements, op, term, first / columns, first % columns)};
        },
        finish);
  };
  auto emitByLanes = [&] {
    int64_t width = std::min<int64_t>(
        traffic.width, kVectorBytes / getByteWidth(getTermType(op)));
    return Fold{op, results, width}.emitFromLanes(
        site, terms,
        [&](ValueRange sums) { return emitLanes(site, op, traffic, sums[0]); },
        finish);
  };
  Integer mostTerms =
      max(min(results / traffic.width * kTermsPerVector, kReductionBlock),
          kFewTerms);
  return site.choose(host.getBuilder().less(mostTerms, terms), emitByLanes,
                     emitAtOnce);
}

Launched emit(const Site &site, ordered::ReduceOp op) {
  return Traffic::choose(
      site, {op.getInput()},
      [&](KernelScope &, Elements &elements, Integer row, Integer column) {
        elements.finish(op, readTerm(elements, op, row, row, column), row,
                        column);
      },
      [&](const Site &variant, const Traffic &traffic) {
        return emitReduce(variant, op, traffic);
      });
}

} // namespace halfulp::nvvm
