// Lane sums whose terms are rows, so that neighbouring threads take
// neighbouring results.

#ifndef HALFULP_LIB_CODEGEN_NVVM_FOLD_H
#define HALFULP_LIB_CODEGEN_NVVM_FOLD_H

#include "Tree.h"

namespace halfulp::nvvm {

/// A launch that gives each of `reductions` one lane sum for each result. A
/// block takes some vectors of results, and each thread up to four of the lanes
/// of one. Sizes are the host's.
struct Fold {
  /// The reductions' terms number `term`, for the results from `first` on.
  using GetTerms =
      llvm::function_ref<Values(Device &, Integer term, Integer first)>;
  /// Takes the reductions' sums for the results from `first` on.
  using Finish =
      llvm::function_ref<void(Device &, Integer first, mlir::ValueRange sums)>;

  Launched emit(const Site &site, llvm::StringRef kind, Integer terms,
                GetTerms getTerms, Finish finish) const;
  /// The same for terms in scratch, in a buffer of rows for each reduction.
  Launched emitFromRows(const Site &site, Integer terms,
                        mlir::ValueRange buffers, Finish finish) const;
  /// Whole reductions of `terms`, whose lanes another launch sums. `emitLanes`
  /// stores lane `l` of block `b` in row `128 b + l` of the buffers that it
  /// gets.
  Launched
  emitFromLanes(const Site &site, Integer terms,
                llvm::function_ref<Launched(mlir::ValueRange)> emitLanes,
                Finish finish) const;

  /// `results` on a device.
  Integer getResults(Device &device) const;

  Reductions reductions;
  /// A multiple of `width`.
  Integer results;
  int64_t width;

private:
  /// With a separate sum for each `group` of terms, unless that is null. The
  /// results of one group follow those of the one before.
  Launched emitGroups(const Site &site, llvm::StringRef kind, Integer terms,
                      std::optional<int64_t> group, GetTerms getTerms,
                      Finish finish) const;
};

/// How many lanes of a reduction of `terms` get one, over all its blocks.
Integer countLanes(Integer terms);

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_FOLD_H
