#ifndef HALFULP_DIALECT_TRAIN_QUANTIZE_TD
#define HALFULP_DIALECT_TRAIN_QUANTIZE_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_Scales : RankedTensorOf<[F32]>;

def Train_QuantizeOp : Train_TensorOp<"quantize", [
    AttrSizedOperandSegments, RoundsExplicitly]> {
  let summary = "Makes a row copy of a matrix, a column copy, or both";
  let description = [{
    The input is a matrix, or a batch of rank 3. A *copy* has *lines* of *terms*:
    the row copy's lines are the input's rows, and the column copy's its columns.
    Each is quantized from the input. The results are the parts of the row copy,
    those of the column copy, and then, if either has a tensor scale, the
    input's `amax`.

    | part | shape | type | a copy has it |
    |---|---|---|---|
    | data | `[…, lines, terms]` | `f8E4M3FN` or `f8E5M2`; for `e2m1`, half as many `i8`, each with an even term in its low half | always |
    | block scales | `[…, blocks of lines, blocks of terms]` | `f8E8M0FNU` or `f8E4M3FN` under those rules, else `f32` | if it has blocks |
    | tensor scale | `[…]` | `f32` | if it has no blocks, or under the rule `e4m3` |

    **Terms.** They are the input's elements in f32, padded with +0 to a multiple
    of `P`, which is the block's terms, or 16 without blocks. With `hadamard`,
    which only a column copy has, each 16 terms are multiplied by the signs
    `+++-+------+-+--`. Then for `h` = 1, 2, 4, 8, each pair `(a, b)` at `j` and
    `j + h`, where `j & h = 0`, becomes `(a + b, a − b)`. Each is multiplied by
    1/4, and rounded to bf16.

    **Scales.** `A` is the largest magnitude of a matrix's terms, and `b` that of
    the block, or `A` without blocks. Each is 0 if there are no terms, and NaN if
    a term is. `M` is the format's largest number, and `min(t)` is `t`, or the
    largest f32 if `t` is infinite. All steps are in f32.

    | rule | multiplier `s` | stored |
    |---|---|---|
    | `delayed` | the operand `scale` | `1 / s` |
    | `current` | `min(M / b)`, or 1 if `b` is 0 | `1 / s` |
    | `power_of_two` | the same, with its fraction bits cleared | `1 / s` |
    | `e8m0` | `2^−e` | `2^e`, the least power of two from 2⁻¹²⁷ up that is at least `b · (1/M)` |
    | `e4m3` | `min(1 / (d · (1/G)))`, where `G = min((448 · M) / A)`, or 1 if `A` is 0 or not finite | for the block, `d = b · (G · (1/M))` as an E4M3 value; for the tensor, `A` |

    Where `b` is not finite the stored scale is NaN, and `s` is 1 unless it is
    delayed. Under `e4m3` the tensor scale is NaN too. The operand `amax`, which a
    previous result can supply, is taken for `A` without a Hadamard transform, and is
    then the result `amax` too.

    **Values.** `term · s` is clamped to ±`M`, and rounded to nearest even. It
    keeps its sign, also when it becomes zero. NaN gives the byte 0x7F, or +0 in
    `e2m1`. With `stochastic`, a magnitude that lies the fraction `f` of the way
    from one number of the format to the next rounds up if `u < f · 2¹⁶`. `u` is the
    low or, for an odd `i`, the high half of the Philox word for `i / 2` (N12),
    where `i` is the term's row-major position in the padded copy. The row copy
    draws from `stream`, and the column copy from `stream + 1`.

    **Groups.** `group_sizes` cuts one matrix's rows into `G` groups, as in
    `train.grouped_linear`. Each is quantized as a matrix of its own, so whatever
    is `[…]` above is `[G]`. In the column copy each group's terms are padded, and
    follow those of the group before. It has `P · ⌊(rows + G · (P − 1)) / P⌋` terms;
    the data and the scales that no group takes are zero bytes.

    ```mlir
    func.func @example(%x: tensor<40x70xbf16>) -> tensor<70x64xf8E4M3FN> {
      %rows:2, %columns:2 = train.quantize %x
          rows <e4m3, scale = e8m0, block = 1x32> columns <e4m3, scale = e8m0, block = 1x32>
          : (tensor<40x70xbf16>) -> (tensor<40x96xf8E4M3FN>, tensor<40x3xf8E8M0FNU>,
                                     tensor<70x64xf8E4M3FN>, tensor<70x2xf8E8M0FNU>)
      return %columns#0 : tensor<70x64xf8E4M3FN>
    }
    ```
  }];
  let arguments = (ins Train_FloatTensor:$input,
                       Optional<Train_GroupSizes>:$group_sizes,
                       Optional<Train_Scales>:$scale, Optional<Train_Scales>:$amax,
                       Optional<Train_Seed>:$seed,
                       OptionalAttr<Train_QuantizerAttr>:$rows,
                       OptionalAttr<Train_QuantizerAttr>:$columns,
                       DefaultValuedAttr<I32Attr, "0">:$stream);
  let results = (outs Variadic<Train_CopyPart>:$parts);
  let syntax = [{
    $input (`groups` $group_sizes^)? (`rows` $rows^)? (`columns` $columns^)?
    (`scale` $scale^)? (`amax` $amax^)? (`seed` $seed^)?
  }];
  let extraClassDeclaration = [{
    /// The parts of a copy. There are none if the op does not make it.
    ::mlir::ResultRange getRowCopy();
    ::mlir::ResultRange getColumnCopy();
    /// The result `amax`, or null.
    ::mlir::Value getMeasured();
  }];
}

def Train_DequantizeOp : Train_TensorOp<"dequantize", [AttrSizedOperandSegments]> {
  let summary = "The numbers that a row copy stands for";
  let description = [{
    Gives `q · stored` for each value `q` and its stored scale, or under the rule
    `e4m3`, `q · ((d · A) · (1 / (448 · M)))`. The padding is left out: `terms` is
    the result's last size, if that is dynamic. `group_sizes` are those that the
    copy was made with. They choose each line's tensor scale, and are not read if there is none.

    A column copy without groups is a row copy of the transpose. A Hadamard
    transform is not undone.
  }];
  let arguments = (ins Variadic<Train_CopyPart>:$copy,
                       Optional<Train_GroupSizes>:$group_sizes,
                       Optional<Index>:$terms, Train_QuantizerAttr:$quantizer);
  let results = (outs RankedTensorOf<[F32]>:$result);
  let syntax = [{
    `(` $copy `)` $quantizer (`groups` $group_sizes^)? (`terms` $terms^)?
  }];
}

def Train_QuantizedMatmulOp : Train_TensorOp<"quantized_matmul", [
    AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<AccumulatingOpInterface, ["getTermType"]>]> {
  let summary = "One of a linear layer's three products, from two quantized copies";
  let description = [{
    Element `(i, j)` sums over line `i` of `lhs` and line `j` of `rhs`, which
    have the recipe's two quantizers for `role`. Batches are of one size. With
    `transposed`, the result's last two dimensions are swapped.

    **Factors.** A value is multiplied by its block's `e8m0` or `e4m3` scale, and
    rounded to bf16. That is exact unless the product lies outside bf16's normal
    range. If either copy has such scales, or is in `e2m1`, both factors are bf16.
    Otherwise they are FP8, which a GPU without a matrix unit for it multiplies as f16.

    **Sums.** They are a contraction of that role (N10). If a block has an f32 scale, or
    FP8 goes through a matrix unit, each segment is cut into chains of 128 terms.
    The segment's `sum` starts at +0, and each chain makes it `fma(chain, a · b, sum)`,
    where `a` and `b` are the two blocks' f32 scales, or 1. `a · b` is in f32.

    **Result.** If either copy has a tensor scale it is `sum · (a · b)`, with those
    for `a` and `b`, or `A · (1 / (448 · M))` under the rule `e4m3`. Then the bias is added.

    **Groups.** For `weight_gradient`, both copies are column copies with those
    groups, and the result has a matrix for each. For the other roles, `lhs` is a
    row copy with those groups, and `rhs` has a matrix for each. Only they may have
    a `bias`, of `[G, n]`.

    `save_original_input` is the layer's, and changes no bit.
  }];
  let arguments = (ins Variadic<Train_CopyPart>:$lhs, Variadic<Train_CopyPart>:$rhs,
                       Optional<Train_GroupSizes>:$group_sizes,
                       Optional<Train_FloatTensor>:$bias, Train_Role:$role,
                       Train_RecipeAttr:$recipe, UnitAttr:$transposed,
                       UnitAttr:$save_original_input);
  let results = (outs Train_WideTensor:$result);
  let syntax = [{
    $role `(` $lhs `)` `,` `(` $rhs `)` (`groups` $group_sizes^)? (`bias` $bias^)?
    (`transposed` $transposed^)? `recipe` $recipe
    (`save_original_input` $save_original_input^)?
  }];
  let extraClassDeclaration = [{
    ContractionRole getContractionRole() {
      return static_cast<ContractionRole>(getRole());
    }
    Recipe::Product getQuantizers() {
      return getRecipe()[getContractionRole()];
    }
  }];
}

#endif // HALFULP_DIALECT_TRAIN_QUANTIZE_TD
