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

/// Takes the sizes that follow `tensor<`, and multiplies the static ones.
static uint64_t takeSizes(StringRef &text) {
  uint64_t elements = 1;
  for (text = text.ltrim();; text = text.ltrim("x \t\r\n")) {
    uint64_t size = 1;
    if (!text.consume_front("?") && text.consumeInteger(10, size))
      return elements;
    elements = SaturatingMultiply(elements, size);
  }
}

/// For each of a linalg op's `ins` and `outs`, the first token of its element
/// type. That is empty unless it is a ranked tensor or memref.
static SmallVector<StringRef> findElementTypes(StringRef text,
                                               const Aliases &aliases) {
  StringRef item = takeItem(text);
  while (item.find_first_of("<{[=#") == 0 || item == "indexing_maps")
    item = takeItem(text);
  SmallVector<StringRef> elements;
  for (; item == "ins" || item == "outs"; item = takeItem(text)) {
    StringRef list = takeItem(text).substr(1);
    for (bool isAmongTypes = false; !list.empty();) {
      StringRef separator = takeItem(list);
      isAmongTypes |= separator == ":";
      if (!isAmongTypes || (separator != ":" && separator != ","))
        continue;
      StringRef type = resolve(list, aliases);
      bool isShaped = is_contained({"tensor", "memref"}, takeToken(type)) &&
                      takeToken(type) == "<";
      takeSizes(type);
      type = resolve(type, aliases);
      StringRef element = takeToken(type);
      elements.push_back(isShaped && element != "*" ? element : "");
    }
  }
  return elements;
}

/// The short form of `linalg.map` and `linalg.reduce` asks each operand for
/// its element type. Here and below, `text` follows the op's name.
static bool hasUnshapedOperand(StringRef text, const Aliases &aliases) {
  if (!takeItem(text).starts_with("{"))
    return false;
  SmallVector<StringRef> elements = findElementTypes(text, aliases);
  return elements.empty() || is_contained(elements, "");
}

/// A batched product goes on building its body after a cast has failed.
static bool hasUncastableFactor(StringRef text, const Aliases &aliases) {
  SmallVector<StringRef> elements = findElementTypes(text, aliases);
  if (elements.size() != 3)
    return false;
  auto isNumber = [](StringRef element) {
    return any_of(element, isDigit) && !element.starts_with("!");
  };
  StringRef to = elements.pop_back_val();
  return to.empty() || !all_of(elements, [&](StringRef from) {
           if (isNumber(from))
             return isNumber(to) || to == "complex";
           return from == to || (from == "index" && to.starts_with("i"));
         });
}

/// `tensor.from_elements` makes a list as long as its type says.
static bool lacksElements(StringRef text, const Aliases &aliases) {
  uint64_t operands = 0;
  StringRef item = takeItem(text);
  for (; item.find_first_of("%,{") == 0; item = takeItem(text))
    operands += item.front() == '%';
  StringRef type = resolve(text, aliases);
  return item == ":" && takeToken(type) == "tensor" && takeToken(type) == "<" &&
         takeSizes(type) > operands;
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
      return refuse("ins and outs that are ranked tensors; a scalar goes in a "
                    "tensor of rank 0");
    if ((token == "linalg.batch_matmul" ||
         token == "linalg.batch_reduce_matmul") &&
        hasUncastableFactor(rest, aliases))
      return refuse("ranked tensors whose elements convert to its result's");
    if (token == "tensor.from_elements" && lacksElements(rest, aliases))
      return refuse("an operand for each element of its type");
    previous = token;
  }
  return std::nullopt;
}

} // namespace halfulp
