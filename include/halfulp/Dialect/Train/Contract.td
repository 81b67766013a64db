#ifndef HALFULP_DIALECT_TRAIN_CONTRACT_TD
#define HALFULP_DIALECT_TRAIN_CONTRACT_TD

include "halfulp/Dialect/Train/Attributes.td"
include "halfulp/Dialect/Train/Layer.td"

class Train_LayerOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits # [AccumulatingOpInterface, LayerOpInterface]> {
  dag options = (ins Optional<Train_FloatTensor>:$bias,
                     OptionalAttr<Train_RecipeAttr>:$recipe,
                     OptionalAttr<StrAttr>:$state, UnitAttr:$save_original_input);
  string optionsSyntax = [{
    (`,` $bias^)? (`recipe` $recipe^)? (`state` $state^)?
    (`save_original_input` $save_original_input^)?
  }];
}

class Train_ContractionOp<string mnemonic>
    : Train_LayerOp<mnemonic, [
        Autocast<"Low", "Low">, RecastsOutput, Train_Differentiable,
        TypeRuleOpInterface]> {
  let results = (outs Train_FloatTensor:$result);
}

class Train_ContractionBackwardOp<string mnemonic>
    : Train_LayerOp<mnemonic, [Train_Backward]>;

def Train_LinearOp : Train_ContractionOp<"linear"> {
  let summary = "A linear layer";
  let description = [{
    `y = x ⊙ Wᵀ + b`, for `x` of `[…, in]`, `W` of `[out, in]` and a bias that
    broadcasts to `y`. The bias joins before the rounding.

    With a `recipe`, `--train-apply-recipes` quantizes the product and those of its
    gradients. `state` names the layer's delayed scales, and `save_original_input`
    asks that backward be given `x` and not a copy; [Recipes](../recipes.md) has the
    table. The other ops of this family take the same three attributes.
  }];
  let arguments = !con((ins Train_FloatTensor:$input, Train_FloatTensor:$weight), options);
  let syntax = "$input `,` $weight" # optionsSyntax;
}

def Train_LinearBackwardOp : Train_ContractionBackwardOp<"linear_backward"> {
  let summary = "The gradients of a linear layer";
  let description = [{
    `dx = dy ⊙ W` and `dW = dyᵀ ⊙ x`, with all leading dimensions flattened into
    rows. If there is a bias, `db = Σ dy` over the dimensions that it lacks or
    has as a static 1.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_FloatTensor:$weight), options);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Train_FloatTensor:$weight_gradient,
                      Optional<Train_FloatTensor>:$bias_gradient);
  let syntax = "$gradient `,` $input `,` $weight" # optionsSyntax;
}

def Train_MatmulOp : Train_ContractionOp<"matmul"> {
  let extraClassDeclaration = "bool hasTransposedWeight() { return true; }";
  let summary = "A matrix product";
  let description = [{
    `y = A ⊙ B + c`, for `A` of `[…, m, k]`, `B` of `[…, k, n]` and a bias that
    broadcasts to `y`. Leading dimensions broadcast. The bias joins before the
    rounding.
  }];
  let arguments = !con((ins Train_FloatTensor:$lhs, Train_FloatTensor:$rhs), options);
  let syntax = "$lhs `,` $rhs" # optionsSyntax;
}

def Train_MatmulBackwardOp : Train_ContractionBackwardOp<"matmul_backward"> {
  let extraClassDeclaration = "bool hasTransposedWeight() { return true; }";
  let summary = "The gradients of a matrix product";
  let description = [{
    `dA = dy ⊙ Bᵀ` is an input gradient and `dB = Aᵀ ⊙ dy` a weight gradient
    (N10). If `B` has rank 2, the leading dimensions flatten into rows, as for a
    linear layer. Otherwise there is a product for each batch, and where an
    operand was broadcast its gradient is `Σ` of those. `dc` is as for a linear
    layer.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$lhs,
                            Train_FloatTensor:$rhs), options);
  let results = (outs Train_FloatTensor:$lhs_gradient,
                      Train_FloatTensor:$rhs_gradient,
                      Optional<Train_FloatTensor>:$bias_gradient);
  let syntax = "$gradient `,` $lhs `,` $rhs" # optionsSyntax;
}

def Train_GroupedLinearOp : Train_ContractionOp<"grouped_linear"> {
  let extraClassDeclaration = "::mlir::Value getGroups() { return getGroupSizes(); }";
  let summary = "A linear layer for each group of rows";
  let description = [{
    `group_sizes` cuts the rows of `x`, which is `[rows, in]`, into `G` groups in
    order. Group `g` has the bits of `train.linear` with `W[g]` and `b[g]`, for `W`
    of `[G, out, in]` and a bias of `[G, out]`. A group may be empty.

    It is an error at run time if a size is negative, or if the sizes do not add
    up to the rows (N13).
  }];
  let arguments = !con((ins Train_FloatTensor:$input, Train_FloatTensor:$weight,
                            Train_GroupSizes:$group_sizes), options);
  let syntax = "$input `,` $weight `groups` $group_sizes" # optionsSyntax;
}

def Train_GroupedLinearBackwardOp
    : Train_ContractionBackwardOp<"grouped_linear_backward"> {
  let extraClassDeclaration = "::mlir::Value getGroups() { return getGroupSizes(); }";
  let summary = "The gradients of a grouped linear layer";
  let description = [{
    Each group has the bits of `train.linear_backward` on its own rows. An empty
    group's `dW` and `db` are +0.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_FloatTensor:$weight,
                            Train_GroupSizes:$group_sizes), options);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Train_FloatTensor:$weight_gradient,
                      Optional<Train_FloatTensor>:$bias_gradient);
  let syntax =
      "$gradient `,` $input `,` $weight `groups` $group_sizes" # optionsSyntax;
}

#endif // HALFULP_DIALECT_TRAIN_CONTRACT_TD
