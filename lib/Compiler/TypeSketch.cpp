#include "TypeSketch.h"

#include "halfulp/Support/Nesting.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace halfulp {

static TypeSketch::Kind classify(StringRef name) {
  if (name == "index")
    return TypeSketch::Index;
  // The name of every integer and floating type has its width.
  if (none_of(name, isDigit))
    return TypeSketch::Other;
  if (name.ends_with("i1"))
    return TypeSketch::Bool;
  return name.contains('i') ? TypeSketch::Integer : TypeSketch::Float;
}

/// Of a type that is one word or an alias.
static std::optional<TypeSketch> sketchName(StringRef name,
                                            const TypeAliases &aliases) {
  if (name.starts_with("!"))
    return aliases.lookup(name);
  return TypeSketch{classify(name)};
}

static std::optional<TypeSketch> sketchElement(StringRef text,
                                               const TypeAliases &aliases) {
  StringRef name = takeToken(text);
  if (name != "complex" || takeToken(text) != "<")
    return sketchName(name, aliases);
  std::optional<TypeSketch> part = sketchName(takeToken(text), aliases);
  if (!part)
    return std::nullopt;
  return TypeSketch{part->isInteger() ? TypeSketch::IntegerComplex
                                      : TypeSketch::Complex};
}

std::optional<TypeSketch> sketchType(StringRef text,
                                     const TypeAliases &aliases) {
  StringRef rest = text;
  if (!is_contained({"tensor", "memref"}, takeToken(rest)) ||
      takeToken(rest) != "<")
    return sketchElement(text, aliases);

  uint64_t count = 1;
  for (rest = rest.ltrim();; rest = rest.ltrim("x \t\r\n")) {
    uint64_t size = 1;
    if (!rest.consume_front("?") && rest.consumeInteger(10, size))
      break;
    count = SaturatingMultiply(count, size);
  }
  if (rest.starts_with("//") || rest.starts_with('\0'))
    return std::nullopt;
  if (rest.starts_with("*"))
    return TypeSketch{TypeSketch::Other};
  if (std::optional<TypeSketch> element = sketchElement(rest, aliases))
    return TypeSketch{element->kind, true, count};
  return std::nullopt;
}

std::optional<SmallVector<TypeSketch>>
sketchOperands(StringRef text, const TypeAliases &aliases) {
  StringRef item = takeItem(text);
  while (item.find_first_of("<{[=#") == 0 || item == "indexing_maps" ||
         item == "kind")
    item = takeItem(text);
  SmallVector<TypeSketch> operands;
  for (; item == "ins" || item == "outs"; item = takeItem(text)) {
    StringRef list = takeItem(text);
    if (!list.consume_front("("))
      return std::nullopt;
    for (bool isAmongTypes = false; !list.empty();) {
      StringRef separator = takeItem(list);
      isAmongTypes |= separator == ":";
      if (!isAmongTypes || (separator != ":" && separator != ","))
        continue;
      std::optional<TypeSketch> type = sketchType(list, aliases);
      if (!type)
        return std::nullopt;
      operands.push_back(*type);
    }
  }
  return operands;
}

} // namespace halfulp
