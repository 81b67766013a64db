// The tensor cores' fragments. Every register of one is an 8×8 matrix of 16-bit
// elements, or its like, in which lane `l` holds quarter `l % 4` of row `l /
// 4`.

#include "Access.h"
#include "Formats.h"
#include "Lanewise.h"

namespace halfulp::simulator {

static constexpr int kSide = 8, kRowBytes = 16;

static void transpose(Row &matrix) {
  uint16_t from[kSide][kSide], to[kSide][kSide];
  std::memcpy(from, &matrix, sizeof(from));
  for (int row = 0; row < kSide; ++row)
    for (int column = 0; column < kSide; ++column)
      to[row][column] = from[column][row];
  std::memcpy(&matrix, to, sizeof(to));
}

/// Lane `8 * m + r` gives the address of row `r` of matrix `m`.
static Access accessRows(Warp &warp, const Instruction &instruction,
                         const Operand &address) {
  LaneMask lanes = kAllLanes >> (kLanes - kSide * instruction.count);
  Access access(warp, instruction, address, instruction.space, lanes,
                kRowBytes);
  access.requireShared();
  return access;
}

static void loadMatrices(Warp &warp, const Instruction &instruction, LaneMask) {
  Row matrices[4];
  accessRows(warp, instruction, instruction.operands.back()).read(matrices);
  for (int i = 0; i < instruction.count; ++i) {
    if (instruction.has(Flag::Transpose))
      transpose(matrices[i]);
    warp.registers.set<uint32_t>(
        instruction.operands[i], kAllLanes,
        [&](int lane) { return matrices[i].words[lane]; });
  }
}

static Row getRow(const Warp &warp, const Operand &operand) {
  Row row;
  std::memcpy(&row, warp.registers.get<uint32_t>(operand), sizeof(row));
  return row;
}

static void storeMatrices(Warp &warp, const Instruction &instruction,
                          LaneMask) {
  Row matrices[4];
  for (int i = 0; i < instruction.count; ++i) {
    matrices[i] = getRow(warp, instruction.operands[i + 1]);
    if (instruction.has(Flag::Transpose))
      transpose(matrices[i]);
  }
  accessRows(warp, instruction, instruction.operands[0]).write(matrices);
}

static void moveMatrix(Warp &warp, const Instruction &instruction, LaneMask) {
  Row matrix = getRow(warp, instruction.operands[1]);
  transpose(matrix);
  warp.registers.set<uint32_t>(instruction.operands[0], kAllLanes,
                               [&](int lane) { return matrix.words[lane]; });
}

/// A register of factors: eight rows of the left side or columns of the right,
/// with `Terms` consecutive terms each.
template <int Terms>
[[gnu::always_inline]] static inline void
widenFactors(const Warp &warp, const Operand &operand, Type type,
             float (&factors)[kSide][Terms]) {
  using Bits = std::conditional_t<Terms == 8, uint16_t, uint8_t>;
  const auto *bits =
      reinterpret_cast<const Bits *>(warp.registers.get<uint32_t>(operand));
  auto widenAll = [&](auto widen) {
    for (int line = 0; line < kSide; ++line)
      for (int term = 0; term < Terms; ++term)
        factors[line][term] = widen(bits[line * Terms + term]);
  };
  if constexpr (Terms != 8)
    widenAll([&](Bits factor) { return decode(factor, type); });
  else if (type == Type::BF16)
    widenAll(widenBF16);
  else
    widenAll(widenF16);
}

/// The left side's registers go down the rows and then along the terms. Of the
/// sums, registers 0 and 1 are neighbours in the upper eight rows.
template <int Terms>
static void multiply(Warp &warp, const Instruction &instruction, LaneMask) {
  constexpr size_t sumRegisters = 4;
  size_t groups = (instruction.operands.size() - 2 * sumRegisters) / 3;
  const Operand *results = instruction.operands.data();
  const Operand *lhs = results + sumRegisters, *rhs = lhs + 2 * groups;
  const Operand *addends = rhs + groups;

  MatrixOperands matrices;
  matrices.lhsType = getFactorType(instruction.types[1]);
  matrices.rhsType = getFactorType(instruction.types[2]);
  matrices.terms = groups * Terms;
  float factors[kSide][Terms];
  for (size_t i = 0; i < 2 * groups; ++i) {
    widenFactors(warp, lhs[i], instruction.types[1], factors);
    for (size_t row = 0; row < kSide; ++row)
      std::memcpy(&matrices.lhs[i % 2 * kSide + row][i / 2 * Terms],
                  factors[row], sizeof(factors[row]));
  }
  for (size_t i = 0; i < groups; ++i) {
    widenFactors(warp, rhs[i], instruction.types[2], factors);
    for (size_t term = 0; term < Terms; ++term)
      for (size_t column = 0; column < kSide; ++column)
        matrices.rhs[i * Terms + term][column] = factors[column][term];
  }
  for (size_t half = 0; half < 2; ++half) {
    Source<float> even(warp, addends[2 * half]),
        odd(warp, addends[2 * half + 1]);
    float *sums = matrices.sums[half * kSide];
    for (size_t lane = 0; lane < kLanes; ++lane) {
      sums[2 * lane] = even[lane];
      sums[2 * lane + 1] = odd[lane];
    }
  }

  multiplyAccumulate(warp.block.launch.architecture, matrices);

  for (size_t i = 0; i < sumRegisters; ++i) {
    const float *sums = matrices.sums[i / 2 * kSide] + i % 2;
    warp.registers.set<float>(results[i], kAllLanes, [&](size_t lane) {
      return canonicalize(sums[2 * lane]);
    });
  }
  Counters &counters = warp.block.getCounters(instruction);
  ++counters.tensorCoreInstructions;
  counters.tensorCoreMultiplyAdds += uint64_t{MatrixOperands::kRows} *
                                     MatrixOperands::kColumns * matrices.terms;
}

Handler chooseMatrix(const Instruction &instruction) {
  switch (instruction.opcode) {
  case Opcode::LoadMatrix:
    return vectorized<loadMatrices>();
  case Opcode::StoreMatrix:
    return storeMatrices;
  case Opcode::MoveMatrix:
    return moveMatrix;
  default:
    return getBytes(instruction.types[1]) == 2 ? vectorized<multiply<8>>()
                                               : vectorized<multiply<16>>();
  }
}

} // namespace halfulp::simulator
