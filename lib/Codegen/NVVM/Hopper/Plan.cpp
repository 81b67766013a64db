#include "Plan.h"

#include "../Contract/Split.h"
#include "Roles.h"
#include "Staging.h"

#include <map>
#include <numeric>

using namespace mlir;

namespace halfulp::nvvm::hopper {

using contract::Split;

static constexpr int64_t kColumnChoices[] = {16, 32, 64, 96, 128, 192, 256};
static constexpr int64_t kLineBytes = 128, kMaxStages = 8;
/// For the barriers, and what aligning the tiles may waste.
static constexpr int64_t kSpareBytes = 2048;
/// What dynamic sizes are taken to be.
static constexpr int64_t kSmallSample = 512, kUsualSample = 4096,
                         kLargeSample = 32768;
static constexpr size_t kMaxTuned = 12;
/// Fused ops as many as these, such as dropout's, spill beside 128 sums.
static constexpr int64_t kHeavyEpilogue = 3 * kLongEpilogue;

// What a multiprocessor does in a cycle: bytes of factors multiplied by an
// element each, bytes from shared memory and from L2, and scalar instructions.
static constexpr int64_t kProductRate = 4096, kSharedRate = 128,
                         kCacheRate = 40, kScalarRate = 128;
// The cycles that the shortest step takes, and that are spent waiting for a
// tile's last product, for the other block of a pair to start and end, and for
// a launch.
static constexpr int64_t kStepLatency = 200, kTileLatency = 400,
                         kPairLatency = 1000, kLaunchLatency = 4000;

/// Added to the cost of a plan that must not run, so that any other is cheaper.
static constexpr int64_t kNever = int64_t{1} << 56;

/// The most tiles to split, which are one round's. The partials of more could
/// take any memory.
static Integer getSplitLimit(Integer multiprocessors) {
  return multiprocessors * Split::kTilesPerMultiprocessor;
}

std::string Plan::getName() const {
  return std::to_string(rows) + "x" + std::to_string(columns) +
         (takesTurns ? "_turns" : "") + (ranks > 1 ? "_pairs" : "");
}

CostModel::CostModel(const Site &site, Contraction op,
                     std::optional<int64_t> segment)
    : site(site), op(op), segment(segment),
      elementBytes(getByteWidth(getElementTypeOrSelf(op.getLhs()))) {
  const KernelScope &scope = site.host.scope;
  Integers result = scope.getSizes(op->getResult(0));
  sizes = {product(ArrayRef(result).drop_back(2)), result.end()[-2],
           result.back(), scope.getSizes(op.getLhs()).back()};
  auto grouped = dyn_cast<ordered::GroupedContractOp>(*op);
  if (grouped && grouped.getGrouping() == ordered::Grouping::Terms)
    sizes[kTerms] = divideUp(sizes[kTerms], sizes[kMatrices]);
  // Single elements have their addresses to themselves.
  bool isOdd = result.back().getConstant() &&
               chooseOutputWidth(scope, op->getResult(0)) == 1;
  epilogueOps = countFusedOps(scope.getKernel()) + (isOdd ? 12 : 3);
}

bool CostModel::fits(const Plan &plan) const {
  // One warpgroup adds its chains while the other multiplies.
  bool isChained = op.getChained();
  if (plan.takesTurns ? isChained : plan.rows < Plan::kGroups * kGroupRows)
    return false;
  if (isa<ordered::GroupedContractOp>(*op) && (plan.ranks > 1 || plan.isSplit))
    return false;
  if (plan.isSplit && !segment)
    return false;
  // A thread has 232 registers. The fused ops need more of them than a main
  // loop does, which alone has several sets of sums. Scales need some too.
  int64_t registers =
      plan.getGroupRows() * plan.columns / (kGroupWarps * kWarpSize);
  int64_t sets = 1 + isChained + (segment && !plan.isSplit);
  return registers <= (epilogueOps < kHeavyEpilogue ? 128 : 96) &&
         registers * sets <= (op.getChainScales().empty() ? 192 : 144);
}

void CostModel::chooseSteps(Plan &plan) const {
  plan.terms = kLineBytes / elementBytes;
  if (segment)
    plan.terms = std::gcd(plan.terms, *segment);
  else
    plan.terms = std::clamp<int64_t>(
        llvm::PowerOf2Ceil(
            *site.host.scope.getSizes(op.getLhs()).back().getConstant()),
        2 * kVectorBytes / elementBytes, plan.terms);
  int64_t room =
      site.getGpu().maxSharedBytes - kSpareBytes -
      (plan.isSplit ? 0 : Plan::kGroups * kGroupWarps * Staging::kWarpBytes);
  plan.stages =
      std::min(room / ((plan.rows + plan.columns) * plan.terms * elementBytes),
               kMaxStages);
}

SmallVector<Plan> CostModel::listPlans() const {
  SmallVector<Plan> plans;
  for (int64_t columns : kColumnChoices) {
    for (int64_t rows : {kGroupRows, 2 * kGroupRows})
      for (bool takesTurns : {false, true})
        for (int64_t ranks : {1, 2})
          for (bool isSplit : {false, true})
            if (Plan plan = {{rows, columns}, takesTurns, ranks, isSplit};
                fits(plan))
              chooseSteps(plans.emplace_back(plan));
    if (columns >= sizes[kColumns].getConstant().value_or(INT64_MAX))
      break;
  }
  return plans;
}

Integer CostModel::countTiles(const Plan &plan, const Integers &given) {
  return given[kMatrices] * divideUp(given[kRows], plan.rows * plan.ranks) *
         plan.ranks * divideUp(given[kColumns], plan.columns);
}

Integer CostModel::estimate(const Plan &plan, const Integers &given,
                            Integer multiprocessors) const {
  int64_t area = plan.rows * plan.columns,
          stepBytes = plan.terms * elementBytes;
  // Each `wgmma` reads its 64 rows and all the columns.
  int64_t step = std::max(
      {kStepLatency, area * stepBytes / kProductRate,
       plan.rows / kGroupRows * (kGroupRows + plan.columns) * stepBytes /
           kSharedRate,
       (plan.rows + plan.columns / plan.ranks) * stepBytes / kCacheRate});
  Integer segments = plan.isSplit ? divideUp(given[kTerms], *segment) : 1;
  Integer terms = plan.isSplit ? min(given[kTerms], *segment) : given[kTerms];
  Integer multiplying = divideUp(terms, plan.terms) * step;
  int64_t partial = area * sizeof(float) / kCacheRate;
  int64_t finishing =
      kTileLatency +
      (plan.isSplit ? partial : area * epilogueOps / kScalarRate);

  Integer tiles = countTiles(plan, given);
  Integer waves = divideUp(tiles * segments, multiprocessors);
  // Alone on its schedulers, a warpgroup finishes a tile at about half their
  // rate.
  Integer cycles = plan.takesTurns
                       ? waves * max(multiplying, multiplying / 2 + finishing) +
                             2 * finishing
                       : waves * (multiplying + finishing);
  cycles = cycles + (plan.ranks - 1) * kPairLatency;
  if (!plan.isSplit)
    return cycles;
  Integer rounds = max(divideUp(waves, Split::kTilesPerMultiprocessor), 1);
  Integer isTooLarge = min(tiles / (getSplitLimit(multiprocessors) + 1), 1);
  return isTooLarge * kNever + cycles + (2 * rounds - 1) * kLaunchLatency +
         tiles * (segments * partial + area * epilogueOps / kScalarRate) /
             multiprocessors;
}

SmallVector<Plan> CostModel::rank(ArrayRef<Plan> plans, int64_t sample) const {
  Integers given = sizes;
  for (auto [index, size] : llvm::enumerate(given))
    size = size.getConstant().value_or(index == kMatrices ? 1 : sample);
  std::multimap<int64_t, Plan> byCost;
  int64_t multiprocessors = site.getGpu().multiprocessors;
  for (const Plan &plan : plans)
    byCost.emplace(*estimate(plan, given, multiprocessors).getConstant(), plan);
  return llvm::to_vector(llvm::make_second_range(byCost));
}

SmallVector<Plan> CostModel::choosePlans() const {
  SmallVector<Plan> all = listPlans(), chosen;
  SmallVector<Plan> usual = rank(all, kUsualSample);
  SmallVector<Plan> large = rank(all, kLargeSample);
  auto choose = [&](const Plan &plan) {
    if (!llvm::is_contained(chosen, plan) && chosen.size() < kMaxTuned)
      chosen.push_back(plan);
  };
  choose(rank(all, kSmallSample).front());
  choose(usual.front());
  choose(large.front());
  // A call may have more tiles than any split takes.
  auto isWhole = [](const Plan &plan) { return !plan.isSplit; };
  if (llvm::none_of(chosen, isWhole) &&
      !product(ArrayRef(sizes).drop_back()).getConstant())
    choose(*llvm::find_if(large, isWhole));
  if (site.tunes)
    llvm::for_each(usual, choose);
  return chosen;
}

Integer CostModel::findCheapest(ArrayRef<Plan> plans) const {
  if (plans.size() == 1)
    return 0;
  // A plan's number stands below its cost, so that the least has both.
  constexpr int64_t kPlaces = 16;
  static_assert(kMaxTuned <= kPlaces);
  Integer multiprocessors = site.host.services.getThreads(), least = INT64_MAX;
  for (int64_t number : llvm::seq(std::ssize(plans)))
    least =
        min(least,
            estimate(plans[number], sizes, multiprocessors) * kPlaces + number);
  return least % kPlaces;
}

Integer CostModel::admit(ArrayRef<Plan> plans, Integer candidate,
                         Integer substitute) const {
  KernelBuilder &builder = site.host.scope.getBuilder();
  Integer limit = getSplitLimit(site.host.services.getThreads());
  Value number = builder.get(candidate);
  for (auto [index, plan] : llvm::enumerate(plans)) {
    if (!plan.isSplit)
      continue;
    Value isChosen = builder.equal(candidate, static_cast<int64_t>(index));
    Value isTooLarge = builder.less(limit, countTiles(plan, sizes));
    Value isRefused = builder.both(isChosen, isTooLarge);
    number = builder.select(isRefused, builder.get(substitute), number);
  }
  return {builder, number};
}

} // namespace halfulp::nvvm::hopper
