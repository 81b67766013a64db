#include "Groups.h"

#include "halfulp/Support/GroupSizes.h"

using namespace mlir;

namespace halfulp::reference {

FailureOr<std::vector<Span>> cutIntoGroups(Operation *op, const Tensor &sizes,
                                           int64_t total, int64_t multiple) {
  auto reject = [&] {
    return op->emitOpError("cannot run: ") << kBadGroupSizes << " (N13); ";
  };
  std::vector<Span> groups;
  int64_t end = 0;
  for (auto [group, size] : llvm::enumerate(decode<int64_t>(sizes))) {
    if (size < 0)
      return reject() << "group " << group << " has " << size;
    // As unsigned numbers, neither the rounding nor the comparison overflows.
    uint64_t padded = llvm::alignTo(static_cast<uint64_t>(size), multiple);
    if (padded > static_cast<uint64_t>(total - end))
      return reject() << "group " << group << " ends past " << total;
    groups.push_back({end, static_cast<int64_t>(padded)});
    end += groups.back().count;
  }
  if (multiple == 1 && end != total)
    return reject() << "they take " << end << " of " << total;
  return groups;
}

} // namespace halfulp::reference
