#ifndef HALFULP_DIALECT_TRAIN_EMBEDDING_TD
#define HALFULP_DIALECT_TRAIN_EMBEDDING_TD

include "halfulp/Dialect/Train/Attributes.td"

class Train_TableOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits> {
  dag lookup = (ins Train_IndexTensor:$indices, Train_FloatTensor:$weight);
  dag options = (ins OptionalAttr<I64Attr>:$padding_index,
                     UnitAttr:$scale_by_frequency);
}

def Train_EmbeddingOp : Train_TableOp<"embedding", [
    AllElementTypesMatch<["weight", "result"]>, MovesElements,
    Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Looks up rows of a table";
  let description = [{
    `y[…, :] = weight[indices[…], :]`. An index outside `[0, rows)` is an error
    (N13). The attributes are for backward.
  }];
  let arguments = !con(lookup, options);
  let results = (outs Train_FloatTensor:$result);
}

def Train_EmbeddingBackwardOp : Train_TableOp<"embedding_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of an embedding table";
  let description = [{
    Each row is +0 plus the rows of `gradient` that looked it up, by ascending
    position (N10). With `scale_by_frequency`, a row that has such terms is then
    divided by their number. The row `padding_index` is 0. Only the shape and
    the type of `weight` matter. An index out of range is an error.
  }];
  let arguments = !con(lookup, (ins Train_FloatTensor:$gradient), options);
  let results = (outs Train_FloatTensor:$result);
}

class Train_BagOp<string mnemonic, list<Trait> traits>
    : Train_TableOp<mnemonic,
                    traits # [AccumulatingOpInterface, AttrSizedOperandSegments]> {
  dag bags = (ins Optional<Train_IndexTensor>:$offsets,
                  Optional<Train_FloatTensor>:$scales, Train_BagMode:$mode,
                  UnitAttr:$include_last_offset);
  string bagsSyntax = " (`offsets` $offsets^)? (`scales` $scales^)?";
}

def Train_EmbeddingBagOp : Train_BagOp<"embedding_bag", [
    Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Combines the rows of a table that each bag looks up";
  let description = [{
    Without `offsets`, each row of the matrix `indices` is a bag. With them
    `indices` is a vector, and a bag runs from its offset to the next, or to the
    end. With `include_last_offset` the last offset starts no bag. An index equal
    to `padding_index` is in no bag.

    Each index in a bag gives the term `weight[index, :] · scale`. Only a `sum`
    may have `scales`, which have the shape of the indices.

    | mode | a bag of `n` terms gives |
    |---|---|
    | `sum` | +0 plus the terms, by ascending position (N10) |
    | `mean` | that sum, divided by `n` |
    | `max` | their `max`, column by column |

    An empty bag gives 0. An index outside `[0, rows)` is an error (N13), and so
    are offsets that do not start at 0, descend, or exceed the number of indices.
  }];
  let arguments = !con(lookup, bags, options);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$mode $indices `,` $weight" # bagsSyntax;
}

def Train_EmbeddingBagBackwardOp
    : Train_BagOp<"embedding_bag_backward", [Train_Backward]> {
  let summary = "The gradients of an embedding bag";
  let description = [{
    The table's gradient is that of `train.embedding_backward`, where each index
    in a bag has a term made from that bag's `dy`:

    | mode | term |
    |---|---|
    | `sum` | `dy · scale` |
    | `mean` | `dy / n` |
    | `max` | in each column, `dy` for the first row that equals the `max` or is NaN, and else 0 |

    If there are `scales`, their gradient follows: `Σ dy · weight[index, :]`, or 0
    for an index in no bag.
  }];
  let arguments = !con(lookup, (ins Train_FloatTensor:$gradient), bags, options);
  let results = (outs Train_FloatTensor:$weight_gradient,
                      Optional<Train_FloatTensor>:$scales_gradient);
  let syntax = "$mode $indices `,` $weight `,` $gradient" # bagsSyntax;
}

#endif // HALFULP_DIALECT_TRAIN_EMBEDDING_TD
