#include "CopyKernel.h"
#include "Emitters.h"
#include "halfulp/Codegen/Common/Passes.h"
#include "halfulp/Codegen/NVVM/Passes.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace halfulp::nvvm {

#define GEN_PASS_DEF_EMITGPUKERNELSPASS
#include "halfulp/Codegen/NVVM/Passes.h.inc"

/// The first version that multiplies FP8 by `mma.sync`. From 8.3 on, LLVM also
/// says which bytes are unused when it widens a load.
static constexpr StringLiteral kFeatures = "+ptx84";

static Launched emitKernel(const Site &site) {
  const Kernel &kernel = site.host.scope.getKernel();
  Operation *anchor = kernel.getAnchor();
  if (anchor && !codegen::hasAlignedFactors(anchor))
    return anchor->emitOpError("needs aligned factors; run "
                               "--train-align-factors before fusion");
  if (anchor)
    return TypeSwitch<Operation *, Launched>(anchor)
        .Case<ordered::AttentionBackwardOp, ordered::AttentionOp,
              ordered::ContractOp, ordered::DotOp, ordered::GroupedContractOp,
              ordered::ReduceOp, ordered::QuantizeOp, ordered::ScanOp,
              ordered::ScatterOp, ordered::SortOp>(
            [&](auto op) { return emit(site, op); })
        .Default([](Operation *op) -> Launched {
          return op->emitOpError("has no GPU kernel; compile for the CPU");
        });
  SmallVector<Kernel::Stage> stages = kernel.getStages();
  if (stages.front().reductions.empty() && stages.size() == 1)
    return emitElementwise(site, stages.front());
  return emitRows(site, stages);
}

static bool takesCallersTensors(func::FuncOp function) {
  return function.isPublic() &&
         llvm::any_of(function.getArgumentTypes(), llvm::IsaPred<TensorType>);
}

namespace {
struct EmitGpuKernelsPass : impl::EmitGpuKernelsPassBase<EmitGpuKernelsPass> {
  using Base::Base;

  void getDependentDialects(DialectRegistry &registry) const override {
    codegen::registerKernelDialects(registry);
    registry.insert<gpu::GPUDialect, NVVM::NVVMDialect>();
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (parseChip(chip).value_or(Chip::Cpu) == Chip::Cpu) {
      emitError(module.getLoc())
          << "'" << chip << "' is no GPU; use sm_80, sm_89 or sm_90a";
      return signalPassFailure();
    }

    bool needsCopyKernel =
        llvm::any_of(module.getOps<func::FuncOp>(), takesCallersTensors);

    // It joins the module last, when the user's names have left it.
    OpBuilder builder(&getContext());
    OwningOpRef<gpu::GPUModuleOp> device =
        gpu::GPUModuleOp::create(builder, module.getLoc(), "halfulp_kernels",
                                 ArrayRef<Attribute>(NVVM::NVVMTargetAttr::get(
                                     &getContext(), /*optLevel=*/2,
                                     "nvptx64-nvidia-cuda", chip, kFeatures)));
    if (failed(codegen::emitLibrary(module, [&](codegen::Launcher &host) {
          return emitKernel({host, *device->getBody(), *parseChip(chip), tune});
        })))
      return signalPassFailure();
    if (needsCopyKernel)
      emitCopyKernel(*device);
    module.push_back(device.release());
  }
};
} // namespace

} // namespace halfulp::nvvm
