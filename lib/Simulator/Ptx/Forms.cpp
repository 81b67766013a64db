#include "Forms.h"

#include <algorithm>

namespace halfulp::simulator {

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

static bool dropPrefix(std::string_view &text, char c) {
  bool found = text.starts_with(c);
  text.remove_prefix(found);
  return found;
}

static bool dropSuffix(std::string_view &text, char c) {
  bool found = text.ends_with(c);
  text.remove_suffix(found);
  return found;
}

/// What `word` has in place of the star in `pattern`, or 0 if it does not fit.
static int readColumns(std::string_view pattern, std::string_view word) {
  constexpr int kStep = 8, kMost = 256;
  size_t star = pattern.find('*');
  for (int columns = kStep; star != pattern.npos && columns <= kMost;
       columns += kStep)
    if (word == std::string(pattern).replace(star, 1, std::to_string(columns)))
      return columns;
  return 0;
}

static bool offers(std::string_view choice, std::string_view word) {
  std::vector<std::string_view> options = split(choice, '|');
  return std::ranges::find(options, word) != options.end() ||
         readColumns(choice, word);
}

/// What `words` say, if they fit `form`.
static std::optional<Instruction> match(const Form &form,
                                        std::vector<std::string_view> words) {
  if (!offers(form.name.substr(0, form.name.find(' ')), words[0]))
    return std::nullopt;
  Instruction instruction;
  instruction.opcode = form.opcode;
  size_t types = 0;
  for (std::string_view choice : split(form.name, ' ')) {
    bool isOptional = dropSuffix(choice, '?');
    bool isType = findType(choice.substr(0, choice.find('|'))).has_value();
    auto word = std::ranges::find_if(words, [&](std::string_view word) {
      return isType ? findType(word).has_value() : offers(choice, word);
    });
    if (word == words.end() || !offers(choice, *word)) {
      if (isOptional)
        continue;
      return std::nullopt;
    }
    if (isType)
      instruction.types[types++] = *findType(*word);
    else if (int columns = readColumns(choice, *word))
      instruction.count = columns / 2;
    else
      applyModifier(*word, instruction);
    words.erase(word);
  }
  return words.empty() ? std::optional(instruction) : std::nullopt;
}

static OperandRule readRule(std::string_view text,
                            const Instruction &instruction) {
  OperandRule rule;
  rule.followsBar = dropPrefix(text, '|');
  rule.isUpdated = dropPrefix(text, '+');
  rule.isResult = rule.followsBar || rule.isUpdated || dropPrefix(text, '=');
  rule.mayBeWider = dropPrefix(text, '~');
  rule.isOptional = rule.followsBar || dropSuffix(text, '?');
  if (size_t star = text.find('*'); star != std::string_view::npos) {
    rule.count = text.back() == 'n' ? instruction.count : text.back() - '0';
    text = text.substr(0, star);
  }

  if (dropPrefix(text, '[') && dropSuffix(text, ']')) {
    rule.kind = OperandRule::Address;
    rule.space = text.empty() ? instruction.space
                              : findSpace(text).value_or(Space::Generic);
  } else if (text == "label") {
    rule.kind = OperandRule::Label;
  } else if (text == "#" || text == "any") {
    rule.kind =
        text == "#" ? OperandRule::Constant : OperandRule::PredicateOrValue;
    rule.type = Type::U32;
  } else if (text == "w") {
    rule.type = getBytes(instruction.getType()) == 2 ? Type::B32 : Type::B64;
  } else {
    rule.type = findType(text).value_or(instruction.types[text == "u"]);
  }
  return rule;
}

std::vector<Candidate> findCandidates(std::string_view name) {
  std::vector<std::string_view> words = split(name, '.');
  std::vector<Candidate> candidates;
  for (const Form &form : getForms()) {
    std::optional<Instruction> instruction = match(form, words);
    if (!instruction)
      continue;
    Candidate candidate{&form, *instruction, {}};
    for (std::string_view text : split(form.operands, ' '))
      candidate.rules.push_back(readRule(text, *instruction));
    candidates.push_back(std::move(candidate));
  }
  return candidates;
}

} // namespace halfulp::simulator
