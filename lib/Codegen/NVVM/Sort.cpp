// A merge sort of rows, in which each thread finds the rank of one key, and
// stores it there. Blocks sort runs of up to 256, and each later launch merges
// eight runs by binary searches. The work does not depend on the keys.

#include "Sort.h"

#include "Emitters.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace halfulp::nvvm {

static constexpr int64_t kRunBits = 8, kThreads = 1 << kRunBits;
static constexpr int64_t kWayBits = 3, kWays = 1 << kWayBits;
static constexpr int64_t kWordBytes = sizeof(int64_t);

namespace {
/// The keys to be sorted. The sizes are the host's.
struct Keys {
  Integer rows, length;
  function_ref<Value(Device &, Integer row, Integer position)> read;
};

/// Sorted runs of keys, and the position in its row that each key came from.
struct Runs {
  Value keys, positions;
};

/// Looks in `[begin, end)` for the first key that does not go before `key`. An
/// equal one does if `isEarlier` holds, which may be null for false.
struct Search {
  Integer begin, end, key;
  Value isEarlier = {};
};
} // namespace

static Integer load(Device &device, Value memory, Integer index) {
  return {device.builder,
          device.builder.load(device.builder.getI64Type(), memory, index)};
}

static void store(Device &device, Runs host, Integer rank, Integer key,
                  Integer position) {
  KernelBuilder &builder = device.builder;
  builder.store(builder.get(key), device.pass(host.keys), rank);
  builder.store(builder.get(position), device.pass(host.positions), rank);
}

static Value goesBefore(KernelBuilder &builder, Integer other, Integer key,
                        Value isEarlier) {
  Value isLess = builder.less(other, key);
  if (!isEarlier)
    return isLess;
  return builder.either(isLess,
                        builder.both(isEarlier, builder.equal(other, key)));
}

/// Runs `searches` side by side, so that their loads overlap. Each has fewer
/// than `2^bits` keys, and if `bits` is not 0, an `end` that is not 0.
static Integers search(Device &device, Value keys, ArrayRef<Search> searches,
                       Integer bits) {
  KernelBuilder &builder = device.builder;
  Values found = llvm::map_to_vector(
      searches, [&](const Search &each) { return builder.get(each.begin); });
  device.loop(0, bits, 1, &found, [&](Integer round) {
    Integer step = Integer(1) << (bits - 1 - round);
    for (auto [each, place] : llvm::zip_equal(searches, found)) {
      Integer next = min(Integer(builder, place) + step, each.end);
      Value isBelow = goesBefore(builder, load(device, keys, next - 1),
                                 each.key, each.isEarlier);
      place = builder.select(isBelow, builder.get(next), place);
    }
  });
  return llvm::map_to_vector(
      found, [&](Value place) { return Integer(builder, place); });
}

/// Runs `body` in a thread for each row and each position in it.
static void spreadKeys(Device &device, const Keys &host,
                       function_ref<void(Integer, Integer)> body) {
  Integer index =
      device.spreadBlocks({divideUp(host.rows * host.length, kThreads)})[0] *
          kThreads +
      device.thread;
  Integer rows = device.pass(host.rows), length = device.pass(host.length);
  device.builder.when(device.builder.less(index, rows * length), [&] {
    Integers place = device.findPoint(index, {rows, length});
    body(place[0], place[1]);
  });
}

/// A short row is one run, and shares its block with other rows.
static Launched emitRuns(const Site &site, const Keys &host, Runs to) {
  Device device(site, "sort_runs", kThreads);
  KernelBuilder &builder = device.builder;
  Integer hostBits = countBits(min(max(host.length - 1, 0), kThreads - 1));
  Integer hostRuns = divideUp(host.length, Integer(1) << hostBits);
  Integer block = device.spreadBlocks(
      {divideUp((host.rows * hostRuns) << hostBits, kThreads)})[0];
  Integer rows = device.pass(host.rows), length = device.pass(host.length);
  Integer bits = device.pass(hostBits), runs = device.pass(hostRuns);

  Integer run = (block * kThreads + device.thread) >> bits;
  Integers place = device.findPoint(min(run, rows * runs - 1), {rows, runs});
  Integer row = place[0], first = place[1] << bits;
  Integer own = device.thread & ((Integer(1) << bits) - 1);
  Integer count = min(length - first, Integer(1) << bits);
  Integer key(builder, host.read(device, row, first + min(own, count - 1)));

  Value shared = device.allocateShared(builder.getI64Type(), kThreads);
  builder.store(builder.get(key), shared, device.thread);
  device.synchronize();
  Value hasRun = builder.less(run, rows * runs);
  builder.when(builder.both(hasRun, builder.less(own, count)), [&] {
    Values rank = {builder.get(row * length + first)};
    device.loop(0, count, 1, &rank, [&](Integer other) {
      Integer its = load(device, shared, device.thread - own + other);
      Value counts = goesBefore(builder, its, key, builder.less(other, own));
      rank[0] =
          builder.get(Integer(builder, rank[0]) + device.toInteger(counts));
    });
    store(device, to, {builder, rank[0]}, key, first + own);
  });
  return device.launch();
}

/// Merges runs of `2^hostBits` keys.
static Launched emitMerge(const Site &site, const Keys &host, Integer hostBits,
                          Runs from, Runs to) {
  Device device(site, "sort_merge", kThreads);
  KernelBuilder &builder = device.builder;
  Integer length = device.pass(host.length), bits = device.pass(hostBits);
  spreadKeys(device, host, [&](Integer row, Integer place) {
    Value keys = device.pass(from.keys);
    Integer start = row * length, key = load(device, keys, start + place);
    Integer own = place >> bits, first = own / kWays * kWays;
    SmallVector<Search> searches;
    for (int64_t way : llvm::seq<int64_t>(1, kWays)) {
      Integer run = own ^ way;
      searches.push_back({start + min(run << bits, length),
                          start + min((run + 1) << bits, length), key,
                          builder.less(run, own)});
    }
    Integer rank = start + place - ((own - first) << bits);
    Integers found = search(device, keys, searches, bits + 1);
    for (auto [each, end] : llvm::zip_equal(searches, found))
      rank = rank + (end - each.begin);
    store(device, to, rank, key,
          load(device, device.pass(from.positions), start + place));
  });
  return device.launch();
}

/// Sorts each row, and gives `use` the result and a buffer of `spareBytes`.
static Launched sortRows(const Site &site, const Keys &keys, Integer spareBytes,
                         function_ref<Launched(Runs, Value)> use) {
  KernelBuilder &builder = site.host.scope.getBuilder();
  Integer merges =
      divideUp(countBits(max(keys.length - 1, 0) / kThreads), kWayBits);
  Integers bytes(4, keys.rows * keys.length * kWordBytes);
  bytes.push_back(spareBytes);

  return site.withScratch(bytes, [&](ValueRange buffers) {
    // Merges go back and forth between two pairs of buffers.
    auto getRuns = [&](Integer mergesDone) {
      Value isEven = builder.equal(mergesDone % 2, 0);
      return Runs{builder.select(isEven, buffers[0], buffers[2]),
                  builder.select(isEven, buffers[1], buffers[3])};
    };
    auto merge = [&](Integer done) {
      return emitMerge(site, keys, kRunBits + done * kWayBits, getRuns(done),
                       getRuns(done + 1));
    };
    return site.inSequence({[&] { return emitRuns(site, keys, getRuns(0)); },
                            [&] { return site.repeat(merges, merge); },
                            [&] { return use(getRuns(merges), buffers[4]); }});
  });
}

static Launched emitStarts(const Site &site, Integer hostCount,
                           Integer hostLimit, Value keys, Value starts) {
  Device device(site, "sort_starts", kThreads);
  KernelBuilder &builder = device.builder;
  Integer key = device.spreadBlocks({hostLimit / kThreads + 1})[0] * kThreads +
                device.thread;
  Integer count = device.pass(hostCount);
  builder.when(builder.less(key, device.pass(hostLimit) + 1), [&] {
    Integers found = search(device, device.pass(keys), Search{0, count, key},
                            countBits(count));
    builder.store(builder.get(found[0]), device.pass(starts), key);
  });
  return device.launch();
}

Launched withSorted(const Site &site, Value indices, Integer hostLimit,
                    function_ref<Launched(const Sorted &)> use) {
  auto read = [&](Device &device, Integer, Integer position) {
    KernelBuilder &builder = device.builder;
    Integer limit = device.pass(hostLimit);
    Value index = Elements(device.scope, 1).read(indices, {position});
    Value isInRange = builder.within(index, limit);
    return builder.select(isInRange, index, builder.get(limit));
  };
  Integer count = site.host.scope.getSizes(indices).front();
  auto finish = [&](Runs sorted, Value starts) {
    return site.inSequence({[&] {
                              return emitStarts(site, count, hostLimit,
                                                sorted.keys, starts);
                            },
                            [&] { return use({sorted.positions, starts}); }});
  };
  return sortRows(site, {1, count, read}, (hostLimit + 1) * kWordBytes, finish);
}

Launched emit(const Site &site, ordered::SortOp op) {
  auto read = [&](Device &device, Integer row, Integer position) -> Value {
    Value key =
        Elements(device.scope, 1).read(op.getKeys(), Position{row, position});
    Type word = device.builder.getI64Type();
    return key.getType() == word
               ? key
               : arith::ExtSIOp::create(device.builder, word, key);
  };
  Integers sizes = site.host.scope.getSizes(op);
  Keys keys{sizes[0], sizes[1], read};
  return sortRows(site, keys, 0, [&](Runs sorted, Value) {
    Device device(site, "sort_finish", kThreads);
    spreadKeys(device, keys, [&](Integer row, Integer place) {
      Integer position = load(device, device.pass(sorted.positions),
                              row * device.pass(keys.length) + place);
      Elements(device.scope, 1)
          .finish(op, device.builder.get(position), Position{row, place});
    });
    return device.launch();
  });
}

} // namespace halfulp::nvvm
