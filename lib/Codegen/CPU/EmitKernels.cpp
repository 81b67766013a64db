#include "Kernels.h"
#include "halfulp/Codegen/CPU/Passes.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::cpu {

#define GEN_PASS_DEF_EMITCPUKERNELSPASS
#include "halfulp/Codegen/CPU/Passes.h.inc"

static FailureOr<Value> emitKernel(Launcher &launcher, const Machine &machine) {
  const Kernel &kernel = launcher.scope.getKernel();
  if (!kernel.getColumnReductions().empty())
    return kernel.getFunction().emitOpError(
        "reduces both rows and columns, which only a GPU's kernel can; fuse "
        "without column-reductions");
  Operation *anchor = kernel.getAnchor();
  if (!anchor) {
    Value status = emitTranspose(launcher, machine);
    return status ? status : emitRows(launcher, machine);
  }
  if (Value result = anchor->getResult(0);
      isa<ordered::DotOp>(anchor) && codegen::getFollowed(result) != result)
    return anchor->emitOpError("is permuted, which only a GPU's kernel can be; "
                               "permute products without dots");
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
