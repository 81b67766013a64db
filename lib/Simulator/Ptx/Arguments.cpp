#include "Arguments.h"

namespace halfulp::simulator {

Term parseTerm(Lexer &lexer) {
  Term term;
  if (lexer.atLiteral()) {
    term.literal = lexer.expectLiteral();
    return term;
  }
  if (lexer.takeIf("WARP_SZ")) {
    term.literal.bits = kLanes;
    return term;
  }
  term.isNegated = lexer.takeIf("!");
  term.name = lexer.expectName();
  if (lexer.peek().kind == Token::Directive)
    term.axis = lexer.take().text;
  if (lexer.takeIf("+"))
    term.literal.bits = convertLiteral(lexer, lexer.expectLiteral(), Type::S64);
  return term;
}

static Argument parseCoordinates(Lexer &lexer) {
  Argument coordinates;
  lexer.expect("{");
  do
    coordinates.terms.push_back(parseTerm(lexer));
  while (lexer.takeIf(","));
  lexer.expect("}");
  return coordinates;
}

std::vector<Argument> parseArguments(Lexer &lexer) {
  std::vector<Argument> arguments;
  while (!lexer.takeIf(";")) {
    Argument argument;
    if (!arguments.empty()) {
      argument.followsBar = lexer.takeIf("|");
      if (!argument.followsBar && !lexer.takeIf(","))
        lexer.failExpecting("',' or ';'");
    }
    argument.isAddress = lexer.takeIf("[");
    bool isVector = !argument.isAddress && lexer.takeIf("{");
    do
      argument.terms.push_back(parseTerm(lexer));
    while (isVector && lexer.takeIf(","));
    if (isVector)
      lexer.expect("}");
    arguments.push_back(argument);
    if (argument.isAddress && lexer.takeIf(","))
      arguments.push_back(parseCoordinates(lexer));
    if (argument.isAddress)
      lexer.expect("]");
  }
  return arguments;
}

static std::optional<Preset> findSpecialRegister(const Term &term) {
  static constexpr std::pair<std::string_view, Preset::Kind> vectors[] = {
      {"%tid", Preset::ThreadIndex},
      {"%ntid", Preset::BlockSize},
      {"%ctaid", Preset::BlockIndex},
      {"%nctaid", Preset::GridSize},
      {"%cluster_ctaid", Preset::IndexInCluster},
      {"%cluster_nctaid", Preset::ClusterSize},
      {"%clusterid", Preset::ClusterIndex},
      {"%nclusterid", Preset::ClusterCount}};
  constexpr auto laneMask = [](Mode mode) {
    return Preset{Preset::LaneMask, static_cast<uint32_t>(mode)};
  };
  static constexpr std::pair<std::string_view, Preset> scalars[] = {
      {"%laneid", {Preset::Lane}},
      {"%warpid", {Preset::Warp}},
      {"%cluster_ctarank", {Preset::Rank}},
      {"%cluster_nctarank", {Preset::Ranks}},
      {"%dynamic_smem_size", {Preset::DynamicSharedBytes}},
      {"%lanemask_eq", laneMask(Mode::Equal)},
      {"%lanemask_lt", laneMask(Mode::Less)},
      {"%lanemask_le", laneMask(Mode::LessEqual)},
      {"%lanemask_gt", laneMask(Mode::Greater)},
      {"%lanemask_ge", laneMask(Mode::GreaterEqual)}};

  bool hasAxis = term.axis == ".x" || term.axis == ".y" || term.axis == ".z";
  for (auto [name, kind] : vectors)
    if (name == term.name && hasAxis)
      return Preset{kind, static_cast<uint32_t>(term.axis[1] - 'x')};
  for (auto [name, preset] : scalars)
    if (name == term.name && term.axis.empty())
      return preset;
  return std::nullopt;
}

static std::string describe(int bytes) {
  return bytes ? std::to_string(8 * bytes) + " bits wide" : "a predicate";
}

[[noreturn]] static void failUnknown(const Lexer &lexer, const Term &term) {
  lexer.fail("unknown name " +
             quote(std::string(term.name) + std::string(term.axis)));
}

static Operand bindAddress(const Lexer &lexer, KernelBuilder &builder,
                           const Term &term, Space space) {
  uint64_t offset = convertLiteral(lexer, term.literal, Type::S64);
  if (term.name.empty())
    return builder.getConstant(offset, 8);
  if (!term.axis.empty())
    failUnknown(lexer, term);
  if (static_cast<int64_t>(offset) != static_cast<int32_t>(offset))
    lexer.fail("an address's offset must fit in 32 bits");

  std::optional<Operand> base = builder.findRegister(term.name);
  if (!base) {
    Symbol *symbol = builder.findSymbol(term.name);
    if (!symbol)
      failUnknown(lexer, term);
    Space home = symbol->declaration.space;
    if (space != home && space != Space::Generic)
      lexer.fail(quote(term.name) + " is in another state space");
    base = builder.getAddress(*symbol, space == home ? 0 : getWindow(home), 8);
  }
  if (base->bytes < (getWindow(space) ? 4 : 8))
    lexer.fail(quote(term.name) + " is too narrow for this address");
  base->displacement = offset;
  return *base;
}

static Operand bindRegister(const Lexer &lexer, Operand operand,
                            const Term &term, const OperandRule &rule) {
  if (term.literal.bits || !term.axis.empty())
    lexer.fail("expected the register " + quote(term.name) + " alone");
  int bytes = getBytes(rule.type);
  if (operand.bytes != bytes && !(rule.mayBeWider && operand.bytes > bytes) &&
      !(rule.kind == OperandRule::PredicateOrValue && !operand.bytes))
    lexer.fail(quote(term.name) + " is " + describe(operand.bytes) +
               ", but this operand is " + describe(bytes));
  operand.isResult = rule.isResult;
  operand.isUpdated = rule.isUpdated;
  operand.isNegated = term.isNegated;
  return operand;
}

Operand bindTerm(const Lexer &lexer, KernelBuilder &builder, const Term &term,
                 const OperandRule &rule) {
  if (term.isNegated && (rule.isResult || rule.type != Type::Pred))
    lexer.fail("only a predicate that is read can be negated");
  if (rule.kind == OperandRule::Address)
    return bindAddress(lexer, builder, term, rule.space);
  if (rule.kind == OperandRule::Constant && !term.name.empty())
    lexer.fail("expected a constant, but found " + quote(term.name));

  int bytes = getBytes(rule.type);
  if (rule.isResult && term.name == "_")
    return bindRegister(lexer, builder.addRegister(bytes), term, rule);
  if (std::optional<Operand> operand = builder.findRegister(term.name))
    return bindRegister(lexer, *operand, term, rule);
  if (rule.isResult)
    lexer.fail("a result needs a register that has been declared");
  if (term.name.empty())
    return builder.getConstant(convertLiteral(lexer, term.literal, rule.type),
                               bytes);

  std::optional<Preset> special = findSpecialRegister(term);
  if (special && bytes && !term.literal.bits)
    return builder.getPreset(*special, bytes);
  Symbol *symbol = builder.findSymbol(term.name);
  if (!symbol || !term.axis.empty())
    failUnknown(lexer, term);
  if (bytes < (getWindow(symbol->declaration.space) ? 4 : 8))
    lexer.fail("this operand is too narrow for an address");
  return builder.getAddress(*symbol, term.literal.bits, bytes);
}

} // namespace halfulp::simulator
