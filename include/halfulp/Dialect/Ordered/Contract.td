#ifndef HALFULP_DIALECT_ORDERED_CONTRACT_TD
#define HALFULP_DIALECT_ORDERED_CONTRACT_TD

include "halfulp/Dialect/Ordered/Base.td"

def Ordered_FactorTensor : RankedTensorOf<[F8E4M3FN, F8E5M2, BF16, F16, F32, F64]>;

class Ordered_ContractionOp<string mnemonic, list<Trait> traits = []>
    : Ordered_SingleResultOp<mnemonic, traits # [
        DeclareOpInterfaceMethods<MatrixProductOpInterface>,
        ContractionOpInterface]> {
  dag factors = (ins Ordered_FactorTensor:$lhs, Ordered_FactorTensor:$rhs,
                     Variadic<Ordered_Scales>:$chain_scales);
  dag order = (ins Ordered_WideTensor:$init,
                   ConfinedAttr<I64Attr, [IntPositive]>:$segment,
                   UnitAttr:$chained);
  let results = (outs Ordered_WideTensor:$result);
  string factorsSyntax = [{
    `segment` $segment (`chained` $chained^)?
    `ins` `` `(` $lhs `,` $rhs `:` type($lhs) `,` type($rhs) `)`
    (`scales` `` `(` $chain_scales^ `:` type($chain_scales) `)`)?
  }];
}

def Ordered_ContractOp : Ordered_ContractionOp<"contract"> {
  let summary = "A batch of matrix products, in segments";
  let description = [{
    Multiplies `[…, m, k]` by `[…, k, n]`. Each `segment` terms are one chain of
    the target's multiply-adds from +0, and the segments are added to +0 in
    ascending order. Narrow factors stay narrow, so that a matrix unit can take
    them. Either both factors are FP8 or neither is, and a GPU without a matrix
    unit for FP8 multiplies it as f16.

    With `chained`, `segment` is a multiple of 128, and each 128 terms are a
    chain. A segment's `sum` starts at +0, and each chain makes it
    `fma(chain, a · b, sum)`. `a` and `b` are 1, or the chain's elements of the two
    `scales`, which are `[…, m, chains]` and `[…, chains, n]`. `a · b` is in f32.
  }];
  let arguments = !con(factors, order);
  let assemblyFormat = factorsSyntax # outsSyntax;
}

def Ordered_Grouping : I32EnumAttr<"Grouping", "what is cut into groups", [
  I32EnumAttrCase<"Rows", 0, "rows">,
  I32EnumAttrCase<"Terms", 1, "terms">
]> {
  let cppNamespace = "::halfulp::ordered";
}

def Ordered_GroupedContractOp : Ordered_ContractionOp<"grouped_contract",
    [AttrSizedOperandSegments]> {
  let summary = "A matrix product for each group, of sizes known only at run time";
  let description = [{
    Each of `G` groups is an `ordered.contract` of its own.

    | grouped | factors | result |
    |---|---|---|
    | `rows` | `[m, k]` and `[G, k, n]` | `[m, n]`, where each row meets its group's matrix |
    | `terms` | `[m, k]` and `[k, n]` | `[G, m, n]`, each over its group's terms |

    Each group starts where the one before ends. A group of terms first has its size
    rounded up to `multiple`, which with `scales` is 128. `scales` have their factors'
    shapes, with chains for `k`. A sum is then multiplied by its group's `group_scale`,
    of `[G]`, and `bias`, of `[G, n]`, is added.

    It is an error at run time if a size is negative, or if the groups do not end at
    `m` or `k`; with a `multiple` above 1 they may end sooner. No access is then out of bounds.
  }];
  let arguments = !con(factors,
                       (ins Ordered_GroupSizes:$group_sizes,
                            Optional<1DTensorOf<[F32]>>:$group_scale,
                            Optional<2DTensorOf<[F32, F64]>>:$bias),
                       order,
                       (ins Ordered_Grouping:$grouping,
                            DefaultValuedAttr<ConfinedAttr<I64Attr, [IntPositive]>, "1">:$multiple));
  let assemblyFormat =
      "$grouping `` `(` $group_sizes `:` type($group_sizes) `)`" # factorsSyntax # [{
    (`scale` `` `(` $group_scale^ `:` type($group_scale) `)`)?
    (`bias` `` `(` $bias^ `:` type($bias) `)`)?
  }] # outsSyntax;
}

#endif // HALFULP_DIALECT_ORDERED_CONTRACT_TD
