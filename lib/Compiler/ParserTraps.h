// Mistakes in upstream ops and attributes that crash MLIR 22's parser, before
// any verifier could report them.

#ifndef HALFULP_LIB_COMPILER_PARSERTRAPS_H
#define HALFULP_LIB_COMPILER_PARSERTRAPS_H

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace halfulp {

struct ParserTrap {
  size_t offset;
  std::string message;
};

/// The first in `text`. Every other mistake is left to the parser.
std::optional<ParserTrap> findParserTrap(llvm::StringRef text);

} // namespace halfulp

#endif // HALFULP_LIB_COMPILER_PARSERTRAPS_H
