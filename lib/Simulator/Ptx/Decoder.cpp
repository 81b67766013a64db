#include "Decoder.h"

#include "Arguments.h"

namespace halfulp::simulator {

static std::string describeNeeds(const Form &form, const Module &module) {
  if (form.architecture > module.architecture)
    return ".target sm_" + std::to_string(form.architecture);
  return ".version " + std::to_string(form.version / 10) + "." +
         std::to_string(form.version % 10);
}

const std::vector<Candidate> &Decoder::getCandidates(const std::string &name) {
  if (auto found = known.find(name); found != known.end())
    return found->second;
  std::vector<Candidate> candidates = findCandidates(name);
  if (candidates.empty())
    lexer.fail("the simulator does not know the instruction " + quote(name));
  const Form &first = *candidates.front().form;
  std::erase_if(candidates, [&](const Candidate &candidate) {
    return candidate.form->architecture > module.architecture ||
           candidate.form->version > module.version;
  });
  if (candidates.empty())
    lexer.fail(quote(name) + " needs " + describeNeeds(first, module) +
               " or later");
  if (Opcode opcode = candidates.front().form->opcode;
      !module.architectureSpecific &&
      (opcode == Opcode::SetRegisters ||
       (opcode >= Opcode::GroupMma && opcode <= Opcode::GroupWait)))
    lexer.fail(quote(name) + " needs .target sm_90a");
  return known[name] = std::move(candidates);
}

/// For each rule its argument, or null if that is left out. Nothing if the
/// arguments have another shape.
static std::optional<std::vector<const Argument *>>
pairUp(std::span<const OperandRule> rules,
       std::span<const Argument> arguments) {
  ptrdiff_t spare = 0;
  for (const Argument &argument : arguments)
    spare += !argument.followsBar;
  for (const OperandRule &rule : rules)
    spare -= !rule.isOptional;

  std::vector<const Argument *> pairs;
  for (const OperandRule &rule : rules) {
    const Argument *next = arguments.empty() ? nullptr : arguments.data();
    if (rule.followsBar ? !next || !next->followsBar
                        : rule.isOptional && spare-- <= 0) {
      pairs.push_back(nullptr);
      continue;
    }
    if (!next || next->followsBar != rule.followsBar ||
        next->isAddress != (rule.kind == OperandRule::Address) ||
        std::ssize(next->terms) != rule.count)
      return std::nullopt;
    pairs.push_back(next);
    arguments = arguments.subspan(1);
  }
  return arguments.empty() ? std::optional(pairs) : std::nullopt;
}

/// What the table of forms cannot say.
static void checkOperands(const Lexer &lexer, std::string_view name,
                          const Instruction &instruction,
                          std::span<const Argument> arguments) {
  const std::vector<Operand> &operands = instruction.operands;
  if (instruction.opcode == Opcode::AsyncCopy) {
    uint64_t bytes = arguments[2].terms[0].literal.bits;
    bool skipsL1 = name.find(".cg") != std::string_view::npos;
    if (bytes != 16 && (skipsL1 || (bytes != 4 && bytes != 8)))
      lexer.fail(skipsL1 ? "cp.async.cg copies 16 bytes"
                         : "cp.async.ca copies 4, 8 or 16 bytes");
  }
  if (instruction.opcode == Opcode::BranchIndexed &&
      instruction.guard.isPresent)
    lexer.fail("the simulator does not run brx.idx with a guard");
  if ((instruction.opcode == Opcode::Setp ||
       instruction.opcode == Opcode::Set) &&
      operands.back().isPresent != (instruction.join != Mode::None))
    lexer.fail("a comparison takes a predicate if and only if it has .and, "
               ".or or .xor");
}

/// Makes the carry an operand: first as it is written, then as it is read.
static void addCarry(KernelBuilder &builder, Instruction &instruction) {
  Operand result = builder.getCarry();
  result.isResult = true;
  instruction.operands.push_back(instruction.has(Flag::CarryOut) ? result
                                                                 : Operand());
  instruction.operands.push_back(
      instruction.has(Flag::CarryIn) ? builder.getCarry() : Operand());
}

void Decoder::parseLabel(KernelBuilder &builder, std::string_view name) {
  if (!lexer.takeIf(".branchtargets"))
    return builder.declareLabel(name);
  std::vector<std::string_view> &labels = tables[name] = {};
  do
    labels.push_back(lexer.expectName());
  while (lexer.takeIf(","));
  lexer.expect(";");
}

/// `brx.idx` becomes a comparison and a branch for each label, and then a trap
/// for an index that is out of range.
void Decoder::addIndexedBranch(KernelBuilder &builder, Operand index,
                               std::string_view table, uint32_t line) {
  auto labels = tables.find(table);
  if (labels == tables.end())
    lexer.fail(quote(table) + " names no .branchtargets");
  Instruction compare = getCandidates("setp.eq.u32")[0].instruction;
  Instruction branch = getCandidates("bra")[0].instruction;
  Operand result = branch.guard = builder.addRegister(0);
  result.isResult = true;
  for (size_t i = 0; i < labels->second.size(); ++i) {
    compare.operands = {result, {}, index, builder.getConstant(i, 4), {}};
    builder.add(compare, line);
    builder.branchTo(labels->second[i]);
    builder.add(branch, line);
  }
  builder.add(getCandidates("trap")[0].instruction, line);
}

void Decoder::parseStatement(KernelBuilder &builder) {
  Operand guard;
  if (lexer.takeIf("@"))
    guard = bindTerm(lexer, builder, parseTerm(lexer), {.type = Type::Pred});
  std::string_view first = lexer.expectName();
  if (!guard.isPresent && lexer.takeIf(":"))
    return parseLabel(builder, first);

  uint32_t line = lexer.getLine();
  std::string name(first);
  while (lexer.peek().kind == Token::Directive)
    name += lexer.take().text;
  const std::vector<Candidate> &candidates = getCandidates(name);
  std::vector<Argument> arguments = parseArguments(lexer);

  for (const Candidate &candidate : candidates) {
    auto pairs = pairUp(candidate.rules, arguments);
    if (!pairs)
      continue;
    Instruction instruction = candidate.instruction;
    instruction.guard = guard;
    for (size_t i = 0; i < pairs->size(); ++i) {
      const OperandRule &rule = candidate.rules[i];
      if (!(*pairs)[i])
        instruction.operands.emplace_back();
      else if (rule.kind != OperandRule::Label)
        for (const Term &term : (*pairs)[i]->terms)
          instruction.operands.push_back(bindTerm(lexer, builder, term, rule));
    }
    checkOperands(lexer, name, instruction, arguments);
    if (instruction.opcode == Opcode::BranchIndexed)
      return addIndexedBranch(builder, instruction.operands[0],
                              arguments[1].terms[0].name, line);
    if (instruction.opcode == Opcode::Branch)
      builder.branchTo(arguments[0].terms[0].name);
    if (instruction.has(Flag::CarryIn) || instruction.has(Flag::CarryOut))
      addCarry(builder, instruction);
    return builder.add(std::move(instruction), line);
  }
  lexer.fail(quote(name) + " does not take these operands");
}

} // namespace halfulp::simulator
