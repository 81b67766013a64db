#ifndef HALFULP_DIALECT_TRAIN_INDEX_TD
#define HALFULP_DIALECT_TRAIN_INDEX_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_IndexOp : Train_TensorOp<"index", [
    AllElementTypesMatch<["input", "result"]>, MovesElements,
    Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Indexes leading dimensions by tensors";
  let description = [{
    `y[p…, r…] = input[indices₀[p…], indices₁[p…], …, r…]`, where the index
    tensors broadcast together. A negative index counts from the end, and one
    out of range is an error (N13).
  }];
  let arguments = (ins Train_Tensor:$input, Variadic<Train_IndexTensor>:$indices);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `[` $indices `]`";
}

def Train_IndexBackwardOp : Train_TensorOp<"index_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of indexing";
  let description = [{
    Each element is +0 plus the elements of `gradient` that read it, by
    ascending position (N10). Only the shape and the type of `input` matter.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Variadic<Train_IndexTensor>:$indices);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `[` $indices `]`";
}

def Train_IndexAddOp : Train_TensorOp<"index_add", [
    AccumulatingOpInterface, AttrSizedOperandSegments,
    Autocast<"Follow", "Promote">, Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Adds to the elements that tensors index";
  let description = [{
    `values` broadcasts to the shape of `train.index input[indices]`, and each of
    its elements gives the term `value · alpha` to the place that this would
    read. An element with terms is +0, plus the input's, plus its terms by
    ascending position (N10). Any other is the input's, even if that is −0.

    Backward: `dy` for the input. For the values it is `dy[indices] · alpha`,
    with `Σ` over the dimensions in which they repeat.
  }];
  let arguments = (ins Train_Tensor:$input, Variadic<Train_IndexTensor>:$indices,
                       Train_TensorOrScalar:$values, Optional<Train_Scalar>:$alpha);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `[` $indices `]` `,` $values (`alpha` $alpha^)?";
}

// `values` broadcasts and finds its places as in `train.index_add`.
class Train_IndexCombineOp<string mnemonic, list<Trait> traits = []>
    : Train_TensorOp<mnemonic, traits # [Train_Differentiable, TypeRuleOpInterface]> {
  let arguments = (ins Train_Tensor:$input, Variadic<Train_IndexTensor>:$indices,
                       Train_TensorOrScalar:$values);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `[` $indices `]` `,` $values";
}

def Train_IndexMulOp : Train_IndexCombineOp<"index_mul", [AccumulatingOpInterface]> {
  let summary = "Multiplies the elements that tensors index";
  let description = [{
    Each element is the input's, times the values that `train.index_add` would
    add to it, by ascending position (N10).

    Backward: that of `train.prod` for each of those factors, with this op's
    product. The values' has `Σ` over the dimensions in which they repeat.
  }];
}

class Train_IndexExtremumOp<string mnemonic> : Train_IndexCombineOp<mnemonic> {
  let description = [{
    The terms of an element are the input's, and the values that
    `train.index_add` would add to it. It is NaN if any of them is.

    Backward: `dy / k` to each of the `k` terms that equal `y`, and 0 to the
    others. The values' has `Σ` over the dimensions in which they repeat.
  }];
}

def Train_IndexMaxOp : Train_IndexExtremumOp<"index_max"> {
  let summary = "Raises the elements that tensors index";
}

def Train_IndexMinOp : Train_IndexExtremumOp<"index_min"> {
  let summary = "Lowers the elements that tensors index";
}

def Train_IndexPutOp : Train_TensorOp<"index_put", [
    Autocast<"Follow", "Promote">, MovesElements, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Replaces the elements that tensors index";
  let description = [{
    `values` broadcasts to the shape of `train.index input[indices]`, and each of
    its elements replaces the one that this would read. Of several for one
    place, the last in row-major order *wins*. All convert as by `train.cast`.
  }];
  let arguments = (ins Train_Tensor:$input, Variadic<Train_IndexTensor>:$indices,
                       Train_TensorOrScalar:$values);
  let results = (outs Train_Tensor:$result);
  let syntax = "$input `[` $indices `]` `,` $values";
}

def Train_IndexPutBackwardOp : Train_TensorOp<"index_put_backward", [
    AccumulatingOpInterface, AttrSizedOperandSegments, Train_Backward]> {
  let summary = "The gradients of replacing elements";
  let description = [{
    Gives the input's gradient: 0 where an element was replaced, and else `dy`.
    If there are `values`, it then gives theirs: `Σ`, over the dimensions in which
    they repeat, of `dy[indices]` for a winner and 0 for the others. Only the
    shapes and the types of `input` and `values` matter.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Variadic<Train_IndexTensor>:$indices,
                       Optional<Train_FloatTensor>:$values);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Optional<Train_FloatTensor>:$values_gradient);
  let syntax = "$gradient `,` $input `[` $indices `]` (`,` $values^)?";
}

#endif // HALFULP_DIALECT_TRAIN_INDEX_TD
