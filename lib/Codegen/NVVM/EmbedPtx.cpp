#include "halfulp/Codegen/Common/Library.h"
#include "halfulp/Codegen/NVVM/Passes.h"
#include "halfulp/Runtime/Abi.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVM/NVVM/Utils.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm-c/Transforms/PassBuilder.h"
#include "llvm/Support/Error.h"

using namespace mlir;

namespace halfulp::nvvm {

#define GEN_PASS_DEF_EMBEDPTXPASS
#include "halfulp/Codegen/NVVM/Passes.h.inc"

/// The kernels are tiled and unrolled as they should be. LLVM's standard
/// pipelines would unroll them further, at a cost in registers and time.
static constexpr const char *kPasses =
    "cgscc(function-attrs),"
    "function(early-cse,simplifycfg,instcombine<no-verify-fixpoint>,"
    "loop-mssa(loop-rotate,licm),correlated-propagation,early-cse<memssa>,"
    "infer-alignment,adce,simplifycfg)";

namespace {

/// Upstream's serializer would link libdevice where it finds a CUDA toolkit.
class Serializer : public LLVM::ModuleToObject {
public:
  Serializer(Operation &module, NVVM::NVVMTargetAttr target)
      : ModuleToObject(module, target.getTriple(), target.getChip(),
                       target.getFeatures(), target.getO()) {
    NVVM::SerializeGPUModuleBase::init();
  }

private:
  LogicalResult optimizeModule(llvm::Module &code, int) override {
    FailureOr<llvm::TargetMachine *> machine = getOrCreateTargetMachine();
    if (failed(machine))
      return failure();
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    llvm::Error error = llvm::unwrap(LLVMRunPasses(
        llvm::wrap(&code), kPasses,
        reinterpret_cast<LLVMTargetMachineRef>(*machine), options));
    LLVMDisposePassBuilderOptions(options);
    if (error)
      return emitError(module.getLoc(), llvm::toString(std::move(error)));
    return success();
  }

  FailureOr<SmallVector<char, 0>> moduleToObject(llvm::Module &code) override {
    FailureOr<SmallString<0>> ptx =
        translateModuleToISA(code, **getOrCreateTargetMachine(),
                             [&] { return emitError(module.getLoc()); });
    if (failed(ptx))
      return failure();
    return SmallVector<char, 0>(std::move(*ptx));
  }
};

struct EmbedPtxPass : impl::EmbedPtxPassBase<EmbedPtxPass> {
  void getDependentDialects(DialectRegistry &registry) const override {
    registry.insert<LLVM::LLVMDialect>();
    registerGPUDialectTranslation(registry);
    registerLLVMDialectTranslation(registry);
    registerNVVMDialectTranslation(registry);
  }

  void runOnOperation() override {
    ModuleOp module = getOperation();
    auto devices = llvm::to_vector(module.getOps<gpu::GPUModuleOp>());
    NVVM::NVVMTargetAttr target;
    if (devices.size() == 1 && devices.front().getTargets())
      target =
          dyn_cast<NVVM::NVVMTargetAttr>(devices.front().getTargetsAttr()[0]);
    if (!target) {
      emitError(module.getLoc(), "needs one gpu.module with an NVVM target; "
                                 "run --halfulp-to-nvvm first");
      return signalPassFailure();
    }
    std::optional<SmallVector<char, 0>> ptx =
        Serializer(*devices.front(), target).run();
    if (!ptx)
      return signalPassFailure();
    devices.front().erase();
    codegen::emitString(module, abi::kPtxSymbol, {ptx->data(), ptx->size()},
                        /*exported=*/true);
  }
};

} // namespace
} // namespace halfulp::nvvm
