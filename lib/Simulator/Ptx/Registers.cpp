#include "Registers.h"

namespace halfulp::simulator {

namespace {
struct Life {
  bool isUsed = false;
  /// Whether it is always written, in one block, before that block reads it.
  bool isTemporary = false;
  uint32_t first = 0, last = 0;
  std::optional<uint32_t> row;
};
} // namespace

/// Visits what `instruction` reads, and then what it writes.
template <typename Visit>
static void forEachRegister(Instruction &instruction, Visit visit) {
  if (!instruction.guard.isConstant)
    visit(instruction.guard);
  for (bool isResult : {false, true})
    for (Operand &operand : instruction.operands)
      if (!operand.isConstant && operand.isResult == isResult)
        visit(operand);
}

static std::vector<Life> findLives(Code &code, const Flow &flow,
                                   uint32_t registers) {
  std::vector<Life> lives(registers);
  for (uint32_t i = 0; i < code.instructions.size(); ++i) {
    Instruction &instruction = code.instructions[i];
    forEachRegister(instruction, [&](const Operand &operand) {
      Life &life = lives[operand.row];
      if (!life.isUsed)
        life = {true,
                operand.isResult && !operand.isUpdated &&
                    !instruction.guard.isPresent,
                i,
                i,
                {}};
      life.isTemporary &= flow.getBlock(i) == flow.getBlock(life.first);
      life.last = i;
    });
  }
  return lives;
}

void assignRows(Code &code, const Flow &flow, uint32_t registers) {
  std::vector<Life> lives = findLives(code, flow, registers);
  auto addRows = [&](const Operand &operand) {
    uint32_t row = code.rows;
    code.rows += operand.bytes == 8 ? 2 : 1;
    return row;
  };
  auto placeIfLasting = [&](const Operand &operand) {
    Life &life = lives[operand.row];
    if (!life.isTemporary && !life.row)
      life.row = addRows(operand);
  };
  for (Preset &preset : code.presets) {
    placeIfLasting(preset.result);
    preset.result.row = *lives[preset.result.row].row;
  }
  for (Instruction &instruction : code.instructions)
    forEachRegister(instruction, placeIfLasting);
  code.lastingRows = code.rows;

  // Diverged lanes may be in different blocks, so only registers that lay
  // their lanes out alike can share a row.
  std::vector<uint32_t> freeRows[3];
  auto getPool = [&](const Operand &operand) -> std::vector<uint32_t> & {
    return freeRows[(operand.bytes > 0) + (operand.bytes == 8)];
  };
  std::vector<Operand> ended;
  for (uint32_t i = 0; i < code.instructions.size(); ++i) {
    forEachRegister(code.instructions[i], [&](Operand &operand) {
      Life &life = lives[operand.row];
      if (std::vector<uint32_t> &pool = getPool(operand); !life.row) {
        if (pool.empty())
          pool.push_back(addRows(operand));
        life.row = pool.back();
        pool.pop_back();
      }
      operand.row = *life.row;
      if (life.isTemporary && life.last == i) {
        life.isTemporary = false;
        ended.push_back(operand);
      }
    });
    for (const Operand &operand : ended)
      getPool(operand).push_back(operand.row);
    ended.clear();
  }
}

} // namespace halfulp::simulator
