#ifndef HALFULP_DIALECT_TRAIN_CLASSLOSS_TD
#define HALFULP_DIALECT_TRAIN_CLASSLOSS_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_ClassTarget : AnyTypeOf<[Train_IndexTensor, Train_FloatTensor]>;

class Train_ClassLossOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits> {
  dag options = (ins Optional<Train_FloatTensor>:$weight,
                     Train_LossReduction:$reduction,
                     DefaultValuedAttr<I64Attr, "-100">:$ignore_index);
  string weightSyntax = " (`weight` $weight^)?";
  code queries = [{
    int64_t getClassDimension() {
      return getInput().getType().getRank() > 1 ? 1 : 0;
    }
    bool hasProbabilities() {
      return static_cast<bool>(getFloatElementType(getTarget()));
    }
  }];
  let extraClassDeclaration = queries;
}

class Train_CrossEntropyBaseOp<string mnemonic, list<Trait> traits>
    : Train_ClassLossOp<mnemonic, traits> {
  dag smoothing = (ins DefaultValuedAttr<F64Attr, "0.0">:$label_smoothing);
  let extraClassDeclaration = queries # [{
    /// Whether a line's loss has a term for each class.
    bool isDistribution() {
      return hasProbabilities() || !getLabelSmoothing().isZero();
    }
  }];
}

def Train_CrossEntropyOp : Train_CrossEntropyBaseOp<"cross_entropy", [
    Autocast<"F32", "F32">, Train_AccumulatesWithStatistics, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Cross entropy of logits, and class indices or probabilities";
  let description = [{
    The `C` classes are the input's dimension 1, or its only one, and each *line*
    along them has a loss. The target is a class index `t` for each line, or else
    probabilities `p` with the input's shape. `weight` is a `w` for each class.

    ```text
    maximum = max x, or −∞ with no classes
    total   = Σ exp(x − maximum)
    s       = log(total) − (x − maximum)
    loss    = s[t] · w[t]
    ```

    With probabilities or a `label_smoothing` of `ε`, the last step is the
    following instead. For an index, `p` is 1 at `t` and 0 elsewhere.

    ```text
    q       = p · (1 − ε) + ε / C, or p if ε = 0
    loss    = Σ (q · w) · s
    ```

    An absent weight is a step left out. Where `t = ignore_index` the loss is 0,
    and any other index outside `[0, C)` is an error (N13).

    The result is each line's loss (`none`), `Σ loss` (`sum`), or that over `n`
    (`mean`). `n` counts the lines that are not ignored. With indices and a
    weight, it is `Σ w[t]` instead, to which an ignored line gives 0.

    The two statistics stay apart, since their sum would lose a small loss beside
    large logits. They have no gradient, and nor does the weight of indices.
  }];
  let arguments = !con((ins Train_FloatTensor:$input, Train_ClassTarget:$target),
                       options, smoothing);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$maximum,
                      Train_WideTensor:$total);
  let syntax = "$reduction $input `,` $target" # weightSyntax;
}

def Train_CrossEntropyBackwardOp : Train_CrossEntropyBaseOp<"cross_entropy_backward", [
    AccumulatingOpInterface, Train_BackwardWithStatistics]> {
  let summary = "The gradients of cross entropy";
  let description = [{
    Let `g` be `dy`, or `dy / n` for a mean, and `e = exp(x − maximum) / total`.
    The first result is `dx`, which is 0 in an ignored line:

    ```text
    dx = (e − p) · (g · w[t])          for indices and ε = 0
    dx = (e · (Σ q · w) − q · w) · g   otherwise
    ```

    With probabilities `dp` follows, and then `dw` if there is a weight:

    ```text
    dp = ((s · g) · w) · (1 − ε)
    dw = Σ (s · g) · q                 over the lines
    ```
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_ClassTarget:$target, Train_WideTensor:$maximum,
                            Train_WideTensor:$total),
                       options, smoothing);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Variadic<Train_FloatTensor>:$other_gradients);
  let syntax = [{
    $reduction $gradient `,` $input `,` $target `,` $maximum `,` $total
  }] # weightSyntax;
}

def Train_NllLossOp : Train_ClassLossOp<"nll_loss", [
    AccumulatingOpInterface, Autocast<"F32", "F32">, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Negative log likelihood of class indices";
  let description = [{
    `loss = (−x[t]) · w[t]`. The lines, the weight, ignored targets and the
    reductions are those of `train.cross_entropy`.
  }];
  let arguments = !con((ins Train_FloatTensor:$input, Train_IndexTensor:$target),
                       options);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$reduction $input `,` $target" # weightSyntax;
}

def Train_NllLossBackwardOp : Train_ClassLossOp<"nll_loss_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of the negative log likelihood";
  let description = [{
    `dx[t] = −(g · w[t])`, where `g` is `dy`, or `dy / n` for a mean. The other
    classes and the ignored lines are 0. Only the shape and the type of `input`
    matter.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_IndexTensor:$target), options);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$reduction $gradient `,` $input `,` $target" # weightSyntax;
}

#endif // HALFULP_DIALECT_TRAIN_CLASSLOSS_TD
