#ifndef HALFULP_DIALECT_TRAIN_POINTWISELOSS_TD
#define HALFULP_DIALECT_TRAIN_POINTWISELOSS_TD

include "halfulp/Dialect/Train/Attributes.td"

// These have no backward op, since their gradients are elementwise.
class Train_PointwiseLossOp<string mnemonic, list<Trait> traits = [TypeRuleOpInterface]>
    : Train_TensorOp<mnemonic, traits # [
        AccumulatingOpInterface, Autocast<"F32", "F32">, Train_Differentiable]> {
  dag common = (ins Train_Tensor:$input, Train_Tensor:$target,
                    Optional<Train_Tensor>:$weight,
                    Train_LossReduction:$reduction);
  string commonSyntax = "$reduction $input `,` $target (`weight` $weight^)?";
  let arguments = common;
  let results = (outs Train_FloatTensor:$result);
  let syntax = commonSyntax;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferShapes(
        ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
      return inferLoss(*this, shapes, results);
    }
  }];
}

def Train_Threshold : DefaultValuedAttr<ConfinedAttr<F64Attr, [AttrConstraint<
    CPred<"::llvm::cast<::mlir::FloatAttr>($_self).getValueAsDouble() > 0">,
    "whose value is positive">]>, "1.0">;

// As in PyTorch, the types of a binary loss's weights do not reach its result.
defvar Train_BinaryLossTypeRule =
    DeclareOpInterfaceMethods<TypeRuleOpInterface, ["getPromotedOperands"]>;

def Train_MseLossOp : Train_PointwiseLossOp<"mse_loss"> {
  let summary = "Squared error";
  let description = [{
    With `d = x − t`, `loss = d · d`. Backward: `dx = (2 · d) · g`, and `dt = −dx`.

    The rest holds for every pointwise loss. The operands broadcast together. Each
    element's term is `loss · weight`, where an absent weight is a step left out.

    | reduction | result |
    |---|---|
    | `none` | each term |
    | `sum` | `Σ term` |
    | `mean` | `(Σ term) / n`, where `n` counts the terms |
    | `batch_mean` | the same, where `n` is the input's first size |
    | `weighted_mean` | the same, where `n = Σ weight` over its own elements |

    Backward lets `u` be `dy`, or `dy / n` for a mean, and `g = u · weight`. The
    weight gets `loss · u`, and from a `weighted_mean` also `−(y · u)`, with `y`
    unrounded. An operand that repeats gets the `Σ` of what its copies get.
  }];
}

def Train_L1LossOp : Train_PointwiseLossOp<"l1_loss"> {
  let summary = "Absolute error";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. With `d = x − t`, `loss = |d|`.
    Backward: `dx = s · g` and `dt = −dx`, where `s` is 1 if `d > 0`, −1 if
    `d < 0`, and else 0.
  }];
}

def Train_SmoothL1LossOp : Train_PointwiseLossOp<"smooth_l1_loss"> {
  let summary = "Absolute error, rounded off near zero";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. With `d = x − t`, the loss is
    `((0.5 · d) · d) / beta` if `|d| < beta`, and else `|d| − 0.5 · beta`.
    Backward: `dx = (c / beta) · g` and `dt = −dx`, where `c` is `d` clamped to
    `±beta`.
  }];
  let arguments = !con(common, (ins Train_Threshold:$beta));
}

def Train_HuberLossOp : Train_PointwiseLossOp<"huber_loss"> {
  let summary = "Squared error near zero, and linear beyond";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. With `d = x − t`, the loss is
    `(0.5 · d) · d` if `|d| < delta`, and else `delta · (|d| − 0.5 · delta)`.
    Backward: `dx = c · g` and `dt = −dx`, where `c` is `d` clamped to `±delta`.
  }];
  let arguments = !con(common, (ins Train_Threshold:$delta));
}

def Train_BinaryCrossEntropyOp
    : Train_PointwiseLossOp<"binary_cross_entropy", [Train_BinaryLossTypeRule]> {
  let summary = "Cross entropy of two probabilities";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. An `x` or a `t` outside `[0, 1]` is
    an error.

    ```text
    loss = (t − 1) · max(log1p(−x), −100) − t · max(log x, −100)
    dx   = ((x − t) / max((1 − x) · x, m)) · g
    dt   = log((1 − x) / x) · g
    ```

    `m` is 10⁻¹² rounded to f32.
  }];
}

def Train_BinaryCrossEntropyWithLogitsOp
    : Train_PointwiseLossOp<"binary_cross_entropy_with_logits", [
        AttrSizedOperandSegments, Train_BinaryLossTypeRule]> {
  let summary = "Cross entropy of a logit and a probability";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. `k` is the `positive_weight`. No
    step cancels for a target of 0 or 1, so a confident logit keeps its small loss
    and gradient.

    ```text
    softplus(a) = max(a, 0) + log1p(exp(−|a|))
    loss = (1 − t) · softplus(x) + (t · k) · softplus(−x)
    dx   = ((1 − t) · sigmoid(x) − (t · k) · sigmoid(−x)) · g
    dt   = ((k − 1) · softplus(−x) − x) · g, or (−x) · g without k
    dk   = (t · softplus(−x)) · g
    ```
  }];
  let arguments = !con(common, (ins Optional<Train_Tensor>:$positive_weight));
  let syntax = commonSyntax # " (`positive_weight` $positive_weight^)?";
}

def Train_KlDivOp : Train_PointwiseLossOp<"kl_div"> {
  let summary = "Kullback-Leibler divergence from log-probabilities";
  let description = [{
    A pointwise loss, as `train.mse_loss` is. Let `p` be `t` and `l` be `log t`.
    With `log_target`, they are `exp t` and `t`.

    ```text
    loss = p · (l − x), where log 0 counts as 0
    dx   = (−p) · g
    dt   = (1 + (l − x)) · g, or (p · (1 + (l − x))) · g with log_target
    ```
  }];
  let arguments = !con(common, (ins UnitAttr:$log_target));
}

#endif // HALFULP_DIALECT_TRAIN_POINTWISELOSS_TD
