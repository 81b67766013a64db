#ifndef HALFULP_DIALECT_TRAIN_BASE_TD
#define HALFULP_DIALECT_TRAIN_BASE_TD

include "halfulp/Interfaces/Accumulation.td"
include "halfulp/Interfaces/Autocast.td"
include "halfulp/Interfaces/Gradient.td"
include "halfulp/Interfaces/ShapeRule.td"
include "halfulp/Interfaces/Traits.td"
include "halfulp/Interfaces/TypeRule.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Train_Dialect : Dialect {
  let name = "train";
  let cppNamespace = "::halfulp::train";
  let summary = "Forward and backward ops of mixed-precision training";
  let description = [{
    Ops work on ranked tensors, whose sizes may be dynamic. A plain scalar
    operand is a Python number: it enters wide and takes no part in promotion.

    An op converts its operands to its *working type*, carries out the
    operations that its description lists, each rounded to nearest even in that
    type, and rounds once to its result type (N3). For a floating result the
    working type is f64 if that result or a tensor operand is f64, and else f32.
    For an integer result it is that result's type. Integers are signed and
    wrap, and an `i1` is 0 or 1.

    In the descriptions, `Σ` is a reduction and `⊙` a contraction, each in its
    one order (N10). `max` returns NaN if a term is NaN, and takes +0 over −0.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let hasRegionArgAttrVerify = 1;
  let hasRegionResultAttrVerify = 1;
  let extraClassDeclaration = [{
  private:
    void registerAttributes();
    void registerActivationOps();
    void registerAttentionOps();
    void registerClassLossOps();
    void registerContractOps();
    void registerConvOps();
    void registerDiscreteOps();
    void registerElementwiseOps();
    void registerEmbeddingOps();
    void registerIndexOps();
    void registerNormOps();
    void registerPointwiseLossOps();
    void registerPoolOps();
    void registerPrecisionOps();
    void registerProbeOps();
    void registerQuantizeOps();
    void registerRandomOps();
    void registerReduceOps();
    void registerShapeOps();
    void registerSoftmaxOps();
    void registerSortOps();
    void registerStatisticOps();
    void registerTranscendentalOps();
  }];
}

def Train_Float : AnyTypeOf<[BF16, F16, F32, F64], "bf16, f16, f32 or f64">;
def Train_Integer : AnyTypeOf<[I1, I8, I16, I32, I64], "signless integer">;
def Train_Scalar : AnyTypeOf<[F32, F64, I1, I64], "f32, f64, i1 or i64 scalar">;

def Train_CopyPart : RankedTensorOf<[F8E4M3FN, F8E5M2, F8E8M0FNU, I8, F32]>;

def Train_Tensor : RankedTensorOf<[Train_Float, Train_Integer]>;
def Train_FloatTensor : RankedTensorOf<[Train_Float]>;
def Train_WideTensor : RankedTensorOf<[F32, F64]>;
def Train_IntegerTensor : RankedTensorOf<[Train_Integer]>;
def Train_IndexTensor : RankedTensorOf<[I32, I64]>;
def Train_GroupSizes : 1DTensorOf<[I32, I64]>;
def Train_BoolTensor : RankedTensorOf<[I1]>;
def Train_Seed : 0DTensorOf<[I64]>;
def Train_TensorOrScalar : AnyTypeOf<[Train_Tensor, Train_Scalar]>;

defvar Train_Differentiable = DeclareOpInterfaceMethods<DifferentiableOpInterface>;
defvar Train_Backward = DeclareOpInterfaceMethods<BackwardOpInterface>;
defvar Train_BackwardWithStatistics =
    DeclareOpInterfaceMethods<BackwardOpInterface, ["isStatistic"]>;
defvar Train_AccumulatesWithStatistics =
    DeclareOpInterfaceMethods<AccumulatingOpInterface, ["getStatistics"]>;

class Train_Op<string mnemonic, list<Trait> traits = []>
    : Op<Train_Dialect, mnemonic, traits>;

// An op that computes tensors from tensors.
class Train_TensorOp<string mnemonic, list<Trait> traits = []>
    : Train_Op<mnemonic, traits # [
        Pure, DeclareOpInterfaceMethods<ShapeRuleOpInterface>]> {
  defvar signature = " attr-dict `:` functional-type(operands, results)";
  // What the custom form has between the op's name and its types.
  string syntax = "operands";
  let assemblyFormat = syntax # signature;
}

#endif // HALFULP_DIALECT_TRAIN_BASE_TD
