// Tensors as text.

#include "Formats.h"
#include "llvm/ADT/APFloat.h"

#include <charconv>
#include <cstring>

using namespace llvm;

namespace halfulp::tools {

/// Null for an integer.
static const fltSemantics *getSemantics(HalfulpElementType type) {
  switch (type) {
  case HalfulpF8E4M3FN:
    return &APFloat::Float8E4M3FN();
  case HalfulpF8E5M2:
    return &APFloat::Float8E5M2();
  case HalfulpF8E8M0FNU:
    return &APFloat::Float8E8M0FNU();
  case HalfulpBF16:
    return &APFloat::BFloat();
  case HalfulpF16:
    return &APFloat::IEEEhalf();
  case HalfulpF32:
    return &APFloat::IEEEsingle();
  case HalfulpF64:
    return &APFloat::IEEEdouble();
  default:
    return nullptr;
  }
}

static void printElement(HalfulpElementType type, const APInt &bits,
                         raw_ostream &stream) {
  const fltSemantics *semantics = getSemantics(type);
  if (!semantics)
    return bits.print(stream, /*isSigned=*/type != HalfulpU8);
  APFloat value(*semantics, bits);
  if (value.isNaN()) {
    stream << "nan";
    return;
  }
  char text[32];
  std::to_chars_result written =
      type == HalfulpF64
          ? std::to_chars(text, std::end(text), value.convertToDouble())
          : std::to_chars(text, std::end(text), value.convertToFloat());
  stream << StringRef(text, written.ptr - text);
}

void printElements(const runtime::Tensor &tensor, raw_ostream &stream) {
  size_t width = runtime::getElementBytes(tensor.getElementType());
  size_t columns = tensor.getSizes().empty() ? 1 : tensor.getSizes().back();
  std::span<char> bytes = tensor.getBytes();
  for (size_t index = 0; index < bytes.size() / width; ++index) {
    uint64_t bits = 0;
    std::memcpy(&bits, &bytes[index * width], width);
    stream << (index % columns ? " " : "  ");
    printElement(tensor.getElementType(), APInt(8 * width, bits), stream);
    if ((index + 1) % columns == 0)
      stream << "\n";
  }
}

} // namespace halfulp::tools
