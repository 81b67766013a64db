#ifndef HALFULP_DIALECT_TRAIN_LOSS_TD
#define HALFULP_DIALECT_TRAIN_LOSS_TD

include "halfulp/Dialect/Train/Attributes.td"

class Train_LossOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits> {
  dag options = (ins Train_LossReduction:$reduction,
                     DefaultValuedAttr<I64Attr, "-100">:$ignore_index);
  let syntax = "$reduction operands";
}

def Train_CrossEntropyOp : Train_LossOp<"cross_entropy", [
    Autocast<"F32", "F32">, Train_AccumulatesWithStatistics, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Cross entropy of logits and class indices";
  let description = [{
    For `logits` of `[rows, classes]` and a target `t` for each row:

    ```text
    maximum = max x, or −∞ with no classes
    total   = Σ exp(x − maximum)
    loss    = log(total) − (x[t] − maximum), or 0 where t = ignore_index
    ```

    The result is each row's loss, `Σ loss`, or that over the count `n` of rows
    not ignored. Any other target outside `[0, classes)` is an error (N13). The
    two statistics stay apart, since their sum would lose a small loss beside
    large logits. They have no gradient.
  }];
  let arguments = !con((ins Train_FloatTensor:$logits,
                            Train_IndexTensor:$target), options);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$maximum,
                      Train_WideTensor:$total);
}

def Train_CrossEntropyBackwardOp : Train_LossOp<"cross_entropy_backward", [
    AccumulatingOpInterface, Train_BackwardWithStatistics]> {
  let summary = "The gradient of cross entropy";
  let description = [{
    `dx = (exp(x − maximum) / total − h) · g`, where `h` is 1 at the target and
    0 elsewhere, and `g` is `dy`, or `dy / n` for a mean. An ignored row is 0.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient,
                            Train_FloatTensor:$logits, Train_IndexTensor:$target,
                            Train_WideTensor:$maximum, Train_WideTensor:$total),
                       options);
  let results = (outs Train_FloatTensor:$result);
}

#endif // HALFULP_DIALECT_TRAIN_LOSS_TD
