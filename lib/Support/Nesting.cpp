#include "halfulp/Support/Nesting.h"

#include <string>

using llvm::StringRef;

/// The offset of the quote that ends the string which starts at `start`.
static size_t skipString(StringRef text, size_t start) {
  size_t at = start + 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return at;
}

std::optional<size_t> halfulp::findDeepNesting(StringRef text) {
  constexpr StringRef kOpening = "([{<", kClosing = ")]}>";
  // A bracket closes only its own kind, as the `>` of `->` and `>=` does not.
  std::string awaited;
  for (size_t at = 0; at < text.size(); ++at) {
    StringRef rest = text.substr(at);
    if (rest.front() == '"') {
      at = skipString(text, at);
    } else if (rest.starts_with("//")) {
      at = std::min(text.find_first_of("\r\n", at), text.size());
    } else if (rest.starts_with("->") || rest.starts_with("<=")) {
      ++at;
    } else if (size_t kind = kOpening.find(rest.front());
               kind != StringRef::npos) {
      if (awaited.size() == kMaxNesting)
        return at;
      awaited.push_back(kClosing[kind]);
    } else if (awaited.ends_with(rest.front())) {
      awaited.pop_back();
    }
  }
  return std::nullopt;
}
