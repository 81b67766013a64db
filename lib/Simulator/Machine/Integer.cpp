// Integer arithmetic.

#include "Lanewise.h"

#include <algorithm>

namespace halfulp::simulator {

namespace {
template <typename Signed, typename Unsigned, typename T>
using LikeSign = std::conditional_t<std::is_signed_v<T>, Signed, Unsigned>;

/// Twice as wide as `T`.
template <typename T>
using Wide = std::conditional_t<
    sizeof(T) == 2, LikeSign<int32_t, uint32_t, T>,
    std::conditional_t<sizeof(T) == 4, LikeSign<int64_t, uint64_t, T>,
                       LikeSign<__int128_t, __uint128_t, T>>>;
} // namespace

template <typename T>
static T negate(T a) {
  return static_cast<T>(-static_cast<std::make_unsigned_t<T>>(a));
}

template <typename T>
static std::make_unsigned_t<T> multiplyHigh(T a, T b) {
  return static_cast<Wide<T>>(a) * b >> kBitsOf<T>;
}

static int32_t saturate(int64_t value) {
  return std::clamp<int64_t>(value, INT32_MIN, INT32_MAX);
}

static Handler chooseProduct(const Instruction &instruction) {
  bool adds = instruction.opcode == Opcode::Mad;
  if (instruction.mode == Mode::Low)
    return withStorage(instruction.getType(), [&]<typename T>() {
      return adds ? lanewise([](T a, T b, T c) { return a * b + c; })
                  : lanewise([](T a, T b) { return a * b; });
    });
  return withInteger(instruction.getType(), [&]<typename T>() {
    using U = std::make_unsigned_t<T>;
    if constexpr (sizeof(T) < 8) {
      using W = std::make_unsigned_t<Wide<T>>;
      if (instruction.mode == Mode::Wide)
        return adds ? lanewise([](T a, T b, W c) -> W {
          return static_cast<Wide<T>>(a) * b + c;
        })
                    : lanewise([](T a, T b) -> W {
                        return static_cast<Wide<T>>(a) * b;
                      });
    }
    return adds ? lanewise(
                      [](T a, T b, U c) -> U { return multiplyHigh(a, b) + c; })
                : lanewise([](T a, T b) { return multiplyHigh(a, b); });
  });
}

/// The manual leaves a zero divisor unspecified. It gives all ones here, which
/// is the poison of fresh memory.
template <typename T, bool IsRemainder>
static void divide(Warp &warp, const Instruction &instruction, LaneMask lanes) {
  Source<T> a(warp, instruction.operands[1]), b(warp, instruction.operands[2]);
  forEachLane(lanes, [&](int lane) {
    T result = static_cast<T>(-1);
    if (std::is_signed_v<T> && b[lane] == static_cast<T>(-1))
      result = IsRemainder ? 0 : negate(a[lane]);
    else if (b[lane])
      result = IsRemainder ? a[lane] % b[lane] : a[lane] / b[lane];
    warp.registers.setBits(instruction.operands[0], lane, result);
  });
}

/// The last two operands are the carry, or the borrow, out and in.
static void addWithCarry(Warp &warp, const Instruction &instruction,
                         LaneMask lanes) {
  const std::vector<Operand> &operands = instruction.operands;
  RegisterFile &registers = warp.registers;
  forEachLane(lanes, [&](int lane) {
    __uint128_t a = registers.getBits(operands[1], lane),
                b = registers.getBits(operands[2], lane);
    b += registers.getBits(operands[4], lane);
    __uint128_t result = instruction.opcode == Opcode::AddCarry ? a + b : a - b;
    registers.setBits(operands[0], lane, result);
    registers.setBits(operands[3], lane, result >> 8 * operands[0].bytes & 1);
  });
}

template <typename T, typename Function>
static Handler pairwise(Function) {
  return lanewise([](uint32_t a, uint32_t b) {
    auto half = [&](int shift) -> uint32_t {
      return Function()(static_cast<T>(a >> shift),
                        static_cast<T>(b >> shift)) &
             0xFFFF;
    };
    return half(0) | half(16) << 16;
  });
}

template <typename T>
static Handler choosePairwise(Opcode opcode) {
  if (opcode == Opcode::Add)
    return pairwise<T>([](T a, T b) { return a + b; });
  if (opcode == Opcode::Min)
    return pairwise<T>([](T a, T b) { return std::min(a, b); });
  return pairwise<T>([](T a, T b) { return std::max(a, b); });
}

template <typename T>
static T minOrZero(T a, T b) {
  return std::max(std::min(a, b), T{});
}

template <typename T>
static T maxOrZero(T a, T b) {
  return std::max({a, b, T{}});
}

static Handler chooseRelu(Opcode opcode, Type type) {
  if (type == Type::S16x2)
    return opcode == Opcode::Min ? pairwise<int16_t>([](auto a, auto b) {
      return minOrZero(a, b);
    })
                                 : pairwise<int16_t>([](auto a, auto b) {
                                     return maxOrZero(a, b);
                                   });
  if (opcode == Opcode::Min)
    return lanewise([](int32_t a, int32_t b) { return minOrZero(a, b); });
  return lanewise([](int32_t a, int32_t b) { return maxOrZero(a, b); });
}

Handler chooseInteger(const Instruction &instruction) {
  Type type = instruction.getType();
  if (instruction.has(Flag::Relu))
    return chooseRelu(instruction.opcode, type);
  if (type == Type::S16x2)
    return choosePairwise<int16_t>(instruction.opcode);
  if (type == Type::U16x2)
    return choosePairwise<uint16_t>(instruction.opcode);
  switch (instruction.opcode) {
  case Opcode::Add:
    if (instruction.has(Flag::Saturate))
      return lanewise(
          [](int32_t a, int32_t b) { return saturate(int64_t{a} + b); });
    return withStorage(type, []<typename T>() {
      return lanewise([](T a, T b) { return a + b; });
    });
  case Opcode::Sub:
    if (instruction.has(Flag::Saturate))
      return lanewise(
          [](int32_t a, int32_t b) { return saturate(int64_t{a} - b); });
    return withStorage(type, []<typename T>() {
      return lanewise([](T a, T b) { return a - b; });
    });
  case Opcode::Mul:
  case Opcode::Mad:
    return chooseProduct(instruction);
  case Opcode::Div:
    return withInteger(type, []<typename T>() { return divide<T, false>; });
  case Opcode::Rem:
    return withInteger(type, []<typename T>() { return divide<T, true>; });
  case Opcode::Abs:
    return withInteger(type, []<typename T>() {
      return lanewise([](T a) { return a < 0 ? negate(a) : a; });
    });
  case Opcode::Neg:
    return withStorage(
        type, []<typename T>() { return lanewise([](T a) { return -a; }); });
  case Opcode::Min:
    return withInteger(type, []<typename T>() {
      return lanewise([](T a, T b) { return a < b ? a : b; });
    });
  case Opcode::Max:
    return withInteger(type, []<typename T>() {
      return lanewise([](T a, T b) { return a > b ? a : b; });
    });
  default:
    return addWithCarry;
  }
}

} // namespace halfulp::simulator
