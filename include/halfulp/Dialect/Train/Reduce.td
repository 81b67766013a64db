#ifndef HALFULP_DIALECT_TRAIN_REDUCE_TD
#define HALFULP_DIALECT_TRAIN_REDUCE_TD

include "halfulp/Dialect/Train/Attributes.td"

// `dimensions` ascend, flatten in row-major order, and leave the result.
class Train_ReductionOp<string mnemonic, list<Trait> traits = [],
                        Type resultType = Train_Tensor>
    : Train_TensorOp<mnemonic, traits # [Train_Differentiable, TypeRuleOpInterface]> {
  let arguments = (ins Train_Tensor:$input, DenseI64ArrayAttr:$dimensions);
  let results = (outs resultType:$result);
  let syntax = "$input `over` $dimensions";
}

def Train_SumOp : Train_ReductionOp<"sum", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">]> {
  let summary = "Sum over dimensions";
  let description = "`y = Σ x`. Backward: `dy`, broadcast.";
}

def Train_MeanOp
    : Train_ReductionOp<"mean", [AccumulatingOpInterface], Train_FloatTensor> {
  let summary = "Mean over dimensions";
  let description = "`y = (Σ x) / n`. Backward: `dy / n`, broadcast.";
}

def Train_ProdOp : Train_ReductionOp<"prod", [
    AccumulatingOpInterface, Autocast<"F32", "F32">]> {
  let summary = "Product over dimensions";
  let description = [{
    `y = Π x`, in the order of a sum (N10), from 1.

    Backward, where `u` is `x` with 1 for each zero: `dy · ((Π u) / u)` for a
    factor beside which no other is zero, and 0 for the rest.
  }];
}

class Train_ExtremumOp<string mnemonic> : Train_ReductionOp<mnemonic> {
  let description = [{
    Needs at least one term, and is NaN if any is. Backward: `dy / k` to each of
    the `k` terms that equal `y`, and 0 to the others.
  }];
}

def Train_MaxOp : Train_ExtremumOp<"max"> {
  let summary = "Greatest element over dimensions";
}

def Train_MinOp : Train_ExtremumOp<"min"> {
  let summary = "Least element over dimensions";
}

def Train_CumsumOp : Train_TensorOp<"cumsum", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Running sum along a dimension";
  let description = [{
    An inclusive scan in the blocked order of N10. With `reverse`, terms and
    blocks are counted from the end. Backward: the scan of `dy` the other way.
  }];
  let arguments = (ins Train_Tensor:$input, I64Attr:$dimension,
                       UnitAttr:$reverse);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `along` $dimension (`reverse` $reverse^)?";
}

def Train_CumprodOp : Train_TensorOp<"cumprod", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Running product along a dimension";
  let description = [{
    An inclusive scan in the blocked order of N10, from 1.

    Backward, where `u` is `x` with 1 for a line's first zero, and
    `t = dy · cumprod(u)`: at that zero, the reverse `train.cumsum` of `t`; after
    it, 0; and before it, that sum with 0 for `t` from the zero on, divided by `x`.
  }];
  let arguments = (ins Train_Tensor:$input, I64Attr:$dimension);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `along` $dimension";
}

#endif // HALFULP_DIALECT_TRAIN_REDUCE_TD
