#include "Report.h"

#include "Geometry.h"

#include <charconv>

namespace halfulp::simulator {

std::string toHex(uint64_t value) {
  char digits[16];
  return "0x" +
         std::string(digits,
                     std::to_chars(digits, std::end(digits), value, 16).ptr);
}

static std::string describe(Dim3 index) {
  return "(" + std::to_string(index[0]) + ", " + std::to_string(index[1]) +
         ", " + std::to_string(index[2]) + ")";
}

std::string describeThread(const Launch &launch, int thread) {
  return "thread " + describe(getCoordinates(thread, launch.block));
}

std::string describeBlock(const Launch &launch, uint64_t block) {
  return "block " + describe(getCoordinates(block, launch.grid));
}

static std::string getName(FaultKind kind) {
  switch (kind) {
  case FaultKind::IllegalAddress:
    return "illegal address";
  case FaultKind::MisalignedAddress:
    return "misaligned address";
  case FaultKind::IllegalInstruction:
    return "illegal instruction";
  case FaultKind::Race:
    return "race";
  case FaultKind::Deadlock:
    return "deadlock";
  default:
    return "trap";
  }
}

Fault makeFault(const Launch &launch, FaultKind kind,
                const Instruction &instruction, uint64_t block, int thread,
                const std::string &text, const Instruction *other) {
  const Kernel &kernel = launch.kernel;
  auto getLine = [&](const Instruction &at) {
    return kernel.positions[&at - kernel.code->instructions.data()].line;
  };
  auto quoteLine = [&](const Instruction &at) {
    return "PTX line " + std::to_string(getLine(at)) + ": " +
           launch.module.getLine(getLine(at));
  };
  std::string message = getName(kind) + " in kernel '" + kernel.name + "', " +
                        describeBlock(launch, block) + ", " +
                        describeThread(launch, thread) + ": " + text + "\n  " +
                        quoteLine(instruction);
  if (other)
    message += "\n  the other is at " + quoteLine(*other);
  return {kind, getLine(instruction), message};
}

} // namespace halfulp::simulator
