#include "Tiling.h"

#include "../Epilogue.h"
#include "Grouped.h"
#include "halfulp/Codegen/Common/Factors.h"
#include "halfulp/Support/Order.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

/// A multiprocessor has four schedulers, each with its own tensor core.
static constexpr int64_t kSchedulers = 4;
static constexpr int64_t kMinStages = 3, kMaxStages = 4;
/// Half of a thread's.
static constexpr int64_t kMaxSumRegisters = 128;
static constexpr int64_t kUnknownSize = 1 << 30;

static int64_t chooseSide(Integer size, int64_t limit) {
  int64_t known = std::min(size.getConstant().value_or(limit), limit);
  return std::max<int64_t>(llvm::PowerOf2Ceil(known), kTileUnit);
}

static Tiling::Factor chooseFactor(Chip chip, Contraction op, Value factor) {
  Type element = getElementTypeOrSelf(factor);
  if (!codegen::isFp8(element))
    return {element, codegen::isDecoded(factor)};
  if (!hasFp8Unit(chip) || !getElementTypeOrSelf(op->getResult(0)).isF32())
    return {Float16Type::get(op.getContext()), true};
  // FP8 lies along its terms, where a copy can start only at a whole chunk.
  return {element, !codegen::startsSumsAt(op, kVectorBytes)};
}

Tiling::Tiling(const Site &site, Contraction op, Size size, Segments segments)
    : lhs(chooseFactor(site.chip, op, op.getLhs())),
      rhs(chooseFactor(site.chip, op, op.getRhs())) {
  Type sum = getElementTypeOrSelf(op->getResult(0));
  usesTensorCores = WarpTile::usesTensorCores(lhs.element, rhs.element, sum);

  Integers sizes = site.host.scope.getSizes(op->getResult(0));
  int64_t limit = size != Size::Small && !sum.isF64() ? 128 : 64;
  rows = chooseSide(sizes.end()[-2], limit);
  columns = chooseSide(sizes.back(), limit);
  // Three sets of sums would leave too few registers.
  int64_t sets = 1 + (segments == Segments::Several) + op.getChained();
  if (sets == 3 && size != Size::Small && rows == limit && columns == limit)
    columns /= 2;
  // So would two sets of fragments, beside two of sums and what is decoded.
  loadsAhead = usesTensorCores && (sets == 1 || !decodes());

  // A wide tile of 128 rows has a multiprocessor to itself, so the tensor cores
  // wait for its epilogue. It is for short ones, and results of which it wastes
  // little. With fewer rows, as for 64 channels, it has four warps as others
  // do.
  bool isLean = usesTensorCores && sets == 1 && !decodes();
  std::optional<int64_t> known = sizes.back().getConstant();
  bool wastesLittle =
      known ? (-*known & (2 * limit - 1)) <= *known / 16 : rows < limit;
  if (size == Size::Wide && isLean && wastesLittle && columns == limit &&
      (rows < limit ||
       countFusedOps(site.host.scope.getKernel()) < kLongEpilogue))
    columns = 2 * limit;

  // FMAs need more registers for their factors, and so does decoding.
  int64_t registers = kMaxSumRegisters / (isLean ? 1 : sets < 3 ? 2 : 4);
  chooseWarps(registers * kWarpSize * 4 / getByteWidth(sum));

  // While one block of four warps fills its stages or finishes, another can
  // multiply. The registers hold only one block of eight.
  int64_t sharedBytes = warpsDown * warpsAcross > kSchedulers
                            ? site.getGpu().maxSharedBytes
                            : site.getGpu().halfSharedBytes;
  Integer allTerms = site.host.scope.getSizes(op.getLhs()).back();
  // Beside the most sums, the addresses of a long step would not fit. Nor would
  // what it decodes.
  int64_t sumRegisters = rows * columns / getThreads() * (decodes() ? sets : 1);
  chooseSteps(sharedBytes, allTerms.getConstant().value_or(kUnknownSize),
              static_cast<int64_t>(op.getSegment()),
              /*mayBeLong=*/sumRegisters < kMaxSumRegisters);
}

void Tiling::chooseWarps(int64_t maxSums) {
  int64_t area = rows * columns;
  int64_t warps = std::min(std::max(area / maxSums, kSchedulers),
                           area / (kTileUnit * kTileUnit));
  // The squarer a warp's tile, the less it reads of shared memory.
  while (warpsDown * warpsAcross < warps)
    (rows / warpsDown > columns / warpsAcross ? warpsDown : warpsAcross) *= 2;
}

void Tiling::chooseSteps(int64_t sharedBytes, int64_t allTerms, int64_t segment,
                         bool mayBeLong) {
  int64_t bytesPerTerm =
      rows * getByteWidth(lhs.element) + columns * getByteWidth(rhs.element);
  // What is decoded waits in registers, and so needs no stages to wait in.
  bool isCopied = hasCopies();
  // The tensor cores need two units, to load the second while they multiply the
  // first. With four a step takes whole cache lines and has half as many
  // barriers.
  terms = usesTensorCores ? 2 * getUnitTerms(lhs.element) : kTileUnit;
  if (usesTensorCores && mayBeLong && allTerms > terms &&
      (allTerms <= segment || segment % (2 * terms) == 0) &&
      (isCopied ? kMinStages : 2) * 2 * terms * bytesPerTerm <= sharedBytes)
    terms *= 2;
  int64_t steps = llvm::divideCeil(allTerms, terms);
  stages = std::min(sharedBytes / (terms * bytesPerTerm), steps + 1);
  stages = isCopied ? std::clamp<int64_t>(stages, 2, kMaxStages) : 2;
}

Integers Tiles::getGrid(KernelScope &scope, Contraction op) const {
  Integers grid = scope.getSizes(op->getResult(0));
  grid.end()[-2] = divideUp(grid.end()[-2], rows);
  grid.back() = divideUp(grid.back(), columns);
  if (auto grouped = dyn_cast<ordered::GroupedContractOp>(*op))
    fitGridToGroups(scope, grouped, rows, grid);
  return grid;
}

} // namespace halfulp::nvvm::contract
