// Operands as they are written, and what they name.

#ifndef HALFULP_LIB_SIMULATOR_PTX_ARGUMENTS_H
#define HALFULP_LIB_SIMULATOR_PTX_ARGUMENTS_H

#include "Forms.h"
#include "KernelBuilder.h"

namespace halfulp::simulator {

/// `!%p`, `%tid.x`, `-1` or `table+8`.
struct Term {
  /// Empty for a number.
  std::string_view name, axis;
  /// The number, or what is added to the name.
  Literal literal;
  bool isNegated = false;
};

/// A term, or a vector of them in braces, or an address in brackets.
struct Argument {
  std::vector<Term> terms;
  bool isAddress = false, followsBar = false;
};

Term parseTerm(Lexer &lexer);

/// Parses up to and including the `;`. The coordinates in `[map, {x, y}]` are
/// an argument of their own.
std::vector<Argument> parseArguments(Lexer &lexer);

Operand bindTerm(const Lexer &lexer, KernelBuilder &builder, const Term &term,
                 const OperandRule &rule);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_ARGUMENTS_H
