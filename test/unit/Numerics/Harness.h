// Runs expanded arithmetic on many inputs.

#ifndef HALFULP_TEST_UNIT_NUMERICS_HARNESS_H
#define HALFULP_TEST_UNIT_NUMERICS_HARNESS_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <memory>
#include <vector>

namespace llvm::orc {
class LLJIT;
} // namespace llvm::orc

namespace mlir {
class OpBuilder;
class Value;
} // namespace mlir

namespace halfulp::numerics::test {

/// One elementwise op, expanded and compiled for the host.
class Kernel {
public:
  /// `op` is the text of an op on `%a`, and maybe `%b`, in which `!in` and
  /// `!out` are its types. They are vectors of `lanes`, or scalars for 0.
  Kernel(llvm::StringRef op, llvm::StringRef input, llvm::StringRef output,
         int lanes = 8)
      : Kernel(op, nullptr, input, output, lanes) {}
  /// The same for the ops that `build` makes of the two operands.
  using Build = llvm::function_ref<mlir::Value(mlir::OpBuilder &, mlir::Value,
                                               mlir::Value)>;
  Kernel(Build build, llvm::StringRef input, llvm::StringRef output,
         int lanes = 8, bool nativeF16 = false);
  ~Kernel();

  template <typename Output, typename Input>
  std::vector<Output> run(std::vector<Input> a,
                          std::vector<Input> b = {}) const {
    size_t count = a.size();
    size_t padded = count + step;
    a.resize(padded);
    b.resize(padded);
    std::vector<Output> results(padded);
    for (size_t i = 0; i < count; i += step)
      function(&a[i], &b[i], &results[i]);
    results.resize(count);
    return results;
  }

private:
  Kernel(llvm::StringRef op, Build build, llvm::StringRef input,
         llvm::StringRef output, int lanes, bool nativeF16 = false);

  size_t step;
  std::unique_ptr<llvm::orc::LLJIT> engine;
  void (*function)(const void *, const void *, void *);
};

/// Zeros, infinities, NaN, the limits of each type, and the numbers at which
/// the expansions change their method, each with its neighbours.
std::vector<float> getEdgeCases();

/// The edge cases, and about a million numbers spread over all bit patterns.
std::vector<float> getSample();

/// Visits the sample, or with HALFULP_EXHAUSTIVE set every f32, in batches.
void sweep(llvm::function_ref<void(const std::vector<float> &)> visit);

/// Whether the bits are equal, or both numbers are NaN (N1).
bool isSame(float a, float b);

} // namespace halfulp::numerics::test

#endif // HALFULP_TEST_UNIT_NUMERICS_HARNESS_H
