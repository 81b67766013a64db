#include "Elements.h"

#include "llvm/ADT/APFloat.h"

#include <cmath>
#include <cstring>

using namespace mlir;

namespace halfulp::reference {

bool isElementType(Type type) {
  return isa<BFloat16Type, Float16Type, Float32Type, Float64Type, IndexType>(
             type) ||
         (type.isSignlessInteger() &&
          llvm::is_contained({1U, 8U, 16U, 32U, 64U},
                             type.getIntOrFloatBitWidth()));
}

namespace {

/// bf16 or f16.
class NarrowFormat {
public:
  static const NarrowFormat &get(Type type) {
    static const NarrowFormat bf16(APFloat::BFloat()), f16(APFloat::IEEEhalf());
    return type.isBF16() ? bf16 : f16;
  }

  float widen(uint16_t bits) const { return values[bits]; }

  /// Counts how many steps of the format's spacing `x` is from zero.
  uint16_t round(double x) const {
    if (std::isnan(x))
      return nan;
    double magnitude = std::min(std::fabs(x), overflow);
    int exponent = std::ilogb(std::max(magnitude, smallestNormal));
    auto steps = static_cast<int>(
        std::nearbyint(std::ldexp(magnitude, fractionBits - exponent)));
    int skipped = (exponent - leastExponent) << fractionBits;
    return (std::signbit(x) ? 0x8000 : 0) | (skipped + steps);
  }

  uint16_t round(int64_t x) const {
    APFloat rounded(semantics);
    rounded.convertFromAPInt(APInt(64, x), /*IsSigned=*/true,
                             APFloat::rmNearestTiesToEven);
    return rounded.bitcastToAPInt().getZExtValue();
  }

private:
  explicit NarrowFormat(const llvm::fltSemantics &semantics)
      : semantics(semantics),
        fractionBits(APFloat::semanticsPrecision(semantics) - 1),
        leastExponent(APFloat::semanticsMinExponent(semantics)),
        smallestNormal(std::ldexp(1.0, leastExponent)),
        overflow(std::ldexp(2.0, APFloat::semanticsMaxExponent(semantics))),
        nan(APFloat::getNaN(semantics).bitcastToAPInt().getZExtValue()) {
    for (uint64_t bits = 0; bits <= UINT16_MAX; ++bits)
      values.push_back(APFloat(semantics, APInt(16, bits)).convertToFloat());
  }

  const llvm::fltSemantics &semantics;
  int fractionBits, leastExponent;
  /// `overflow` is the power of two whose place infinity has taken.
  double smallestNormal, overflow;
  uint16_t nan;
  std::vector<float> values;
};

} // namespace

template <typename Stored, typename T, typename Convert = std::identity>
static std::vector<T> load(const Tensor &tensor, Convert convert = {}) {
  std::vector<T> numbers(tensor.bytes.size() / sizeof(Stored));
  for (size_t i = 0; i < numbers.size(); ++i) {
    Stored stored;
    std::memcpy(&stored, &tensor.bytes[i * sizeof stored], sizeof stored);
    numbers[i] = static_cast<T>(convert(stored));
  }
  return numbers;
}

template <typename T>
std::vector<T> decode(const Tensor &tensor) {
  Type type = tensor.elementType;
  if (type.isF64())
    return load<double, T>(tensor);
  if (type.isF32())
    return load<float, T>(tensor);
  if (isa<FloatType>(type)) {
    const NarrowFormat &format = NarrowFormat::get(type);
    return load<uint16_t, T>(tensor,
                             [&](uint16_t x) { return format.widen(x); });
  }
  if (type.isInteger(1))
    return load<uint8_t, T>(tensor, [](uint8_t x) { return x != 0; });
  if (type.isInteger(8))
    return load<int8_t, T>(tensor, [](int8_t x) { return +x; });
  if (type.isInteger(16))
    return load<int16_t, T>(tensor);
  return type.isInteger(32) ? load<int32_t, T>(tensor)
                            : load<int64_t, T>(tensor);
}

template <typename T, typename Convert>
static std::vector<std::byte> store(const std::vector<T> &numbers,
                                    Convert convert) {
  using Stored = std::invoke_result_t<Convert, T>;
  std::vector<std::byte> bytes(numbers.size() * sizeof(Stored));
  for (size_t i = 0; i < numbers.size(); ++i) {
    Stored stored = convert(numbers[i]);
    std::memcpy(&bytes[i * sizeof stored], &stored, sizeof stored);
  }
  return bytes;
}

/// An integer wraps, and a float saturates.
template <typename Integer, typename T>
static Integer toInteger(T x) {
  using Limits = std::numeric_limits<Integer>;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(x))
      return 0;
    if (x <= static_cast<T>(Limits::min()))
      return Limits::min();
    if (x >= -static_cast<T>(Limits::min()))
      return Limits::max();
  }
  return static_cast<Integer>(x);
}

template <typename T>
std::vector<std::byte> encode(const std::vector<T> &numbers, Type type) {
  if (type.isF64())
    return store(numbers, [](T x) { return static_cast<double>(x); });
  if (type.isF32())
    return store(numbers, [](T x) { return static_cast<float>(x); });
  if (isa<FloatType>(type)) {
    const NarrowFormat &format = NarrowFormat::get(type);
    return store(numbers, [&](T x) { return format.round(x); });
  }
  if (type.isInteger(1))
    return store(numbers, [](T x) { return x != 0; });
  if (type.isInteger(8))
    return store(numbers, toInteger<int8_t, T>);
  if (type.isInteger(16))
    return store(numbers, toInteger<int16_t, T>);
  return type.isInteger(32) ? store(numbers, toInteger<int32_t, T>)
                            : store(numbers, toInteger<int64_t, T>);
}

Tensor convert(const Tensor &tensor, Type type) {
  // Both decodings are exact, so only the encoding rounds.
  return {type, tensor.sizes,
          isa<FloatType>(tensor.elementType)
              ? encode(decode<double>(tensor), type)
              : encode(decode<int64_t>(tensor), type)};
}

template std::vector<float> decode(const Tensor &);
template std::vector<double> decode(const Tensor &);
template std::vector<int64_t> decode(const Tensor &);
template std::vector<std::byte> encode(const std::vector<float> &, Type);
template std::vector<std::byte> encode(const std::vector<double> &, Type);
template std::vector<std::byte> encode(const std::vector<int64_t> &, Type);

} // namespace halfulp::reference
