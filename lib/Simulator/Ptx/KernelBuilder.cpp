#include "KernelBuilder.h"

#include "Flow.h"
#include "Registers.h"

#include <bit>
#include <charconv>
#include <ranges>
#include <utility>

namespace halfulp::simulator {

/// Half of what a region's offset can hold, which is more than any GPU has.
static constexpr uint32_t kMaxMemory = 1 << (kRegionShift - 1);

static uint32_t alignUp(uint32_t value, uint32_t alignment) {
  return (value + alignment - 1) & -alignment;
}

KernelBuilder::KernelBuilder(const Lexer &lexer, const Symbols &globals,
                             Kernel &kernel)
    : lexer(lexer), kernel(kernel), globals(globals) {
  getConstant(0, 8);
  openScope();
}

bool KernelBuilder::closeScope() {
  Scope scope = std::move(scopes.back());
  scopes.pop_back();
  for (Branch branch : scope.branches) {
    if (auto label = scope.labels.find(branch.label);
        label != scope.labels.end())
      code.instructions[branch.instruction].target = label->second;
    else if (!scopes.empty())
      scopes.back().branches.push_back(branch);
    else
      throw ParseError{kernel.positions[branch.instruction].line,
                       "unknown label " + quote(branch.label)};
  }
  return !scopes.empty();
}

void KernelBuilder::checkIsNew(bool isNew, std::string_view name) const {
  if (!isNew)
    lexer.fail(quote(name) + " is declared twice");
}

void KernelBuilder::allocate(Symbol &symbol) {
  const Declaration &declaration = symbol.declaration;
  auto [regions, used] =
      declaration.space == Space::Shared
          ? std::tie(code.shared, kernel.staticSharedBytes)
      : declaration.space == Space::Local
          ? std::tie(code.local, kernel.localBytes)
          : std::tie(kernel.parameters, kernel.parameterBytes);
  uint32_t offset = alignUp(used, declaration.alignment);
  if (offset + declaration.bytes > kMaxMemory || regions.size() == kMaxRegions)
    lexer.fail(quote(declaration.name) + " does not fit in its memory");
  used = offset + declaration.bytes;
  symbol.place = (regions.size() + kFirstRegion) << kRegionShift | offset;
  regions.push_back({std::string(declaration.name), offset, used - offset});
}

void KernelBuilder::declare(const Declaration &declaration) {
  auto [entry, isNew] =
      scopes.back().symbols.emplace(declaration.name, Symbol{declaration});
  checkIsNew(isNew, declaration.name);
  if (declaration.space == Space::Param)
    allocate(entry->second);
}

void KernelBuilder::declareRegisters(std::string_view name, Type type,
                                     std::optional<uint32_t> count) {
  Scope &scope = scopes.back();
  int bytes = getBytes(type);
  checkIsNew(count ? scope.ranges.emplace(name, Range{*count, bytes}).second
                   : scope.registers.emplace(name, addRegister(bytes)).second,
             name);
}

void KernelBuilder::declareLabel(std::string_view name) {
  checkIsNew(
      scopes.back().labels.emplace(name, code.instructions.size()).second,
      name);
}

std::optional<Operand> KernelBuilder::findRegister(std::string_view name) {
  size_t digits = name.find_last_not_of("0123456789") + 1;
  uint32_t number = 0;
  bool isNumbered =
      std::from_chars(name.begin() + digits, name.end(), number).ec ==
      std::errc();
  for (Scope &scope : std::views::reverse(scopes)) {
    if (auto found = scope.registers.find(name); found != scope.registers.end())
      return found->second;
    auto range = scope.ranges.find(name.substr(0, digits));
    if (isNumbered && range != scope.ranges.end() &&
        number < range->second.count)
      return scope.registers[name] = addRegister(range->second.bytes);
  }
  return std::nullopt;
}

Symbol *KernelBuilder::findSymbol(std::string_view name) {
  for (Scope &scope : std::views::reverse(scopes))
    if (auto found = scope.symbols.find(name); found != scope.symbols.end())
      return &found->second;
  auto found = globals.find(name);
  return found == globals.end() ? nullptr : &found->second;
}

Operand KernelBuilder::getAddress(Symbol &symbol, uint64_t addend, int bytes) {
  const Declaration &declaration = symbol.declaration;
  if (!getWindow(declaration.space))
    return getPreset({Preset::VariableAddress, symbol.place, addend}, bytes);
  if (declaration.isUnsized) {
    dynamicAlignment = std::max(dynamicAlignment, declaration.alignment);
    return getPreset({Preset::DynamicSharedAddress, 0, addend}, bytes);
  }
  if (!symbol.place)
    allocate(symbol);
  return getConstant(symbol.place + addend, bytes);
}

Operand KernelBuilder::getConstant(uint64_t bits, int bytes) {
  bool isWide = bytes == 8;
  auto [entry, isNew] =
      constants.emplace(std::pair(bits, isWide), code.constants.size());
  if (isNew) {
    Row rows[2];
    for (int word = 0; word < 2 * kLanes; ++word)
      rows[word / kLanes].words[word % kLanes] =
          isWide && word % 2 ? bits >> 32 : bits;
    code.constants.insert(code.constants.end(), rows, rows + 1 + isWide);
  }
  return {.row = entry->second,
          .bytes = static_cast<uint8_t>(bytes),
          .isPresent = true};
}

Operand KernelBuilder::getPreset(Preset preset, int bytes) {
  for (const Preset &known : code.presets)
    if (known.kind == preset.kind && known.index == preset.index &&
        known.addend == preset.addend && known.result.bytes == bytes)
      return known.result;
  preset.result = addRegister(bytes);
  code.presets.push_back(preset);
  return preset.result;
}

Operand KernelBuilder::addRegister(int bytes) {
  return {.row = registers++,
          .bytes = static_cast<uint8_t>(bytes),
          .isConstant = false,
          .isPresent = true};
}

Operand KernelBuilder::getCarry() {
  if (!carry)
    carry = addRegister(0);
  return *carry;
}

void KernelBuilder::branchTo(std::string_view name) {
  scopes.back().branches.push_back(
      {name, static_cast<uint32_t>(code.instructions.size())});
}

void KernelBuilder::add(Instruction instruction, uint32_t line) {
  if (code.instructions.size() >> kInstructionBits)
    lexer.fail("this kernel has too many instructions");
  instruction.usedBytes = std::bit_width(std::exchange(usedBytes, 0));
  code.instructions.push_back(std::move(instruction));
  kernel.positions.push_back({line});
}

void KernelBuilder::finish() {
  // A thread that reaches the closing brace ends.
  Instruction exit;
  exit.opcode = Opcode::Exit;
  add(exit, lexer.getLine());

  kernel.staticSharedBytes =
      alignUp(kernel.staticSharedBytes, dynamicAlignment);
  Flow flow(code.instructions);
  flow.rank(code.instructions);
  flow.markMainLoops(code.instructions, kernel.positions);
  assignRows(code, flow, registers);
  kernel.code = std::make_shared<Code>(std::move(code));
}

} // namespace halfulp::simulator
