#ifndef HALFULP_DIALECT_ORDERED_OPS_TD
#define HALFULP_DIALECT_ORDERED_OPS_TD

include "halfulp/Dialect/Ordered/Contract.td"
include "halfulp/Dialect/Ordered/Quantize.td"

def Ordered_Combiner : I32EnumAttr<"Combiner", "how two terms combine", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Max", 1, "max">,
  I32EnumAttrCase<"Min", 2, "min">,
  I32EnumAttrCase<"Mul", 3, "mul">
]> {
  let cppNamespace = "::halfulp::ordered";
}

def Ordered_TermTensor : RankedTensorOf<[F32, F64, I8, I16, I32, I64]>;

def Ordered_ReduceOp : Ordered_SingleResultOp<"reduce",
    [AllElementTypesMatch<["input", "init"]>]> {
  let summary = "Reduces one dimension in lanes and a tree";
  let description = [{
    A lane sum adds term `i` to lane `i mod 128`, in ascending order from +0.
    Then for `h` = 64, 32, … 1, each lane `j < h` adds lane `j + h`. The result
    is the lane sum of the lane sums of blocks of 8192 terms.

    `max` and `min` start from the type's least and greatest value. They take
    integers as signed, and are NaN if a term is. `mul` has the order of a sum,
    and starts from 1.
  }];
  let arguments = (ins Ordered_Combiner:$combiner, Ordered_TermTensor:$input,
                       Ordered_TermTensor:$init, I64Attr:$dimension);
  let results = (outs Ordered_TermTensor:$result);
  let assemblyFormat =
      "$combiner `along` $dimension `ins` `` `(` $input `:` type($input) `)`"
      # outsSyntax;
}

def Ordered_ScanOp : Ordered_SingleResultOp<"scan",
    [AllElementTypesMatch<["input", "init"]>]> {
  let summary = "An inclusive scan, in blocks";
  let description = [{
    Each block of 32 terms is summed in sequence from +0. A result is
    `carry + partial sum`. The carry starts at +0, and then is the last result
    of the block before. With `reverse`, all is counted from the end.

    Another `combiner` takes the place of the addition, and starts as in
    `ordered.reduce`.
  }];
  let arguments = (ins Ordered_Combiner:$combiner, Ordered_TermTensor:$input,
                       Ordered_TermTensor:$init, I64Attr:$dimension,
                       UnitAttr:$reverse);
  let results = (outs Ordered_TermTensor:$result);
  let assemblyFormat = [{
    $combiner `along` $dimension (`reverse` $reverse^)?
    `ins` `` `(` $input `:` type($input) `)`
  }] # outsSyntax;
}

def Ordered_SortOp : Ordered_SingleResultOp<"sort"> {
  let summary = "The order of each row's keys";
  let description = [{
    Row `r` of the result lists the positions in row `r` of `keys`, by ascending
    signed key. Equal keys keep their order, so there is one right result.
  }];
  let arguments = (ins 2DTensorOf<[I32, I64]>:$keys, 2DTensorOf<[I64]>:$init);
  let results = (outs 2DTensorOf<[I64]>:$result);
  let assemblyFormat = "`ins` `` `(` $keys `:` type($keys) `)`" # outsSyntax;
}

def Ordered_Rows : 2DTensorOf<[F32, F64, I64]>;

def Ordered_ScatterOp : Ordered_SingleResultOp<"scatter",
    [AllElementTypesMatch<["updates", "init"]>]> {
  let summary = "Combines rows by their destination";
  let description = [{
    Row `r` of the result combines row `r` of `start` with each row `i` of
    `updates` for which `indices[i] = r`, by ascending `i`. An index outside the
    result changes nothing. Without `start`, a row starts as in `ordered.reduce`.
  }];
  let arguments = (ins Ordered_Combiner:$combiner, 1DTensorOf<[I64]>:$indices,
                       Ordered_Rows:$updates, Optional<Ordered_Rows>:$start,
                       Ordered_Rows:$init);
  let results = (outs Ordered_Rows:$result);
  let assemblyFormat = [{
    $combiner
    `ins` `` `(` $indices `,` $updates `:` type($indices) `,` type($updates) `)`
    (`start` `` `(` $start^ `:` type($start) `)`)?
  }] # outsSyntax;
}

def Ordered_DotOp : Ordered_SingleResultOp<"dot"> {
  let summary = "Sums of products that share no factor, in segments";
  let description = [{
    Multiplies `[k, …]` by `[k, …]` element for element, and sums over `k`. Each
    `segment` terms are one chain of fused multiply-adds from +0, and the
    segments are added to +0 in ascending order. No target uses a matrix unit
    for it, since no row meets more than one column.
  }];
  let arguments = (ins Ordered_FloatTensor:$lhs, Ordered_FloatTensor:$rhs,
                       Ordered_WideTensor:$init,
                       ConfinedAttr<I64Attr, [IntPositive]>:$segment);
  let results = (outs Ordered_WideTensor:$result);
  let assemblyFormat = [{
    `segment` $segment `ins` `` `(` $lhs `,` $rhs `:` type($lhs) `,` type($rhs) `)`
  }] # outsSyntax;
}

// `bias` has an element for each score. A back end computes those where it needs
// them, so that they never take memory.
class Ordered_AttentionBaseOp<string mnemonic>
    : Ordered_Op<mnemonic, [
        AttrSizedOperandSegments,
        DeclareOpInterfaceMethods<MatrixProductOpInterface>,
        AllElementTypesMatch<["query", "key", "value"]>]> {
  dag factors = (ins Ordered_FloatTensor:$query, Ordered_FloatTensor:$key,
                     Ordered_FloatTensor:$value);
  dag options = (ins Optional<Ordered_WideTensor>:$bias,
                     Optional<0DTensorOf<[I64]>>:$seed,
                     Variadic<Ordered_WideTensor>:$init, F64Attr:$scale,
                     UnitAttr:$causal, DefaultValuedAttr<F64Attr, "0.0">:$dropout,
                     DefaultValuedAttr<I32Attr, "0">:$stream);
  let results = (outs Variadic<Ordered_WideTensor>:$results);
  string optionsSyntax = [{
    (`bias` $bias^)? (`seed` $seed^)? (`causal` $causal^)?
    `outs` `` `(` $init `)` attr-dict `:` functional-type(operands, results)
  }];
}

def Ordered_AttentionOp : Ordered_AttentionBaseOp<"attention"> {
  let summary = "Attention as an online softmax";
  let description = [{
    Gives the result and the `lse` of `train.attention`, by the same steps.
    `bias` is its floating mask; for an `i1` mask it is 0 or −∞.
  }];
  let arguments = !con(factors, options);
  let assemblyFormat = "$query `,` $key `,` $value" # optionsSyntax;
}

def Ordered_AttentionBackwardOp : Ordered_AttentionBaseOp<"attention_backward"> {
  let summary = "The gradients of attention";
  let description = [{
    Gives `dQ`, `dK` and `dV` of `train.attention_backward`, by the same steps,
    with its `D` as `delta`.
  }];
  let arguments = !con(factors,
                       (ins Ordered_FloatTensor:$gradient,
                            Ordered_WideTensor:$lse, Ordered_WideTensor:$delta),
                       options);
  let assemblyFormat =
      "$query `,` $key `,` $value `,` $gradient `,` $lse `,` $delta"
      # optionsSyntax;
}

#endif // HALFULP_DIALECT_ORDERED_OPS_TD
