#include "ParserTraps.h"

#include "halfulp/Support/Nesting.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace halfulp {

/// For each name, the text from the start of its type on.
using Aliases = StringMap<StringRef>;

/// Takes a token, or a bracket with all that it holds.
static StringRef takeItem(StringRef &text) {
  Brackets brackets;
  StringRef first = takeToken(text), last = first;
  while (brackets.follow(last) && !last.empty())
    last = takeToken(text);
  return {first.data(), static_cast<size_t>(last.end() - first.begin())};
}

static StringRef resolve(StringRef type, const Aliases &aliases) {
  StringRef rest = type;
  auto alias = aliases.find(takeToken(rest));
  return alias == aliases.end() ? type : alias->second;
}

/// The short form of `linalg.map` and `linalg.reduce` asks each operand for
/// its element type. `text` follows the op's name.
static bool hasUnshapedOperand(StringRef text, const Aliases &aliases) {
  if (!takeItem(text).starts_with("{"))
    return false;
  StringRef item = takeItem(text);
  while (item.starts_with("<") || item.starts_with("{"))
    item = takeItem(text);
  bool hasOperand = false;
  for (; item == "ins" || item == "outs"; item = takeItem(text)) {
    StringRef list = takeItem(text).substr(1);
    for (bool isAmongTypes = false; !list.empty();) {
      StringRef separator = takeItem(list);
      isAmongTypes |= separator == ":";
      if (!isAmongTypes || (separator != ":" && separator != ","))
        continue;
      StringRef type = resolve(list, aliases);
      if (!is_contained({"tensor", "memref"}, takeToken(type)))
        return true;
      hasOperand = true;
    }
  }
  return !hasOperand;
}

/// `tensor.from_elements` makes a list as long as its type says.
static bool lacksElements(StringRef text, const Aliases &aliases) {
  uint64_t operands = 0;
  StringRef item = takeItem(text);
  for (; item.find_first_of("%,{") == 0; item = takeItem(text))
    operands += item.front() == '%';
  StringRef type = resolve(text, aliases);
  if (item != ":" || takeToken(type) != "tensor" || takeToken(type) != "<")
    return false;
  uint64_t elements = 1, size;
  for (type = type.ltrim(); !type.consumeInteger(10, size);
       type = type.ltrim("x \t\r\n"))
    elements = SaturatingMultiply(elements, size);
  return elements > operands;
}

std::optional<ParserTrap> findParserTrap(StringRef text) {
  Aliases aliases;
  StringRef previous;
  for (StringRef rest = text; !rest.empty();) {
    StringRef token = takeToken(rest);
    auto refuse = [&](StringRef need) {
      return ParserTrap{static_cast<size_t>(token.begin() - text.begin()),
                        ("'" + token + "' op needs " + need).str()};
    };
    if (token == "=" && previous.starts_with("!"))
      aliases.insert_or_assign(previous, resolve(rest, aliases));
    if ((token == "linalg.map" || token == "linalg.reduce") &&
        hasUnshapedOperand(rest, aliases))
      return refuse("ins and outs that are tensors; a scalar goes in a tensor "
                    "of rank 0");
    if (token == "tensor.from_elements" && lacksElements(rest, aliases))
      return refuse("an operand for each element of its type");
    previous = token;
  }
  return std::nullopt;
}

} // namespace halfulp
