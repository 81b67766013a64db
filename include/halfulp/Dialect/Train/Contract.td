#ifndef HALFULP_DIALECT_TRAIN_CONTRACT_TD
#define HALFULP_DIALECT_TRAIN_CONTRACT_TD

include "halfulp/Dialect/Train/Attributes.td"

class Train_ContractionOp<string mnemonic>
    : Train_TensorOp<mnemonic, [
        AccumulatingOpInterface, Autocast<"Low", "Low">, RecastsOutput,
        Train_Differentiable, TypeRuleOpInterface]> {
  let results = (outs Train_FloatTensor:$result);
}

class Train_ContractionBackwardOp<string mnemonic>
    : Train_TensorOp<mnemonic, [AccumulatingOpInterface, Train_Backward]>;

def Train_LinearOp : Train_ContractionOp<"linear"> {
  let summary = "A linear layer";
  let description = [{
    `y = x ⊙ Wᵀ + b`, for `x` of `[…, in]`, `W` of `[out, in]` and a bias that
    broadcasts to `y`. The bias joins before the rounding.
  }];
  let arguments = (ins Train_FloatTensor:$input, Train_FloatTensor:$weight,
                       Optional<Train_FloatTensor>:$bias);
  let syntax = "$input `,` $weight (`,` $bias^)?";
}

def Train_LinearBackwardOp : Train_ContractionBackwardOp<"linear_backward"> {
  let summary = "The gradients of a linear layer";
  let description = [{
    `dx = dy ⊙ W` and `dW = dyᵀ ⊙ x`, with all leading dimensions flattened into
    rows. If there is a bias, `db = Σ dy` over the dimensions that it lacks or
    has as a static 1.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_FloatTensor:$weight,
                       Optional<Train_FloatTensor>:$bias);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Train_FloatTensor:$weight_gradient,
                      Optional<Train_FloatTensor>:$bias_gradient);
  let syntax = "$gradient `,` $input `,` $weight (`,` $bias^)?";
}

def Train_MatmulOp : Train_ContractionOp<"matmul"> {
  let summary = "A matrix product";
  let description = [{
    `y = A ⊙ B + c`, for `A` of `[…, m, k]`, `B` of `[…, k, n]` and a bias that
    broadcasts to `y`. Leading dimensions broadcast. The bias joins before the
    rounding.
  }];
  let arguments = (ins Train_FloatTensor:$lhs, Train_FloatTensor:$rhs,
                       Optional<Train_FloatTensor>:$bias);
  let syntax = "$lhs `,` $rhs (`,` $bias^)?";
}

def Train_MatmulBackwardOp : Train_ContractionBackwardOp<"matmul_backward"> {
  let summary = "The gradients of a matrix product";
  let description = [{
    `dA = dy ⊙ Bᵀ` is an input gradient and `dB = Aᵀ ⊙ dy` a weight gradient
    (N10). If `B` has rank 2, the leading dimensions flatten into rows, as for a
    linear layer. Otherwise there is a product for each batch, and where an
    operand was broadcast its gradient is `Σ` of those. `dc` is as for a linear
    layer.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$lhs,
                       Train_FloatTensor:$rhs,
                       Optional<Train_FloatTensor>:$bias);
  let results = (outs Train_FloatTensor:$lhs_gradient,
                      Train_FloatTensor:$rhs_gradient,
                      Optional<Train_FloatTensor>:$bias_gradient);
  let syntax = "$gradient `,` $lhs `,` $rhs (`,` $bias^)?";
}

#endif // HALFULP_DIALECT_TRAIN_CONTRACT_TD
