// The instructions that the simulator knows, written much as the PTX manual
// writes them.

#ifndef HALFULP_LIB_SIMULATOR_PTX_FORMS_H
#define HALFULP_LIB_SIMULATOR_PTX_FORMS_H

#include "Code.h"

#include <span>

namespace halfulp::simulator {

struct Form {
  Opcode opcode;

  /// Choices of words, such as `add rn|rz? ftz? f32`, of which those that end
  /// in `?` may be left out. The first word and the types keep their order.
  /// In `m64n*k16`, the star stands for the columns of a `wgmma`.
  std::string_view name;

  /// Each operand is a type. `t` and `u` are the name's first and second types,
  /// `w` is twice as wide as `t`, and `any` is a predicate or a `u32`. Or it is
  /// `label`, `#` for an integer constant, `[]` for an address, or `[shared]`
  /// or `[generic]` for one that is in that space whatever the name says.
  ///
  /// Before it, `=` marks a result, `+` one that is read too, `|` an optional
  /// result after a bar, and `~` a register that may be wider than the type.
  /// After it, `*4` marks a vector,
  /// `*n` one as long as the name says, and `?` an optional operand.
  std::string_view operands;

  /// The lowest `.target` and `.version` that have it.
  int architecture = 0, version = 0;
};

std::span<const Form> getForms();

struct OperandRule {
  enum Kind { Value, PredicateOrValue, Label, Constant, Address };
  Kind kind = Value;
  Type type = Type::None;
  Space space = Space::Generic;
  int count = 1;
  bool isResult = false, isUpdated = false, followsBar = false;
  bool mayBeWider = false, isOptional = false;
};

/// A form that a name fits.
struct Candidate {
  const Form *form;
  /// With all that the name says, and no operands.
  Instruction instruction;
  std::vector<OperandRule> rules;
};

/// The forms of a name such as `add.rn.f32`.
std::vector<Candidate> findCandidates(std::string_view name);

std::vector<std::string_view> split(std::string_view text, char separator);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_FORMS_H
