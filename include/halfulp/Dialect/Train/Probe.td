#ifndef HALFULP_DIALECT_TRAIN_PROBE_TD
#define HALFULP_DIALECT_TRAIN_PROBE_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_Fault : 0DTensorOf<[I32]>;
def Train_AnyFloatTensor
    : RankedTensorOf<[Train_Float, F8E4M3FN, F8E5M2, F8E8M0FNU]>;
def Train_Measurement : 1DTensorOf<[F64]>;

def Train_CheckFiniteOp : Train_TensorOp<"check_finite", [AttrSizedOperandSegments]> {
  let summary = "Looks for an infinity or a NaN that its sources do not explain";
  let description = [{
    A number's *grade* is 0 if it is finite, 1 if it is infinite and 2 if it is
    NaN. With `mask`, a −∞ in `value` has the grade 0. Each of `sources`
    broadcasts to `value`, and an integer one is a grade already. An element is
    at fault if its grade is above those of all its sources.

    The result is `earlier`, unless that is absent or 0. Otherwise it is `base`
    plus the highest grade at fault, or 0 if there is none. So a chain of these
    ops gives its first fault, and one with only a `value` gives that tensor's
    grade. `base` is at most 2³¹ − 3.

    ```mlir
    func.func @example(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = train.log %x : (tensor<4xf32>) -> tensor<4xf32>
      %fault = train.check_finite %y from(%x) : (tensor<4xf32>, tensor<4xf32>) -> tensor<i32>
      train.raise %fault ["the logarithm of 0", "the logarithm of a negative number"] : tensor<i32>
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Train_AnyFloatTensor:$value,
                       Variadic<AnyTypeOf<[Train_FloatTensor, F32, F64, Train_Fault]>>:$sources,
                       Optional<Train_Fault>:$earlier,
                       DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative]>, "0">:$base,
                       UnitAttr:$mask);
  let results = (outs Train_Fault:$result);
  let syntax = [{
    $value (`mask` $mask^)? (`from` `` `(` $sources^ `)`)? (`after` $earlier^)?
  }];
}

def Train_RaiseOp : Train_Op<"raise", [MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the call with one of several messages";
  let description = [{
    If `fault` is `n`, the call fails with the `n`-th message, counted from 1, as
    it does on an index out of range (N13). Any other number does nothing.
  }];
  let arguments = (ins Train_Fault:$fault, StrArrayAttr:$messages);
  let assemblyFormat = "$fault $messages attr-dict `:` type($fault)";
}

def Train_MeasureOp : Train_TensorOp<"measure"> {
  let summary = "Compares a tensor with its exact values";
  let description = [{
    Let `y` be an element of `value`, and `x` that of `exact`. With `mask`, `x`
    counts as not finite where `y` is −∞. All steps are in f64, and the result has
    288 numbers:

    | place | number | over the elements where |
    |---|---|---|
    | 0 | `Σ (y − x) · (y − x)` | both are finite |
    | 1 | `Σ x · x` | both are finite |
    | 2 | the largest `abs(y − x) / ulp(x)`, or 0 | both are finite |
    | 3 | the largest `abs(x)`, or 0 | `x` is finite |
    | 4 | a count of overflows | `x` is finite, and `y` is not |
    | 5 | a count of flushes | `y` is 0, and `x` is finite and not 0 |
    | 6 | a count of subnormals | `y` is subnormal in its format |
    | 7 | a count | `x` is 0 |
    | 8 | a count | `x` is not finite |
    | `159 + e` | a count | `⌊log₂ abs(x)⌋`, clamped to −150 and 128, is `e` |

    Any other element gives a sum the term 0. `ulp(x)` is the spacing of the format
    of `value` at `x`, as if that format had no largest number.
  }];
  let arguments = (ins Train_FloatTensor:$value, RankedTensorOf<[F64]>:$exact,
                       UnitAttr:$mask);
  let results = (outs Train_Measurement:$result);
  let syntax = "$value (`mask` $mask^)? `against` $exact";
}

def Train_MeasureCopyOp : Train_TensorOp<"measure_copy", [AttrSizedOperandSegments]> {
  let summary = "Compares a quantized copy with its terms";
  let description = [{
    `train.measure` for the row copy of `input`, or with `columns` its column copy.
    Each `x` is a term as `train.quantize` defines it. Padding gives only terms of 0
    to the sums, unless a Hadamard transform mixes it with the input's elements.
    `y` is `q · u`, for the value `q` and the f32 scale `u` by which
    `train.dequantize` would multiply it.

    The format is the quantizer's, and is compared with `q` and with `x / u`: in
    the ulps, the subnormals and the histogram. There 1 stands for a `u` that is 0
    or not finite. A term also overflows if it *saturates*: `y` is not 0, and
    `abs(x / u)` is more than half an ulp above the format's largest number.
  }];
  let arguments = (ins Variadic<Train_CopyPart>:$copy,
                       Train_FloatTensor:$input,
                       Optional<Train_GroupSizes>:$group_sizes,
                       Train_QuantizerAttr:$quantizer, UnitAttr:$columns);
  let results = (outs Train_Measurement:$result);
  let syntax = [{
    `(` $copy `)` $quantizer `against` (`columns` $columns^):(`rows`)? $input
    (`groups` $group_sizes^)?
  }];
}

#endif // HALFULP_DIALECT_TRAIN_PROBE_TD
