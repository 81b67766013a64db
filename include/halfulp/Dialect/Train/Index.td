#ifndef HALFULP_DIALECT_TRAIN_INDEX_TD
#define HALFULP_DIALECT_TRAIN_INDEX_TD

include "halfulp/Dialect/Train/Attributes.td"

// An op that picks elements of the operand named `table`.
class Train_GatherOp<string mnemonic, string table>
    : Train_TensorOp<mnemonic, [
        AllElementTypesMatch<[table, "result"]>, MovesElements,
        Train_Differentiable, TypeRuleOpInterface]>;

class Train_GatherBackwardOp<string mnemonic>
    : Train_TensorOp<mnemonic, [AccumulatingOpInterface, Train_Backward]>;

def Train_EmbeddingOp : Train_GatherOp<"embedding", "weight"> {
  let summary = "Looks up rows of a table";
  let description = [{
    `y[…, :] = weight[indices[…], :]`. An index outside `[0, rows)` is an error
    (N13). The row `padding_index` gets no gradient.
  }];
  let arguments = (ins Train_IndexTensor:$indices, Train_FloatTensor:$weight,
                       OptionalAttr<I64Attr>:$padding_index);
  let results = (outs Train_FloatTensor:$result);
}

def Train_EmbeddingBackwardOp : Train_GatherBackwardOp<"embedding_backward"> {
  let summary = "The gradient of an embedding table";
  let description = [{
    Each row is +0 plus the rows of `gradient` that looked it up, by ascending
    position (N10). Only the shape and the type of `weight` matter. An index
    out of range is an error.
  }];
  let arguments = (ins Train_IndexTensor:$indices, Train_FloatTensor:$weight,
                       Train_FloatTensor:$gradient,
                       OptionalAttr<I64Attr>:$padding_index);
  let results = (outs Train_FloatTensor:$result);
}

def Train_IndexOp : Train_GatherOp<"index", "input"> {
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

def Train_IndexBackwardOp : Train_GatherBackwardOp<"index_backward"> {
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

#endif // HALFULP_DIALECT_TRAIN_INDEX_TD
