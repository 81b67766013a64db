// The decoded instructions of a kernel.

#ifndef HALFULP_LIB_SIMULATOR_PTX_CODE_H
#define HALFULP_LIB_SIMULATOR_PTX_CODE_H

#include "Module.h"
#include "Words.h"

namespace halfulp::simulator {

inline constexpr int kLanes = 32;

/// A 32-bit register of a warp. Narrower registers take a row too, and 64-bit
/// ones take two. A predicate is a bit for each lane, in the first word.
struct alignas(128) Row {
  uint32_t words[kLanes];
};

struct Operand {
  /// Among the constants if `isConstant`, else among the warp's registers.
  /// While a kernel is being parsed, a register's is only its number.
  uint32_t row = 0;
  /// What an address adds to its base.
  int32_t displacement = 0;
  /// Zero for a predicate.
  uint8_t bytes = 0;
  bool isConstant = true;
  bool isResult = false;
  /// A result that is read too.
  bool isUpdated = false;
  bool isNegated = false;
  /// An optional operand that was left out reads as zero.
  bool isPresent = false;
};

struct Instruction {
  Opcode opcode = Opcode::Nothing;
  /// In the order in which they are written.
  std::array<Type, 4> types = {};
  Mode mode = Mode::None;
  /// How a comparison's result joins its predicate operand.
  Mode join = Mode::None;
  Space space = Space::Generic;
  Rounding rounding = Rounding::Nearest;
  /// The N of `.vN`, `.xN` or `.Nd`, or a thread's sums in a `wgmma`.
  uint8_t count = 1;
  /// For a load after `.pragma "used_bytes_mask"`: how many bytes reach to the
  /// last that is used. Otherwise 0.
  uint8_t usedBytes = 0;
  uint32_t flags = 0;
  /// Where a branch goes.
  uint32_t target = 0;
  /// Of the diverged parts of a warp, that with the lowest rank runs first.
  uint32_t rank = 0;
  Operand guard;
  /// As its form lists them, with vectors spread out.
  std::vector<Operand> operands;

  Type getType() const { return types[0]; }
  bool has(Flag flag) const { return flags >> static_cast<int>(flag) & 1; }
};

inline bool writesMemory(const Instruction &instruction) {
  Opcode opcode = instruction.opcode;
  return opcode == Opcode::Store || opcode == Opcode::StoreMatrix ||
         opcode == Opcode::Atomic || opcode == Opcode::AsyncCopy ||
         opcode == Opcode::MbarrierInit || opcode == Opcode::TensorLoad;
}

/// What a register holds when a thread starts.
struct Preset {
  enum Kind : uint8_t {
    ThreadIndex,
    BlockSize,
    BlockIndex,
    GridSize,
    IndexInCluster,
    ClusterSize,
    ClusterIndex,
    ClusterCount,
    /// The block's number in its cluster, and how many that has.
    Rank,
    Ranks,
    Lane,
    Warp,
    /// The lanes that compare with this one as the `Mode` in `index` says.
    LaneMask,
    DynamicSharedBytes,
    DynamicSharedAddress,
    VariableAddress,
  };
  Kind kind;
  /// The axis, mode or variable.
  uint32_t index = 0;
  uint64_t addend = 0;
  Operand result = {};
};

/// An address in shared, local or parameter memory holds the offset in that
/// memory, and above it the number of the region that it came from. A generic
/// address holds the `Space` above both.
inline constexpr int kRegionShift = 20, kWindowShift = 40;
inline constexpr uint32_t kMaxRegions = 2000;
/// Zero stands for none. The dynamic shared memory has the last number.
inline constexpr uint32_t kFirstRegion = 1, kDynamicRegion = kMaxRegions + 1;
/// From here on, each block of the cluster has a number for all its shared
/// memory, which `mapa` gives.
inline constexpr uint32_t kFirstPeerRegion = kDynamicRegion + 1;

inline constexpr uint64_t getWindow(Space space) {
  return space == Space::Global || space == Space::Constant
             ? 0
             : static_cast<uint64_t>(space) << kWindowShift;
}

inline Space getSpaceOf(uint64_t genericAddress) {
  for (Space space : {Space::Shared, Space::Local, Space::Param})
    if (genericAddress >> kWindowShift == static_cast<uint64_t>(space))
      return space;
  return Space::Global;
}

/// A kernel has at most two to this many instructions.
inline constexpr int kInstructionBits = 20;

struct Code {
  std::vector<Instruction> instructions;
  /// The first is zero.
  std::vector<Row> constants;
  std::vector<Preset> presets;
  std::vector<Region> shared, local;
  /// Only the first `lastingRows` can be read before they are written.
  uint32_t rows = 0, lastingRows = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_CODE_H
