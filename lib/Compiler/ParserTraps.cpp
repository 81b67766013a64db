#include "ParserTraps.h"

#include "halfulp/Support/Nesting.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace halfulp {
namespace {

/// As much of a type as the traps depend on.
struct Sketch {
  /// Its first token, or that of its elements if it is ranked.
  StringRef element;
  /// Whether it is a ranked tensor or memref.
  bool isRanked = false;
  /// The product of its static sizes.
  uint64_t count = 1;
};

using Aliases = StringMap<std::optional<Sketch>>;

} // namespace

/// Takes a token, or a bracket with all that it holds.
static StringRef takeItem(StringRef &text) {
  Brackets brackets;
  StringRef first = takeToken(text), last = first;
  while (brackets.follow(last) && !last.empty())
    last = takeToken(text);
  return {first.begin(), static_cast<size_t>(last.end() - first.begin())};
}

/// Of the type that starts `text`. What is in doubt has none, and is let pass.
static std::optional<Sketch> sketchType(StringRef text,
                                        const Aliases &aliases) {
  StringRef head = takeToken(text);
  if (head.starts_with("!"))
    return aliases.lookup(head);
  if (!is_contained({"tensor", "memref"}, head) || takeToken(text) != "<")
    return Sketch{head};

  uint64_t count = 1;
  for (text = text.ltrim();; text = text.ltrim("x \t\r\n")) {
    uint64_t size = 1;
    if (!text.consume_front("?") && text.consumeInteger(10, size))
      break;
    count = SaturatingMultiply(count, size);
  }
  if (text.starts_with("//"))
    return std::nullopt;
  StringRef element = takeToken(text);
  if (element == "*")
    return Sketch{head};
  if (!element.starts_with("!"))
    return Sketch{element, true, count};
  if (std::optional<Sketch> alias = aliases.lookup(element))
    return Sketch{alias->element, true, count};
  return std::nullopt;
}

/// Of a linalg op's `ins` and `outs`. Here and below, `text` follows the op's
/// name.
static std::optional<SmallVector<Sketch>>
sketchOperands(StringRef text, const Aliases &aliases) {
  StringRef item = takeItem(text);
  while (item.find_first_of("<{[=#") == 0 || item == "indexing_maps")
    item = takeItem(text);
  SmallVector<Sketch> operands;
  for (; item == "ins" || item == "outs"; item = takeItem(text)) {
    StringRef list = takeItem(text);
    if (!list.consume_front("("))
      return std::nullopt;
    for (bool isAmongTypes = false; !list.empty();) {
      StringRef separator = takeItem(list);
      isAmongTypes |= separator == ":";
      if (!isAmongTypes || (separator != ":" && separator != ","))
        continue;
      std::optional<Sketch> type = sketchType(list, aliases);
      if (!type)
        return std::nullopt;
      operands.push_back(*type);
    }
  }
  return operands;
}

static bool areRanked(ArrayRef<Sketch> types) {
  return all_of(types, std::mem_fn(&Sketch::isRanked));
}

/// The short form of `linalg.map` and `linalg.reduce` asks each operand for
/// its element type.
static bool hasUnshapedOperand(StringRef text, const Aliases &aliases) {
  if (!takeItem(text).starts_with("{"))
    return false;
  std::optional<SmallVector<Sketch>> types = sketchOperands(text, aliases);
  return types && (types->empty() || !areRanked(*types));
}

static bool canCast(StringRef from, StringRef to) {
  // The name of every integer and floating type has its width.
  auto isNumber = [](StringRef name) { return any_of(name, isDigit); };
  if (to == "complex")
    return isNumber(from) || from == to;
  return isNumber(to) &&
         (isNumber(from) || (from == "index" && to.contains('i')));
}

/// A batched product goes on building its body after a cast has failed.
static bool hasUncastableFactor(StringRef text, const Aliases &aliases) {
  std::optional<SmallVector<Sketch>> types = sketchOperands(text, aliases);
  if (!types || types->size() != 3)
    return false;
  return !areRanked(*types) || !all_of(*types, [&](const Sketch &type) {
    return canCast(type.element, types->back().element);
  });
}

/// `tensor.from_elements` makes a list as long as its type says.
static bool lacksElements(StringRef text, const Aliases &aliases) {
  uint64_t operands = 0;
  StringRef item = takeItem(text);
  for (; item.find_first_of("%,{") == 0; item = takeItem(text))
    operands += item.front() == '%';
  std::optional<Sketch> type = sketchType(text, aliases);
  return item == ":" && type && type->isRanked && type->count > operands;
}

std::optional<ParserTrap> findParserTrap(StringRef text) {
  Aliases aliases;
  StringRef previous, beforeThat;
  for (StringRef rest = text; !rest.empty();) {
    StringRef token = takeToken(rest);
    auto refuse = [&](StringRef need) {
      return ParserTrap{static_cast<size_t>(token.begin() - text.begin()),
                        ("'" + token + "' op needs " + need).str()};
    };
    if (token == "=" && previous.starts_with("!") && beforeThat != ":")
      aliases.insert_or_assign(previous, sketchType(rest, aliases));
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
    beforeThat = std::exchange(previous, token);
  }
  return std::nullopt;
}

} // namespace halfulp
