#include "ParserTraps.h"

#include "TypeSketch.h"
#include "halfulp/Support/Nesting.h"
#include "llvm/ADT/Twine.h"

using namespace llvm;

namespace halfulp {

/// MLIR recurses once for each.
static constexpr int kMaxAffineOperators = 1024;

static bool areRanked(ArrayRef<TypeSketch> types) {
  return all_of(types, std::mem_fn(&TypeSketch::isRanked));
}

static bool canCast(const TypeSketch &from, const TypeSketch &to) {
  if (to.kind == TypeSketch::Complex)
    return from.isReal() || from.isComplex();
  return to.isReal() &&
         (from.isReal() || (from.kind == TypeSketch::Index && to.isInteger()));
}

/// The `add` of `kind = #linalg.elementwise_kind<add>`. An alias has none.
static StringRef findElementwiseKind(StringRef text) {
  for (StringRef lead : {"kind", "=", "#linalg.elementwise_kind", "<"})
    if (takeToken(text) != lead)
      return {};
  return takeToken(text);
}

/// Whether linalg has arithmetic of that `kind` for the two.
static bool canCombine(StringRef kind, const TypeSketch &lhs,
                       const TypeSketch &rhs) {
  bool isUnsigned = kind.ends_with("_unsigned");
  if (lhs.kind == TypeSketch::Bool && rhs.kind == TypeSketch::Bool)
    return !isUnsigned && kind != "sub" && kind != "div";
  if (lhs.isInteger() && rhs.isInteger())
    return true;
  return !isUnsigned && lhs.kind == rhs.kind &&
         (lhs.kind == TypeSketch::Float || lhs.isComplex());
}

/// What a linalg op lacks for its parser to build its body. Here and below,
/// `text` follows the op's name.
static std::optional<StringRef> findLinalgNeed(StringRef name, StringRef text,
                                               const TypeAliases &aliases) {
  bool mayHaveBody = name == "map" || name == "reduce";
  if (name == "generic" || (mayHaveBody && !takeItem(text).starts_with("{")))
    return std::nullopt;
  std::optional<SmallVector<TypeSketch>> sketches =
      sketchOperands(text, aliases);
  if (!sketches)
    return std::nullopt;
  ArrayRef<TypeSketch> types = *sketches;

  if (mayHaveBody) {
    // The short form asks each operand for its element type.
    if (types.empty() || !areRanked(types))
      return "ins and outs that are ranked tensors; a scalar goes in a tensor "
             "of rank 0";
  } else if (name == "elementwise") {
    if (types.size() == 2 && types[0].kind != TypeSketch::Float)
      return "floating elements for a function of one operand";
    if (types.size() == 3 &&
        !canCombine(findElementwiseKind(text), types[0], types[1]))
      return "operands of one element type, for which its kind is defined";
  } else if (name == "batch_matmul" || name == "batch_reduce_matmul") {
    // These go on building after a cast has failed.
    auto converts = [&](auto &type) { return canCast(type, types.back()); };
    if (types.size() == 3 && !(areRanked(types) && all_of(types, converts)))
      return "ranked tensors whose elements convert to its result's";
  } else if (name != "select" && !types.empty()) {
    if (types.back().kind == TypeSketch::IntegerComplex &&
        any_of(types, std::mem_fn(&TypeSketch::isReal)))
      return "floating parts in a complex result of real operands";
  }
  return std::nullopt;
}

/// `tensor.from_elements` makes a list as long as its type says.
static bool lacksElements(StringRef text, const TypeAliases &aliases) {
  uint64_t operands = 0;
  StringRef item = takeItem(text);
  for (; item.find_first_of("%,{") == 0; item = takeItem(text))
    operands += item.front() == '%';
  std::optional<TypeSketch> type = sketchType(text, aliases);
  return item == ":" && type && type->isRanked && type->count > operands;
}

static std::optional<StringRef> findNeed(StringRef name, StringRef text,
                                         const TypeAliases &aliases) {
  if (name.consume_front("linalg."))
    return findLinalgNeed(name, text, aliases);
  if (name == "tensor.from_elements" && lacksElements(text, aliases))
    return "an operand for each element of its type";
  return std::nullopt;
}

std::optional<ParserTrap> findParserTrap(StringRef text) {
  TypeAliases aliases;
  StringRef previous, beforeThat;
  int operators = 0;
  for (StringRef rest = text; !rest.empty();) {
    StringRef token = takeToken(rest);
    auto refuse = [&](const Twine &message) {
      return ParserTrap{static_cast<size_t>(token.begin() - text.begin()),
                        message.str()};
    };
    if (token == "=" && previous.starts_with("!") && beforeThat != ":")
      aliases.insert_or_assign(previous, sketchType(rest, aliases));
    if (std::optional<StringRef> need = findNeed(token, rest, aliases))
      return refuse("'" + token + "' op needs " + *need);

    // No affine expression holds these, and nothing else has many operators
    // between them.
    if (is_contained({",", ":", "=", "<", ">", "<=", "{", "}"}, token))
      operators = 0;
    operators +=
        is_contained({"+", "-", "*", "floordiv", "ceildiv", "mod"}, token);
    if (operators > kMaxAffineOperators)
      return refuse("an affine expression has more than " +
                    Twine(kMaxAffineOperators) + " operators");
    beforeThat = std::exchange(previous, token);
  }
  return std::nullopt;
}

} // namespace halfulp
