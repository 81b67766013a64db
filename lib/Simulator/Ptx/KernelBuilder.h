// The names, registers and memory of a kernel that is being parsed.

#ifndef HALFULP_LIB_SIMULATOR_PTX_KERNELBUILDER_H
#define HALFULP_LIB_SIMULATOR_PTX_KERNELBUILDER_H

#include "Code.h"
#include "Declaration.h"

#include <map>
#include <unordered_map>

namespace halfulp::simulator {

struct Symbol {
  Declaration declaration;
  /// A global's place among the module's variables; else its address, which is
  /// zero until it has one.
  uint32_t place = 0;
};

using Symbols = std::unordered_map<std::string_view, Symbol>;

class KernelBuilder {
public:
  /// Errors are reported through `lexer`.
  KernelBuilder(const Lexer &lexer, const Symbols &globals, Kernel &kernel);

  void openScope() { scopes.emplace_back(); }
  /// Returns whether another is still open.
  bool closeScope();

  void declare(const Declaration &declaration);
  /// With a `count`, the names are `name` followed by each lower number.
  void declareRegisters(std::string_view name, Type type,
                        std::optional<uint32_t> count);
  void declareLabel(std::string_view name);

  std::optional<Operand> findRegister(std::string_view name);
  Symbol *findSymbol(std::string_view name);
  Operand getAddress(Symbol &symbol, uint64_t addend, int bytes);
  Operand getConstant(uint64_t bits, int bytes);
  Operand getPreset(Preset preset, int bytes);
  /// A register without a name.
  Operand addRegister(int bytes);
  /// The predicate in which `add.cc` leaves its carry.
  Operand getCarry();

  /// Sends the next instruction to the label `name`.
  void branchTo(std::string_view name);
  /// Says which bytes of its load the next instruction uses.
  void setUsedBytes(uint32_t mask) { usedBytes = mask; }
  void add(Instruction instruction, uint32_t line);
  void finish();

private:
  struct Range {
    uint32_t count;
    int bytes;
  };
  struct Branch {
    std::string_view label;
    uint32_t instruction;
  };
  struct Scope {
    std::unordered_map<std::string_view, Operand> registers;
    std::unordered_map<std::string_view, Range> ranges;
    std::unordered_map<std::string_view, uint32_t> labels;
    Symbols symbols;
    /// Those whose labels are still to be found.
    std::vector<Branch> branches;
  };

  void allocate(Symbol &symbol);
  void checkIsNew(bool isNew, std::string_view name) const;

  const Lexer &lexer;
  Kernel &kernel;
  Code code;
  /// A copy, as each kernel lays out the module's shared variables anew.
  Symbols globals;
  std::vector<Scope> scopes;
  std::map<std::pair<uint64_t, bool>, uint32_t> constants;
  std::optional<Operand> carry;
  uint32_t registers = 0, dynamicAlignment = 1, usedBytes = 0;
};

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_KERNELBUILDER_H
