// The words of which the name of an instruction is made.

#ifndef HALFULP_LIB_SIMULATOR_PTX_WORDS_H
#define HALFULP_LIB_SIMULATOR_PTX_WORDS_H

#include <cstdint>
#include <optional>
#include <string_view>

namespace halfulp::simulator {

// clang-format off
/// A family's opcodes stand together: `chooseStep` knows its first and last.
enum class Opcode : uint8_t {
  // Integers and bits.
  Add, Sub, Mul, Mad, Div, Rem, Abs, Neg, Min, Max, AddCarry, SubCarry,
  And, Or, Xor, Not, CNot, Lop3, Shl, Shr, FunnelLeft, FunnelRight,
  Popc, Clz, Bfind, Brev, Bfe, Bfi, Bmsk, Prmt,
  // Floating point.
  FAdd, FSub, FMul, Fma, FDiv, FAbs, FNeg, FMin, FMax, CopySign,
  Rcp, Sqrt, Rsqrt, Sin, Cos, Lg2, Ex2, Tanh,
  // Comparisons, moves and conversions.
  Setp, Set, Testp,
  Selp, Mov, Pack, Unpack, Cvta, IsSpace, ActiveMask,
  Cvt,
  // Memory.
  Load, Store, Atomic, Fence, AsyncCopy, AsyncCommit, AsyncWait, AsyncWaitAll,
  // Several lanes together.
  Shuffle, Vote, Match, Redux, Elect, WarpBarrier,
  LoadMatrix, StoreMatrix, MoveMatrix, Mma,
  // Hopper's.
  MbarrierInit, MbarrierInvalidate, MbarrierArrive, MbarrierWait,
  TensorLoad, TensorStore, BulkCommit, BulkWait, ProxyFence,
  GroupMma, GroupFence, GroupCommit, GroupWait,
  ClusterArrive, ClusterWait, MapAddress, SetRegisters,
  // Control.
  Branch, BranchIndexed, Exit, Trap, Barrier, Nothing,
};

enum class Type : uint8_t {
  None, Pred,
  B8, B16, B32, B64, U8, U16, U32, U64, U16x2, S8, S16, S32, S64, S16x2,
  F16, BF16, F32, F64, TF32, E4M3, E5M2, F16x2, BF16x2, E4M3x2, E5M2x2,
};

/// Which of its variants an instruction is. The value of a comparison is the
/// set of the relations under which it holds.
enum class Mode : uint8_t {
  None,
  Less = 1, Equal = 2, LessEqual = 3, Greater = 4, NotEqual = 5,
  GreaterEqual = 6, Ordered = 7, Unordered = 8, LessOrUnordered = 9,
  EqualOrUnordered = 10, LessEqualOrUnordered = 11, GreaterOrUnordered = 12,
  NotEqualOrUnordered = 13, GreaterEqualOrUnordered = 14,
  Low, High, Wide,
  And, Or, Xor, Add, Min, Max, Inc, Dec, Cas, Exch, Popc,
  Up, Down, Butterfly, Index, All, Any, Uniform, Ballot,
  Forward4, Backward4, Replicate8, ClampLeft, ClampRight, Replicate16,
  Finite, Infinite, Number, NotANumber, Normal, Subnormal,
};

enum class Flag : uint8_t {
  FlushToZero, Saturate, SaturateFinite, Relu, PropagateNaN, Approximate,
  /// Rounds to an integer.
  Integral,
  CarryIn, CarryOut, Clamp, ShiftAmount, FromGeneric, Transpose,
  /// All threads of the warp must execute this very instruction.
  Aligned,
  /// A barrier that does not wait.
  Arrive,
  /// A volatile or atomic access, which cannot race with another such.
  Strong,
  /// An access that orders others, as a fence does.
  Ordering,
  /// A load through a cache that does not see the kernel's own writes.
  NonCoherent,
  /// A copy to several blocks of a cluster.
  Multicast,
  /// An arrival that announces the bytes of copies.
  Expects,
  /// A look at an mbarrier that does not wait.
  Immediate,
};
// clang-format on

enum class Space : uint8_t { Generic, Shared, Local, Param, Global, Constant };

enum class Rounding : uint8_t { Nearest, Zero, Down, Up, NearestAway };

struct Instruction;

std::optional<Type> findType(std::string_view word);
std::optional<Space> findSpace(std::string_view word);

/// Records what a modifier other than a type says. Hints say nothing.
void applyModifier(std::string_view word, Instruction &instruction);

/// Zero for a predicate.
inline int getBytes(Type type) {
  // In the order of `Type`.
  static constexpr uint8_t bytes[] = {0, 0, 1, 2, 4, 8, 1, 2, 4, 8, 4, 1, 2, 4,
                                      8, 4, 2, 2, 4, 8, 4, 1, 1, 4, 4, 2, 2};
  return bytes[static_cast<int>(type)];
}

inline bool isSigned(Type type) {
  return type >= Type::S8 && type <= Type::S16x2;
}
inline bool isFloat(Type type) { return type >= Type::F16; }
/// Whether it is a pair of floating-point numbers.
inline bool isPacked(Type type) { return type >= Type::F16x2; }

/// The type of a packed type's halves, or else `type`.
Type getElement(Type type);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_WORDS_H
