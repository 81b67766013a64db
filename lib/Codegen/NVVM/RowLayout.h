// Which threads of a block hold which parts of its rows.

#ifndef HALFULP_LIB_CODEGEN_NVVM_ROWLAYOUT_H
#define HALFULP_LIB_CODEGEN_NVVM_ROWLAYOUT_H

#include "Deal.h"
#include "Traffic.h"
#include "halfulp/Support/Order.h"

namespace halfulp::nvvm {

/// How a block holds some rows, or up to 8192 columns of each. Its sizes are
/// the host's.
struct RowLayout {
  static constexpr int64_t kMaxThreads = 512;

  /// For whole rows of `columns`.
  static RowLayout forRows(Integer columns, const Traffic &traffic);
  /// For a block that steps through `rows` alone, so it takes as many as it
  /// can.
  static RowLayout forLane(int64_t columns, int64_t rows,
                           const Traffic &traffic);
  /// For 8192 columns of one row.
  static RowLayout forBlock(const Traffic &traffic);
  /// For any rows of up to 128 columns.
  static RowLayout forShortRows();

  /// Whether each thread has all terms of its lanes, and a row is in one warp.
  bool keepsLanes() const;
  /// The terms that a line in shared memory has room for.
  Integer getLineLength() const {
    return roundUp(deal.getSpan() * parts, kReductionLanes);
  }
  Integer getThreads() const { return deal.threads * rows; }
  int64_t getMaxThreads() const {
    return getThreads().getConstant().value_or(kMaxThreads);
  }

  Deal deal;
  Integer rows;
  /// The deal is repeated up to this often. More than once, no element stays in
  /// registers.
  int64_t parts = 1;
};

} // namespace halfulp::nvvm

#endif // HALFULP_LIB_CODEGEN_NVVM_ROWLAYOUT_H
