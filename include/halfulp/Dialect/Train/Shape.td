#ifndef HALFULP_DIALECT_TRAIN_SHAPE_TD
#define HALFULP_DIALECT_TRAIN_SHAPE_TD

include "halfulp/Dialect/Train/Attributes.td"

// An op that moves elements and changes none.
class Train_LayoutOp<string mnemonic, list<Trait> traits = []>
    : Train_TensorOp<mnemonic, traits # [
        AllElementTypesMatch<["input", "result"]>, CheapToRecompute, MovesElements,
        Train_Differentiable, TypeRuleOpInterface]> {
  let results = (outs Train_Tensor:$result);
  // `sizes` has a value for each dynamic size of the result.
  string sizesSyntax = " (`sizes` `` `(` $sizes^ `)`)?";
  let assemblyFormat =
      syntax # " attr-dict `:` type($input) `to` type($result)";
}

def Train_FullOp : Train_TensorOp<"full", [CheapToRecompute, MovesElements]> {
  let summary = "A tensor of one value";
  let description = "Converts `value` to the element type as `train.cast` does.";
  let arguments = (ins Train_Scalar:$value, Variadic<Index>:$sizes);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = [{
    $value (`sizes` `` `(` $sizes^ `)`)? attr-dict `:` type($value) `to` type($result)
  }];
}

def Train_IotaOp : Train_TensorOp<"iota", [CheapToRecompute]> {
  let summary = "The integers from 0";
  let arguments = (ins Variadic<Index>:$sizes);
  let results = (outs 1DTensorOf<[I64]>:$result);
  let assemblyFormat = "(`sizes` `` `(` $sizes^ `)`)? attr-dict `:` type($result)";
}

def Train_ReshapeOp : Train_LayoutOp<"reshape", [ViewsOperand]> {
  let summary = "The same elements, in row-major order, in another shape";
  let arguments = (ins Train_Tensor:$input, Variadic<Index>:$sizes);
  let syntax = "$input" # sizesSyntax;
}

def Train_BroadcastOp : Train_LayoutOp<"broadcast", [ViewsOperand]> {
  let summary = "Repeats along missing leading dimensions and static 1s";
  let description = "Backward: `Σ dy` over the dimensions that repeat.";
  let arguments = (ins Train_Tensor:$input, Variadic<Index>:$sizes);
  let syntax = "$input" # sizesSyntax;
}

def Train_TransposeOp : Train_LayoutOp<"transpose", [ViewsOperand]> {
  let summary = "Permutes dimensions";
  let description = "The result's dimension `i` is the input's `permutation[i]`.";
  let arguments = (ins Train_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let syntax = "$input $permutation";
}

def Train_SliceOp : Train_LayoutOp<"slice", [ViewsOperand]> {
  let summary = "Evenly spaced elements along one dimension";
  let description = [{
    `range` is `[offset, size, step]`, and lies within the input. The step is a
    positive constant.

    ```mlir
    func.func @example(%x: tensor<4x?xf32>, %size: index) -> tensor<4x?xf32> {
      %y = train.slice %x along 1 [1, %size, 2] : tensor<4x?xf32> to tensor<4x?xf32>
      return %y : tensor<4x?xf32>
    }
    ```
  }];
  let arguments = (ins Train_Tensor:$input, I64Attr:$dimension,
                       DenseI64ArrayAttr:$range, Variadic<Index>:$dynamic_range);
  let syntax =
      "$input `along` $dimension custom<DynamicIndexList>($dynamic_range, $range)";
}

def Train_SliceBackwardOp : Train_TensorOp<"slice_backward", [
    MovesElements, Train_Backward]> {
  let summary = "The gradient of a slice";
  let description = [{
    Zeros in the shape of `input`, with `gradient` where the slice lay.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       I64Attr:$dimension, DenseI64ArrayAttr:$range,
                       Variadic<Index>:$dynamic_range);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = [{
    $gradient `,` $input `along` $dimension
    custom<DynamicIndexList>($dynamic_range, $range) attr-dict
    `:` `(` type($gradient) `,` type($input) `)` `->` type($result)
  }];
}

def Train_PadOp : Train_LayoutOp<"pad"> {
  let summary = "Adds elements at both ends of one dimension";
  let description = [{
    `padding` is `[before, after]`, neither negative. `value` is converted to
    the element type as by `train.cast`.
  }];
  let arguments = (ins Train_Tensor:$input, Train_Scalar:$value,
                       I64Attr:$dimension, DenseI64ArrayAttr:$padding,
                       Variadic<Index>:$dynamic_padding);
  let assemblyFormat = [{
    $input `,` $value `along` $dimension
    custom<DynamicIndexList>($dynamic_padding, $padding) attr-dict
    `:` `(` type($input) `,` type($value) `)` `->` type($result)
  }];
}

def Train_ConcatOp : Train_TensorOp<"concat", [
    Autocast<"Promote", "Follow">, CheapToRecompute, MovesElements,
    SameOperandsAndResultElementType, Train_Differentiable,
    DeclareOpInterfaceMethods<TypeRuleOpInterface, ["needsOneElementType"]>]> {
  let summary = "Joins tensors along one dimension";
  let arguments = (ins Variadic<Train_Tensor>:$inputs, I64Attr:$dimension);
  let results = (outs Train_Tensor:$result);
  let syntax = "$inputs `along` $dimension";
}

#endif // HALFULP_DIALECT_TRAIN_SHAPE_TD
