#include "WholeBlocks.h"

#include "halfulp/Codegen/Common/Factors.h"
#include "llvm/ADT/MapVector.h"

using namespace mlir;

namespace halfulp::nvvm::contract {

namespace {
/// A dynamic size that is `dynamic` times a constant, which `power` is the
/// largest power of two to divide.
struct Join {
  Value whole, dynamic;
  int64_t power;
};
} // namespace

static void findJoins(ArrayRef<Extent> joined, ArrayRef<Extent> parts,
                      ArrayRef<ReassociationIndices> groups,
                      SmallVectorImpl<Join> &joins) {
  for (auto [whole, group] : llvm::zip_equal(joined, groups)) {
    Integer constant = 1;
    Values dynamic;
    for (Extent part : parts.slice(group.front(), group.size()))
      if (part.isConstant())
        constant = constant * part.getConstant();
      else
        dynamic.push_back(part.getValue());
    if (!whole.isConstant() && dynamic.size() == 1)
      joins.push_back({whole.getValue(), dynamic[0], constant.getAlignment()});
  }
}

Site assumeWholeBlocks(Site site, Contraction op) {
  if (!codegen::isFp8(getElementTypeOrSelf(op.getLhs())) &&
      !codegen::isDecoded(op.getLhs()) && !codegen::isDecoded(op.getRhs()))
    return site;
  const Kernel &kernel = site.host.scope.getKernel();
  SmallVector<Join> joins;
  for (Operation &view : kernel.getFunction().front())
    if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(view))
      findJoins(kernel.shapeOf(collapse), kernel.shapeOf(collapse.getSrc()),
                collapse.getReassociationIndices(), joins);

  // Terms are whole blocks, and so bytes of two terms are whole half blocks.
  llvm::MapVector<Value, int64_t> multiples;
  auto raise = [&](Value size, int64_t multiple) {
    multiples[size] = std::max({multiples.lookup(size), multiple, int64_t{1}});
  };
  for (const Join &join : joins)
    raise(join.whole, join.power);
  for (const Join &join : joins)
    raise(join.dynamic, multiples[join.whole] / join.power);
  llvm::append_range(site.multiples, multiples);
  return site;
}

} // namespace halfulp::nvvm::contract
