#ifndef HALFULP_DIALECT_TRAIN_RANDOM_TD
#define HALFULP_DIALECT_TRAIN_RANDOM_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_DropoutOp : Train_TensorOp<"dropout", [
    CheapToRecompute, Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Zeroes elements at random";
  let description = [{
    `y = x · keep`. `keep` is 0 where the Philox word for the seed, `stream` and
    the element's row-major index (N12), taken as unsigned, is less than
    `⌊probability · 2³²⌋`. Elsewhere it is `1 / (1 − probability)`, computed in
    f64. Each op that shares a seed should have a stream of its own.

    Backward: this same op on `dy`, so no mask is saved.
  }];
  let arguments = (ins Train_FloatTensor:$input, Train_Seed:$seed,
                       F64Attr:$probability, I32Attr:$stream);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `seed` $seed";
}

#endif // HALFULP_DIALECT_TRAIN_RANDOM_TD
