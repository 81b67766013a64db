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

// A seed whose type the custom form leaves out.
def Train_BuildableSeed
    : Type<Train_Seed.predicate, Train_Seed.summary, Train_Seed.cppType>,
      BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getI64Type())">;

def Train_RandomOp : Train_TensorOp<"random", [CheapToRecompute]> {
  let summary = "Random integers below a bound";
  let description = [{
    For `i32`, element `i` in row-major order draws the Philox word for the seed,
    `stream` and the index `i` (N12). For `i64` it draws those for `2i` and
    `2i + 1`, as its low and its high half. The result is the remainder of that
    by `bound`, with both taken as unsigned numbers of the result's width. A
    `bound` of 0 leaves all the bits.

    Other distributions are arithmetic on this one. For example, a bound of 2²⁴
    and a factor of 2⁻²⁴ give an f32 that is uniform from 0 up to 1.
  }];
  let arguments = (ins I64:$bound, Train_BuildableSeed:$seed,
                       Variadic<Index>:$sizes, I32Attr:$stream);
  let results = (outs Train_IndexTensor:$result);
  let assemblyFormat = [{
    `below` $bound `seed` $seed (`sizes` `` `(` $sizes^ `)`)? attr-dict `:` type($result)
  }];
}

#endif // HALFULP_DIALECT_TRAIN_RANDOM_TD
