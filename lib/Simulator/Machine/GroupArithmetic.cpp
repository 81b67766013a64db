// The layouts are those of "Asynchronous Warpgroup Level Matrix Operation" in
// the PTX manual. Each warp has 16 rows, in registers as for `mma.sync`.

#include "GroupArithmetic.h"

#include "Formats.h"
#include "TensorMap.h"

namespace halfulp::simulator {

static constexpr int kWarps = WarpGroup::kWarps;
static constexpr int kWarpRows = MatrixOperands::kRows;
static constexpr int kMaxTerms = MatrixOperands::kMaxTerms, kMaxColumns = 256;
/// A *core matrix* is eight lines of one chunk.
static constexpr uint32_t kCoreLines = 8;

namespace {
/// Where a factor lies in shared memory. Its *lines* are its rows, or for the
/// right one its columns.
struct Descriptor {
  explicit Descriptor(uint64_t bits)
      : start(getField(bits, 0)), leading(getField(bits, 16)),
        stride(getField(bits, 32)),
        span(bits >> 62 ? 256 >> (bits >> 62) : kChunkBytes) {}

  static uint32_t getField(uint64_t bits, int first) {
    return (bits >> first & 0x3FFF) * kChunkBytes;
  }

  /// A chunk of a line's terms.
  uint32_t alongTerms(uint32_t line, uint32_t chunk) const {
    return swizzle(start + line / kCoreLines * stride +
                       line % kCoreLines * span +
                       chunk * (isSwizzled() ? kChunkBytes : leading),
                   span);
  }

  /// A chunk of one term's lines.
  uint32_t acrossTerms(uint32_t term, uint32_t chunk) const {
    uint32_t byte = chunk * kChunkBytes;
    return swizzle(start +
                       term / kCoreLines * (isSwizzled() ? stride : leading) +
                       term % kCoreLines * span + byte % span +
                       byte / span * (isSwizzled() ? leading : stride),
                   span);
  }

  bool isSwizzled() const { return span > kChunkBytes; }

  uint32_t start, leading, stride, span;
};

/// For each line, its terms.
using Factor = float[kMaxColumns][kMaxTerms];

class Product {
public:
  Product(Block &block, int firstWarp, const Instruction &instruction,
          Stamp stamp)
      : block(block), warps(&block.getWarp(firstWarp), kWarps),
        instruction(instruction), stamp(stamp),
        terms(2 * kChunkBytes / getBytes(instruction.types[1])),
        columns(2 * instruction.count) {}

  void run();

private:
  uint64_t getUniform(const Operand &operand) const;
  float getSign(const Operand &operand) const;
  void readShared(uint64_t bits, Type type, int lines, bool isTransposed,
                  float sign, Factor &factor) const;
  void readRegisters(const Operand *operands, float sign, Factor &factor) const;
  void accumulate(int warp, const Factor &lhs, const Factor &rhs,
                  bool adds) const;

  Block &block;
  std::span<Warp> warps;
  const Instruction &instruction;
  Stamp stamp;
  int terms, columns;
};
} // namespace

/// Widens `bytes` of elements, to every `step`-th of `numbers`.
static void widen(const void *from, int bytes, Type type, float sign,
                  float *numbers, ptrdiff_t step) {
  static const auto kBytes = [] {
    std::array<std::array<float, 256>, 2> tables;
    for (int bits = 0; bits < 256; ++bits) {
      tables[0][bits] = decode(bits, Type::E4M3);
      tables[1][bits] = decode(bits, Type::E5M2);
    }
    return tables;
  }();
  const auto *halves = static_cast<const uint16_t *>(from);
  if (type == Type::BF16 || type == Type::F16)
    for (int i = 0; i < bytes / 2; ++i)
      numbers[i * step] = sign * (type == Type::BF16 ? widenBF16(halves[i])
                                                     : widenF16(halves[i]));
  else
    for (int i = 0; i < bytes; ++i)
      numbers[i * step] =
          sign *
          kBytes[type == Type::E5M2][static_cast<const uint8_t *>(from)[i]];
}

uint64_t Product::getUniform(const Operand &operand) const {
  uint64_t bits = warps[0].registers.getBits(operand, 0);
  if (!operand.isConstant)
    for (const Warp &warp : warps)
      if (LaneMask others = findLanes([&](int lane) {
            return warp.registers.getBits(operand, lane) != bits;
          }))
        warp.fail(FaultKind::IllegalInstruction, instruction,
                  getFirstLane(others),
                  "the threads of its warpgroup disagree on an operand");
  return bits;
}

float Product::getSign(const Operand &operand) const {
  return static_cast<int32_t>(getUniform(operand)) < 0 ? -1 : 1;
}

void Product::readShared(uint64_t bits, Type type, int lines, bool isTransposed,
                         float sign, Factor &factor) const {
  if (bits >> 49 & 7)
    warps[0].fail(FaultKind::IllegalInstruction, instruction, 0,
                  "the simulator does not take a descriptor's base offset");
  Descriptor descriptor(bits);
  int askers[kWarps];
  for (int warp = 0; warp < kWarps; ++warp)
    askers[warp] = warps[warp].agent * kLanes;
  auto read = [&](uint32_t offset, float *numbers, int step) {
    if (offset + kChunkBytes > block.shared.getSize())
      warps[0].fail(FaultKind::IllegalAddress, instruction, 0,
                    "a descriptor reaches offset " + std::to_string(offset) +
                        ", outside shared memory");
    block.shared.readByUnit(offset, kChunkBytes, stamp, askers);
    widen(block.shared.getAddress(offset), kChunkBytes, type, sign, numbers,
          step);
  };
  int length = terms / 2;
  if (isTransposed)
    for (int term = 0; term < terms; ++term)
      for (int line = 0; line < lines; line += length)
        read(descriptor.acrossTerms(term, line / length), &factor[line][term],
             kMaxTerms);
  else
    for (int line = 0; line < lines; ++line)
      for (int term = 0; term < terms; term += length)
        read(descriptor.alongTerms(line, term / length), &factor[line][term],
             1);
}

/// A warp's four registers go down its rows, and then along the terms.
void Product::readRegisters(const Operand *operands, float sign,
                            Factor &factor) const {
  for (int row = 0; row < kWarps * kWarpRows; ++row)
    for (int term = 0; term < terms; term += terms / 2) {
      const Operand &operand = operands[row / kCoreLines % 2 + (term ? 2 : 0)];
      uint32_t firstLane = row % kCoreLines * (kLanes / kCoreLines);
      widen(warps[row / kWarpRows].registers.get<uint32_t>(operand) + firstLane,
            kChunkBytes, instruction.types[1], sign, &factor[row][term], 1);
    }
}

void Product::accumulate(int warp, const Factor &lhs, const Factor &rhs,
                         bool adds) const {
  constexpr int kColumns = MatrixOperands::kColumns;
  RegisterFile &registers = warps[warp].registers;
  MatrixOperands matrices;
  matrices.lhsType = getFactorType(instruction.types[1]);
  matrices.rhsType = getFactorType(instruction.types[2]);
  matrices.terms = terms;
  std::memcpy(matrices.lhs, lhs + ptrdiff_t{warp} * kWarpRows,
              sizeof(matrices.lhs));
  for (int first = 0; first < columns; first += kColumns) {
    for (int term = 0; term < terms; ++term)
      for (int column = 0; column < kColumns; ++column)
        matrices.rhs[term][column] = rhs[first + column][term];
    const Operand *sums = &instruction.operands[first / 2];
    auto locate = [&](size_t sum) {
      return matrices.sums[sum / 2 * kCoreLines] + sum % 2;
    };
    for (int sum = 0; sum < 4; ++sum) {
      const float *values = registers.get<float>(sums[sum]);
      for (size_t lane = 0; lane < kLanes; ++lane)
        locate(sum)[2 * lane] = adds ? values[lane] : 0;
    }
    multiplyAccumulate(block.launch.architecture, matrices);
    for (int sum = 0; sum < 4; ++sum)
      registers.set<float>(sums[sum], kAllLanes, [&](size_t lane) {
        return canonicalize(locate(sum)[2 * lane]);
      });
  }
}

void Product::run() {
  Counters &counters = block.getCounters(instruction);
  counters.tensorCoreInstructions += kWarps;
  counters.tensorCoreMultiplyAdds +=
      uint64_t{kWarps} * kWarpRows * columns * terms;
  std::span<const Operand> operands(instruction.operands);
  const Operand *left = &operands[instruction.count];
  bool isInRegisters = left->bytes == sizeof(uint32_t);
  const Operand *right = left + (isInRegisters ? 4 : 1);
  bool adds = getUniform(right[1]);
  if (block.launch.skipsGroupProducts) {
    for (Warp &warp : warps)
      for (const Operand &sum : operands.first(adds ? 0 : instruction.count))
        warp.registers.set<float>(sum, kAllLanes, [](int) { return 0.0F; });
    return;
  }

  // Only 16-bit factors can be transposed, and those that can be come last.
  bool hasHalves = getBytes(instruction.types[1]) == 2;
  Factor lhs, rhs;
  if (isInRegisters)
    readRegisters(left, getSign(right[2]), lhs);
  else
    readShared(getUniform(*left), instruction.types[1], kWarps * kWarpRows,
               hasHalves && getUniform(right[4]), getSign(right[2]), lhs);
  readShared(getUniform(*right), instruction.types[2], columns,
             hasHalves && getUniform(operands.back()), getSign(right[3]), rhs);
  for (int warp = 0; warp < kWarps; ++warp)
    accumulate(warp, lhs, rhs, adds);
}

void multiplyInGroup(Block &block, int firstWarp,
                     const Instruction &instruction, Stamp stamp) {
  Product(block, firstWarp, instruction, stamp).run();
}

} // namespace halfulp::simulator
