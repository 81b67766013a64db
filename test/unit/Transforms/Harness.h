// Legalizes small programs, and runs them on the reference interpreter.

#ifndef HALFULP_TEST_UNIT_TRANSFORMS_HARNESS_H
#define HALFULP_TEST_UNIT_TRANSFORMS_HARNESS_H

#include "halfulp/Reference/Interpreter.h"
#include "mlir/IR/BuiltinOps.h"

#include <cstring>
#include <string>

namespace halfulp::train::test {

using reference::Tensor;
using Tensors = std::vector<Tensor>;

mlir::MLIRContext *getContext();

/// A module in legal form. Whatever goes wrong with it fails the test.
class Program {
public:
  explicit Program(const std::string &source);
  explicit operator bool() const { return static_cast<bool>(module); }

  std::string print() const;
  Tensors run(llvm::StringRef function, const Tensors &arguments) const;
  /// Runs `@forward`, and then `@backward` on what it saved and on `seeds`.
  Tensors runBackward(const Tensors &arguments, const Tensors &seeds) const;

private:
  mlir::OwningOpRef<mlir::ModuleOp> module;
};

template <typename Number>
Tensor makeTensor(mlir::Type elementType, llvm::ArrayRef<int64_t> sizes,
                  const std::vector<Number> &numbers) {
  Tensor tensor{elementType, llvm::SmallVector<int64_t>(sizes), {}};
  tensor.bytes.resize(numbers.size() * sizeof(Number));
  std::memcpy(tensor.bytes.data(), numbers.data(), tensor.bytes.size());
  return tensor;
}

template <typename Number>
llvm::MutableArrayRef<Number> getNumbers(Tensor &tensor) {
  return {reinterpret_cast<Number *>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(Number)};
}

} // namespace halfulp::train::test

#endif // HALFULP_TEST_UNIT_TRANSFORMS_HARNESS_H
