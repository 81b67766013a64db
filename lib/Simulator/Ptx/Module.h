// A PTX module, parsed and decoded.

#ifndef HALFULP_LIB_SIMULATOR_PTX_MODULE_H
#define HALFULP_LIB_SIMULATOR_PTX_MODULE_H

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace halfulp::simulator {

/// Sizes or indices along x, y and z.
using Dim3 = std::array<uint32_t, 3>;

/// A parameter, or a variable in shared or local memory.
struct Region {
  std::string name;
  uint32_t offset = 0, bytes = 0;
};

/// A `.global` or `.const` variable, which whoever loads the module allocates.
struct Variable {
  std::string name;
  uint64_t bytes = 0;
  /// Its first bytes. The rest are zero.
  std::vector<uint8_t> initial;
};

/// Where an instruction stands.
struct Position {
  /// Counted from 1.
  uint32_t line = 0;
  /// A main loop is the smallest loop around a tensor-core instruction that
  /// also reads global memory, or else the smallest one around it. In a kernel
  /// without such instructions, every loop is one.
  bool inMainLoop = false;
};

struct Code;

struct Kernel {
  std::string name;
  std::vector<Region> parameters;
  uint32_t parameterBytes = 0;
  /// With the padding that aligns the dynamic shared memory after it.
  uint32_t staticSharedBytes = 0;
  /// For each thread.
  uint32_t localBytes = 0;
  /// `.maxntid`, which bounds only the product, and `.reqntid`.
  std::optional<Dim3> maxThreads, requiredThreads;
  /// `.reqnctapercluster`.
  Dim3 cluster = {1, 1, 1};
  /// What each thread has at first, at most, under those bounds, `.maxnreg` and
  /// `.minnctapersm`.
  uint32_t registers = 0;
  /// One for each instruction.
  std::vector<Position> positions;
  std::shared_ptr<const Code> code;
};

struct Module {
  /// 84 for `.version 8.4`.
  int version = 0;
  /// 90 for `.target sm_90` and `sm_90a`.
  int architecture = 0;
  /// Whether the target ends in `a`, and so runs on that architecture alone.
  bool architectureSpecific = false;
  std::vector<Kernel> kernels;
  std::vector<Variable> variables;
  std::string text;

  const Kernel *findKernel(std::string_view name) const;
  /// The text of a line, counted from 1, with its white space tidied.
  std::string getLine(uint32_t line) const;
};

struct ParseError {
  uint32_t line = 0;
  /// Complete, with the line's number and text.
  std::string message;
};

std::variant<Module, ParseError> parseModule(std::string text);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_PTX_MODULE_H
