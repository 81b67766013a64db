#ifndef HALFULP_DIALECT_TRAIN_ATTENTION_TD
#define HALFULP_DIALECT_TRAIN_ATTENTION_TD

include "halfulp/Dialect/Train/Attributes.td"
include "halfulp/Dialect/Train/Mask.td"

class Train_AttentionBaseOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits # [
        AttrSizedOperandSegments, MaskedOpInterface,
        AllElementTypesMatch<["query", "key", "value"]>]> {
  dag options = (ins
    Optional<RankedTensorOf<[I1, Train_Float]>>:$mask,
    Optional<Train_Seed>:$seed,
    F64Attr:$scale,
    UnitAttr:$causal,
    DefaultValuedAttr<F64Attr, "0.0">:$dropout,
    DefaultValuedAttr<I32Attr, "0">:$stream);
  string optionsSyntax =
      " (`mask` $mask^)? (`seed` $seed^)? (`causal` $causal^)?";
}

def Train_AttentionOp : Train_AttentionBaseOp<"attention", [
    Autocast<"Low", "Low">, Train_AccumulatesWithStatistics, Train_Differentiable,
    DeclareOpInterfaceMethods<TypeRuleOpInterface,
        ["getPromotedOperands", "needsOneElementType"]>]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    `query` is `[batch, heads, queries, depth]`, `key` is
    `[batch, heads, keys, depth]` and `value` is `[batch, heads, keys, width]`.
    The mask broadcasts to `[batch, heads, queries, keys]`. Key `j` is hidden
    from query `i` where an `i1` mask is false, where a floating mask is −∞, and
    with `causal` where `j > i`.

    A score is `s = (q ⊙ k) · scale`, plus the mask if that is floating; a
    hidden one is −∞, whatever it would have been. With a `seed`, `keep` is the
    factor of `train.dropout` at the score's row-major index; without, the
    multiplication by it is left out. From `m = −∞` and `l = o = 0`, each block
    of 64 keys does:

    ```text
    m' = max(m, max s)
    b  = m' if m' ≠ −∞, else 0
    a  = exp(m − b)
    p  = exp(s − b)
    l  = l · a + Σ p
    o  = o · a, continued by the multiply-adds of round(p · keep) ⊙ v
    m  = m'
    ```

    `round` is to the type of `value`. Each `⊙` here is one unbroken chain.
    `exp` is the coarse exponential of N3 if `value` is bf16 or f16 and the op
    works in f32. The result is `o / l + 0`, and `lse = m + log(l)`. Where
    `l = 0` they are 0 and +∞ (N13). `lse` has no gradient, and neither has the
    mask.
  }];
  let arguments = !con((ins Train_FloatTensor:$query, Train_FloatTensor:$key,
                            Train_FloatTensor:$value), options);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$lse);
  let syntax = "$query `,` $key `,` $value" # optionsSyntax;
}

def Train_AttentionBackwardOp : Train_AttentionBaseOp<"attention_backward", [
    AccumulatingOpInterface, Train_BackwardWithStatistics,
    DeclareOpInterfaceMethods<TypeRuleOpInterface,
        ["getPromotedOperands", "needsOneElementType"]>]> {
  let summary = "The gradients of attention";
  let description = [{
    `s`, `keep`, `round` and `exp` are as in `train.attention`, and `O` and `lse`
    are its results, the first rounded. Each `⊙` is one unbroken chain from +0,
    in ascending order.

    ```text
    D  = Σ dO · O
    P  = exp(s − lse), or 0 where hidden
    dS = round(P · ((dO ⊙ v) · keep − D)), or 0 where hidden
    dV = round(P · keep)ᵀ ⊙ dO + 0
    dQ = (dS ⊙ k) · scale + 0
    dK = (dSᵀ ⊙ q) · scale + 0
    ```
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient,
                            Train_FloatTensor:$query, Train_FloatTensor:$key,
                            Train_FloatTensor:$value, Train_FloatTensor:$output,
                            Train_WideTensor:$lse), options);
  let results = (outs Train_FloatTensor:$query_gradient,
                      Train_FloatTensor:$key_gradient,
                      Train_FloatTensor:$value_gradient);
  let syntax = "$gradient `,` $query `,` $key `,` $value `,` $output `,` $lse"
      # optionsSyntax;
}

#endif // HALFULP_DIALECT_TRAIN_ATTENTION_TD
