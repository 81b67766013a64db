// The targets.

#ifndef HALFULP_SUPPORT_TARGET_H
#define HALFULP_SUPPORT_TARGET_H

#include "llvm/ADT/StringRef.h"

#include <optional>

namespace halfulp {

enum class Chip { Cpu, Sm80, Sm89, Sm90a };

/// The names that `parseChip` accepts, for messages.
inline constexpr llvm::StringLiteral kChipNames = "cpu, sm_80, sm_89, sm_90a";

std::optional<Chip> parseChip(llvm::StringRef name);
llvm::StringRef getChipName(Chip chip);

/// Which of a layer's three products a contraction is.
enum class ContractionRole { Forward, InputGradient, WeightGradient };

} // namespace halfulp

#endif // HALFULP_SUPPORT_TARGET_H
