#include "Code.h"

namespace halfulp::simulator {

namespace {
template <typename T>
struct Word {
  std::string_view text;
  T meaning;
};
} // namespace

// clang-format off
static constexpr Word<Type> kTypes[] = {
    {"pred", Type::Pred},
    {"b8", Type::B8}, {"b16", Type::B16}, {"b32", Type::B32}, {"b64", Type::B64},
    {"u8", Type::U8}, {"u16", Type::U16}, {"u32", Type::U32}, {"u64", Type::U64},
    {"s8", Type::S8}, {"s16", Type::S16}, {"s32", Type::S32}, {"s64", Type::S64},
    {"u16x2", Type::U16x2}, {"s16x2", Type::S16x2},
    {"f16", Type::F16}, {"bf16", Type::BF16}, {"f32", Type::F32},
    {"f64", Type::F64}, {"tf32", Type::TF32},
    {"e4m3", Type::E4M3}, {"e5m2", Type::E5M2},
    {"f16x2", Type::F16x2}, {"bf16x2", Type::BF16x2},
    {"e4m3x2", Type::E4M3x2}, {"e5m2x2", Type::E5M2x2}};

static constexpr Word<Space> kSpaces[] = {
    {"global", Space::Global}, {"const", Space::Constant},
    {"shared", Space::Shared}, {"shared::cta", Space::Shared},
    {"shared::cluster", Space::Shared},
    {"param", Space::Param}, {"local", Space::Local}};

static constexpr Word<Rounding> kRoundings[] = {
    {"rn", Rounding::Nearest}, {"rni", Rounding::Nearest},
    {"rz", Rounding::Zero}, {"rzi", Rounding::Zero},
    {"rm", Rounding::Down}, {"rmi", Rounding::Down},
    {"rp", Rounding::Up}, {"rpi", Rounding::Up},
    {"rna", Rounding::NearestAway}};

static constexpr Word<uint8_t> kCounts[] = {
    {"v2", 2}, {"v4", 4},  {"x2", 2}, {"x4", 4},
    {"2d", 2}, {"3d", 3}, {"4d", 4}, {"5d", 5}};

static constexpr Word<Mode> kModes[] = {
    {"eq", Mode::Equal}, {"ne", Mode::NotEqual},
    {"lt", Mode::Less}, {"le", Mode::LessEqual}, {"ls", Mode::LessEqual},
    {"gt", Mode::Greater}, {"ge", Mode::GreaterEqual}, {"hs", Mode::GreaterEqual},
    {"equ", Mode::EqualOrUnordered}, {"neu", Mode::NotEqualOrUnordered},
    {"ltu", Mode::LessOrUnordered}, {"leu", Mode::LessEqualOrUnordered},
    {"gtu", Mode::GreaterOrUnordered}, {"geu", Mode::GreaterEqualOrUnordered},
    {"num", Mode::Ordered}, {"nan", Mode::Unordered},
    {"lo", Mode::Low}, {"hi", Mode::High}, {"wide", Mode::Wide},
    {"and", Mode::And}, {"or", Mode::Or}, {"xor", Mode::Xor}, {"add", Mode::Add},
    {"min", Mode::Min}, {"max", Mode::Max}, {"inc", Mode::Inc}, {"dec", Mode::Dec},
    {"cas", Mode::Cas}, {"exch", Mode::Exch}, {"popc", Mode::Popc},
    {"up", Mode::Up}, {"down", Mode::Down}, {"bfly", Mode::Butterfly},
    {"idx", Mode::Index}, {"all", Mode::All}, {"any", Mode::Any},
    {"uni", Mode::Uniform}, {"ballot", Mode::Ballot},
    {"f4e", Mode::Forward4}, {"b4e", Mode::Backward4}, {"rc8", Mode::Replicate8},
    {"ecl", Mode::ClampLeft}, {"ecr", Mode::ClampRight}, {"rc16", Mode::Replicate16},
    {"finite", Mode::Finite}, {"infinite", Mode::Infinite},
    {"number", Mode::Number}, {"notanumber", Mode::NotANumber},
    {"normal", Mode::Normal}, {"subnormal", Mode::Subnormal}};

/// A word may set several.
static constexpr Word<Flag> kFlags[] = {
    {"ftz", Flag::FlushToZero}, {"sat", Flag::Saturate},
    {"satfinite", Flag::SaturateFinite}, {"relu", Flag::Relu},
    {"NaN", Flag::PropagateNaN}, {"approx", Flag::Approximate},
    {"rni", Flag::Integral}, {"rzi", Flag::Integral},
    {"rmi", Flag::Integral}, {"rpi", Flag::Integral},
    {"addc", Flag::CarryIn}, {"subc", Flag::CarryIn}, {"cc", Flag::CarryOut},
    {"clamp", Flag::Clamp}, {"shiftamt", Flag::ShiftAmount},
    {"to", Flag::FromGeneric}, {"trans", Flag::Transpose},
    {"aligned", Flag::Aligned}, {"bar", Flag::Aligned}, {"arrive", Flag::Arrive},
    {"volatile", Flag::Strong}, {"relaxed", Flag::Strong},
    {"atom", Flag::Strong}, {"red", Flag::Strong},
    {"acquire", Flag::Strong}, {"acquire", Flag::Ordering},
    {"release", Flag::Strong}, {"release", Flag::Ordering},
    {"acq_rel", Flag::Ordering}, {"fence", Flag::Ordering},
    {"membar", Flag::Ordering}, {"nc", Flag::NonCoherent},
    {"multicast::cluster", Flag::Multicast}, {"expect_tx", Flag::Expects},
    {"test_wait", Flag::Immediate}};
// clang-format on

template <typename T, size_t N>
static std::optional<T> find(const Word<T> (&words)[N], std::string_view text) {
  for (const Word<T> &word : words)
    if (word.text == text)
      return word.meaning;
  return std::nullopt;
}

std::optional<Type> findType(std::string_view word) {
  return find(kTypes, word);
}

std::optional<Space> findSpace(std::string_view word) {
  return find(kSpaces, word);
}

/// In a comparison, `lo` and `hi` mean lower and higher.
static Mode asComparison(Mode mode) {
  return mode == Mode::Low    ? Mode::Less
         : mode == Mode::High ? Mode::Greater
                              : mode;
}

void applyModifier(std::string_view word, Instruction &instruction) {
  instruction.space = findSpace(word).value_or(instruction.space);
  instruction.rounding = find(kRoundings, word).value_or(instruction.rounding);
  instruction.count = find(kCounts, word).value_or(instruction.count);
  for (auto [text, flag] : kFlags)
    if (text == word)
      instruction.flags |= 1U << static_cast<int>(flag);

  std::optional<Mode> mode = find(kModes, word);
  if (!mode)
    return;
  if (instruction.opcode != Opcode::Setp && instruction.opcode != Opcode::Set)
    instruction.mode = *mode;
  else if (*mode >= Mode::And)
    instruction.join = *mode;
  else
    instruction.mode = asComparison(*mode);
}

Type getElement(Type type) {
  switch (type) {
  case Type::F16x2:
    return Type::F16;
  case Type::BF16x2:
    return Type::BF16;
  case Type::E4M3x2:
    return Type::E4M3;
  case Type::E5M2x2:
    return Type::E5M2;
  default:
    return type;
  }
}

} // namespace halfulp::simulator
