// Interprets small programs on numbers that are written out.

#ifndef HALFULP_TEST_UNIT_REFERENCE_HARNESS_H
#define HALFULP_TEST_UNIT_REFERENCE_HARNESS_H

#include "gmock/gmock.h"

#include <limits>
#include <string>
#include <vector>

namespace halfulp::reference::test {

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

/// A value of a static type such as `2x3xf32`, `xf32` for a tensor of rank 0,
/// or `f32` for a scalar.
struct Literal {
  std::string type;
  /// Rounded to the type. One number alone fills the tensor.
  std::vector<double> numbers = {0};
};
using Literals = std::vector<Literal>;

/// Checks the bits that the first function of `module` returns.
void expectProgram(const std::string &module, const Literals &arguments,
                   const Literals &results);
/// The message with which the first function fails. Its file is `test.mlir`.
std::string getProgramError(const std::string &module,
                            const Literals &arguments);

/// These two run one op on `%0`, `%1` and so on. Unless `op` ends in types, it
/// gets a functional type.
void expectOp(const std::string &op, const Literals &operands,
              const Literals &results);
std::string getOpError(const std::string &op, const Literals &operands,
                       const Literals &results);

/// `count` zeros, but for the given (position, number) pairs.
std::vector<double>
sparse(size_t count, const std::vector<std::pair<size_t, double>> &entries);

} // namespace halfulp::reference::test

#endif // HALFULP_TEST_UNIT_REFERENCE_HARNESS_H
