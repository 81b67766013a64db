// The arithmetic of the tensor cores, as it was recorded on real GPUs.

#ifndef HALFULP_LIB_SIMULATOR_MATRIXUNIT_H
#define HALFULP_LIB_SIMULATOR_MATRIXUNIT_H

namespace halfulp::simulator {

enum class FactorType { BF16, F16, E4M3, E5M2 };

/// The operands of one `mma.sync`, or a part of a `wgmma`'s. Factors are
/// widened to f32.
struct MatrixOperands {
  static constexpr int kRows = 16, kColumns = 8, kMaxTerms = 32;

  FactorType lhsType, rhsType;
  /// A multiple of 8, or of 16 for FP8.
  int terms;
  float lhs[kRows][kMaxTerms];
  float rhs[kMaxTerms][kColumns];
  float sums[kRows][kColumns];
};

/// Adds `lhs` times `rhs` to `sums`, as a GPU of compute capability
/// `architecture` does: 80, 89 or 90.
void multiplyAccumulate(int architecture, MatrixOperands &operands);

} // namespace halfulp::simulator

#endif // HALFULP_LIB_SIMULATOR_MATRIXUNIT_H
