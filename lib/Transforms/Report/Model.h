// The precision report as data. It points into the legal module's context.

#ifndef HALFULP_LIB_TRANSFORMS_REPORT_MODEL_H
#define HALFULP_LIB_TRANSFORMS_REPORT_MODEL_H

#include "Report/Origin.h"
#include "halfulp/Support/Target.h"
#include "mlir/IR/BuiltinOps.h"

namespace halfulp::train::report {

/// Where the user wrote something. Any part may be unknown, and is then empty.
struct Place {
  llvm::StringRef file = {};
  unsigned line = 0;
  llvm::StringRef module = {};
};

struct Site {
  /// The index of the op, or of the op around it, in its function's body.
  int64_t position = 0;
  Place place = {};
  bool isRecomputed = false;
};

struct Output {
  unsigned number = 0;
  /// As the op computes it.
  mlir::Type type = {};
  /// The element type in which the program sees it, and the position of the op
  /// that rounds it to that, if one does.
  mlir::Type seenAs = {};
  std::optional<int64_t> roundedAt = {};
};

struct ListedOp {
  Site site = {};
  llvm::StringRef name = {};
  /// The formats of the elements that it computes with, each once.
  llvm::SmallVector<std::string> operands = {};
  /// Null unless it sums.
  mlir::Type accumulator = {};
  /// Those that are used.
  llvm::SmallVector<Output, 1> results = {};
  bool onlyMoves = false;
  std::string detail = {};
  /// The type that stands in for a format that the target cannot multiply.
  mlir::Type emulatedIn = {};
};

struct Rounding {
  Site site = {};
  /// The number of the op's result that holds the rounded values, if one does.
  std::optional<unsigned> result = {};
  std::string from = {};
  std::string to = {};
  /// Whether `to` holds every number of `from`.
  bool isExact = false;
  Origin origin = {};
  std::string detail = {};
};

struct Saved {
  Place place = {};
  /// Its index among the backward function's arguments.
  unsigned argument = 0;
  mlir::Type type = {};
  /// Its name, if it is a named argument of the forward function.
  llvm::StringRef name = {};
  /// Whether the forward call takes or gives it anyway.
  bool isFree = false;
  llvm::StringRef reason = {};
};

struct Function {
  llvm::StringRef name = {};
  /// The function that saves for this one, if there is one.
  llvm::StringRef forward = {};
  std::vector<ListedOp> ops = {};
  std::vector<Rounding> roundings = {};
  std::vector<Saved> saved = {};
};

struct Report {
  Chip chip = Chip::Cpu;
  std::vector<Function> functions = {};
};

Report gather(mlir::ModuleOp legal);

/// Why `rounding` is there, in words.
std::string explain(const Rounding &rounding);

} // namespace halfulp::train::report

#endif // HALFULP_LIB_TRANSFORMS_REPORT_MODEL_H
