// A compiled function that Python calls on any tensor type that offers DLPack's
// C exchange API.

#ifndef HALFULP_PYTHON_FUNCTION_H
#define HALFULP_PYTHON_FUNCTION_H

#include "halfulp-c/Runtime.h"

#include <ATen/dlpack.h>
#include <nanobind/nanobind.h>

#include <memory>
#include <stdexcept>

namespace halfulp::python {

/// A program that the compiler refused.
struct CompileError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Destroys `error` and throws it as the exception of its kind, unless it is
/// null.
void check(HalfulpError *error);

class Function {
public:
  Function(std::shared_ptr<HalfulpProgram> program, size_t index,
           nanobind::handle tensorType);

  const HalfulpFunctionInfo &getInfo() const {
    return *halfulpProgramGetFunction(program.get(), index);
  }

  /// Runs without the GIL. A scalar argument is an int, a float or a tensor of
  /// rank 0; every result is a new tensor.
  nanobind::list call(const nanobind::list &arguments, int32_t threads) const;

private:
  std::shared_ptr<HalfulpProgram> program;
  size_t index;
  nanobind::object tensorType;
  const DLPackExchangeAPI *exchange;
};

} // namespace halfulp::python

#endif // HALFULP_PYTHON_FUNCTION_H
