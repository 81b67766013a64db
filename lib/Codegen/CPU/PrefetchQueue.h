// The cache lines that a product will need next, fetched while it multiplies.

#ifndef HALFULP_LIB_CODEGEN_CPU_PREFETCHQUEUE_H
#define HALFULP_LIB_CODEGEN_CPU_PREFETCHQUEUE_H

#include "Block.h"

namespace halfulp::cpu {

/// A block's rows are too short for the processor to see them coming, and a
/// burst of prefetches waits for memory as loads do. So their addresses are
/// listed, and the inner loop asks for one every few terms.
class PrefetchQueue {
public:
  static constexpr int64_t kTermsPerLine = 4;

  /// Reserves memory for a queue from which `terms` are taken at once.
  static Integer reserve(KernelBuilder &builder, Scratch &scratch,
                         int64_t terms);

  /// An empty queue. It lists no more than the inner loops will ask for in
  /// `totalTerms`.
  PrefetchQueue(KernelScope &scope, int64_t width, mlir::Value memory,
                Integer totalTerms);

  /// Adds what packing `block` reads, but only one of `parts` equal parts.
  void addFactor(Block block, Integer part = 0, Integer parts = 1);
  /// Adds what the outputs that follow `block` read and write.
  void addResult(const Block &block);
  /// Ends the list, which is to be taken `terms` at a time.
  void close(Integer terms);

  /// The addresses for the next `terms` terms.
  mlir::Value take(Integer terms) const;

private:
  using Touch = llvm::function_ref<void(Elements &, const Position &)>;
  void add(const Block &block, Range rows, Touch touch);
  Integer push(Integer end, const Elements::Access &access) const;

  KernelScope &scope;
  KernelBuilder &builder;
  int64_t width;
  /// The list, and on the stack how much of it has been taken.
  mlir::Value memory, taken;
  Integer limit, count;
};

} // namespace halfulp::cpu

#endif // HALFULP_LIB_CODEGEN_CPU_PREFETCHQUEUE_H
