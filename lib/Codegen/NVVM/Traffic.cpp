#include "Traffic.h"

using namespace mlir;

namespace halfulp::nvvm {

/// A layer norm's backward pass is within these, and a dropout is not.
static constexpr size_t kLightOps = 64, kLightTensors = 4;

static size_t countScalarOps(const Kernel &kernel) {
  size_t count = 0;
  for (auto op : kernel.getFunction().getOps<linalg::GenericOp>())
    count += llvm::range_size(op.getBody()->without_terminator());
  return count;
}

Traffic Traffic::survey(const Site &site, ArrayRef<Value> spaces, Visit visit) {
  Traffic traffic;
  Device probe(site, "probe", kWarpSize);
  KernelScope &scope = probe.scope;
  // A wider vector could span two runs of a row, and would seem scattered.
  int64_t lanes = traffic.fullWidth;
  for (const Kernel::Stage &stage : scope.getKernel().getStages())
    for (Value joined : Kernel::getJoinedRuns(stage))
      lanes = std::max<int64_t>(
          chooseWidth(scope.getColumns(joined.getDefiningOp()->getOperand(0)),
                      lanes),
          2);
  Elements elements(scope, lanes);
  visit(scope, elements, probe.warp, probe.lane * lanes);

  auto isOneRow = [&](Value tensor) {
    return scope.getRows(tensor).isSameAs(1);
  };
  bool hasRows = !llvm::all_of(spaces, isOneRow);
  for (auto [tensor, offset] : elements.getAccesses()) {
    if (offset.isUniform() || (hasRows && isOneRow(tensor)))
      continue;
    if (!llvm::is_contained(traffic.streamed, tensor))
      traffic.streamed.push_back(tensor);
    traffic.fullWidth = std::min<int64_t>(
        traffic.fullWidth,
        kVectorBytes / getByteWidth(getElementTypeOrSelf(tensor)));
    traffic.width = chooseWidth(offset.isConsecutive() ? offset.getBase() : 1,
                                std::min(traffic.width, traffic.fullWidth));
  }
  for (Value space : spaces)
    traffic.width = chooseWidth(scope.getColumns(space), traffic.width);
  traffic.isLight = countScalarOps(scope.getKernel()) <= kLightOps &&
                    traffic.streamed.size() <= kLightTensors &&
                    traffic.fullWidth > 2;
  probe.discard();
  return traffic;
}

Launched
Traffic::choose(const Site &site, ArrayRef<Value> spaces, Visit visit,
                function_ref<Launched(const Site &, const Traffic &)> emit) {
  Traffic any = survey(site, spaces, visit);
  if (any.width == any.fullWidth)
    return emit(site, any);
  SmallVector<Value> tensors = any.streamed;
  llvm::append_range(tensors, spaces);
  return site.chooseByAlignment(
      tensors, any.fullWidth, [&](const Site &variant) {
        return emit(variant,
                    &variant == &site ? any : survey(variant, spaces, visit));
      });
}

} // namespace halfulp::nvvm
