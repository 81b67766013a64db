#include "Kernels.h"
#include "halfulp/Codegen/CPU/Passes.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::cpu {

#define GEN_PASS_DEF_EMITCPUKERNELSPASS
#include "halfulp/Codegen/CPU/Passes.h.inc"

/// A product packs a whole segment at once. The scratch memory for this many
/// terms is more than any machine has, and its size does not overflow.
static constexpr uint64_t kLongestSegment = uint64_t{1} << 32;

/// Reports what the CPU has no kernel for.
static LogicalResult checkKernel(const Kernel &kernel) {
  if (!kernel.getColumnReductions().empty())
    return kernel.getFunction().emitOpError(
        "reduces both rows and columns, which only a GPU's kernel can; fuse "
        "without column-reductions");
  Operation *anchor = kernel.getAnchor();
  if (auto dot = dyn_cast_if_present<ordered::DotOp>(anchor);
      dot && codegen::getFollowed(dot) != dot.getResult())
    return dot.emitOpError("is permuted, which only a GPU's kernel can be; "
                           "permute products without dots");
  if (auto product =
          dyn_cast_if_present<ordered::ContractionOpInterface>(anchor)) {
    Extent terms = kernel.shapeOf(product.getLhs()).back();
    uint64_t most = terms.isConstant() ? terms.getConstant() : INT64_MAX;
    if (std::min(most, product.getSegment()) > kLongestSegment)
      return anchor->emitOpError("has segments of ")
             << product.getSegment()
             << " terms, too many for the CPU to pack; use shorter ones";
  }
  return success();
}

static FailureOr<Value> emitKernel(Launcher &launcher, const Machine &machine) {
  const Kernel &kernel = launcher.scope.getKernel();
  if (failed(checkKernel(kernel)))
    return failure();
  Operation *anchor = kernel.getAnchor();
  if (!anchor) {
    Value status = emitTranspose(launcher, machine);
    return status ? status : emitRows(launcher, machine);
  }
  return TypeSwitch<Operation *, FailureOr<Value>>(anchor)
      .Case<ordered::AttentionBackwardOp, ordered::AttentionOp,
            ordered::ContractOp, ordered::DotOp, ordered::GroupedContractOp,
            ordered::QuantizeOp, ordered::ReduceOp, ordered::ScanOp,
            ordered::ScatterOp, ordered::SortOp>(
          [&](auto op) { return emit(launcher, machine, op); })
      .Default(
          [](Operation *op) { return op->emitOpError("has no CPU kernel"); });
}

namespace {
struct EmitCpuKernels : impl::EmitCpuKernelsPassBase<EmitCpuKernels> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    codegen::registerKernelDialects(registry);
  }

  void runOnOperation() override {
    Machine machine{vectorBits, registers};
    if (!llvm::is_contained({0, 128, 256, 512}, machine.vectorBits)) {
      emitError(getOperation().getLoc(),
                "vector-bits must be 0, 128, 256 or 512");
      return signalPassFailure();
    }
    if (failed(codegen::emitLibrary(getOperation(), [&](Launcher &launcher) {
          return emitKernel(launcher, machine);
        })))
      signalPassFailure();
  }
};
} // namespace

} // namespace halfulp::cpu
