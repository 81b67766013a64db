#include "halfulp/Support/Nesting.h"

#include "llvm/ADT/StringExtras.h"

using llvm::StringRef;

namespace {
/// The brackets that are open among tokens.
class Brackets {
public:
  /// Says how many are open after `token`.
  size_t follow(StringRef token) {
    constexpr StringRef kOpening = "([{<", kClosing = ")]}>";
    if (token.size() != 1)
      return awaited.size();
    // A bracket closes only its own kind, as the `>` of `>=` does not.
    if (size_t kind = kOpening.find(token.front()); kind != StringRef::npos)
      awaited.push_back(kClosing[kind]);
    else if (awaited.ends_with(token.front()))
      awaited.pop_back();
    return awaited.size();
  }

private:
  std::string awaited;
};
} // namespace

static bool isInWord(char character) {
  return llvm::isAlnum(character) || StringRef("_.$%!#@^").contains(character);
}

/// The name of a value, a block or an alias may hold a `-`, unless it is a
/// number. A word may follow a number with no space between.
static size_t measureWord(StringRef text) {
  if (size_t digits = text.take_while(llvm::isDigit).size())
    return digits;
  bool isName = text.size() > 1 && StringRef("%^!#").contains(text.front()) &&
                !llvm::isDigit(text[1]);
  size_t at = 0;
  while (at < text.size() &&
         (isInWord(text[at]) ||
          (isName && text[at] == '-' && !text.substr(at).starts_with("->"))))
    ++at;
  return at;
}

/// `text` starts with a token, or is empty.
static size_t measureToken(StringRef text) {
  if (text.starts_with("->") || text.starts_with("<="))
    return 2;
  if (!text.starts_with("\""))
    return std::max<size_t>(measureWord(text), 1);
  size_t at = 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return at + 1;
}

StringRef halfulp::takeToken(StringRef &text) {
  // MLIR takes a NUL for a space.
  auto trim = [&] {
    text =
        text.drop_while([](char each) { return !each || llvm::isSpace(each); });
  };
  for (trim(); text.starts_with("//"); trim())
    text = text.substr(text.find_first_of("\r\n"));
  StringRef token = text.take_front(measureToken(text));
  text = text.drop_front(token.size());
  return token;
}

StringRef halfulp::takeItem(StringRef &text) {
  Brackets brackets;
  StringRef first = takeToken(text), last = first;
  while (brackets.follow(last) && !last.empty())
    last = takeToken(text);
  return {first.begin(), static_cast<size_t>(last.end() - first.begin())};
}

std::optional<size_t> halfulp::findDeepNesting(StringRef text) {
  Brackets brackets;
  for (StringRef rest = text; !rest.empty();)
    if (StringRef token = takeToken(rest);
        brackets.follow(token) > size_t{kMaxNesting})
      return token.begin() - text.begin();
  return std::nullopt;
}
