#include "halfulp/Support/Target.h"

#include "llvm/Support/ErrorHandling.h"

namespace halfulp {

std::optional<Chip> parseChip(llvm::StringRef name) {
  for (Chip chip : {Chip::Cpu, Chip::Sm80, Chip::Sm89, Chip::Sm90a})
    if (name == getChipName(chip))
      return chip;
  return std::nullopt;
}

llvm::StringRef getChipName(Chip chip) {
  switch (chip) {
  case Chip::Cpu:
    return "cpu";
  case Chip::Sm80:
    return "sm_80";
  case Chip::Sm89:
    return "sm_89";
  case Chip::Sm90a:
    return "sm_90a";
  }
  llvm_unreachable("unknown chip");
}

} // namespace halfulp
