#ifndef HALFULP_DIALECT_TRAIN_POOL_TD
#define HALFULP_DIALECT_TRAIN_POOL_TD

include "halfulp/Dialect/Train/Attributes.td"

defvar Train_MaxPoolTraits = [
    MovesElements, Train_Differentiable, TypeRuleOpInterface]<Trait>;
defvar Train_AveragePoolTraits = [
    AccumulatingOpInterface, Train_Differentiable, TypeRuleOpInterface]<Trait>;

defvar Train_MaxWindows = (ins
    DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
    DenseI64ArrayAttr:$padding, DenseI64ArrayAttr:$dilations, UnitAttr:$ceil_mode);
defvar Train_MaxWindowsSyntax = [{
  `window` $window `strides` $strides `padding` $padding `dilations` $dilations
  (`ceil_mode` $ceil_mode^)?
}];

defvar Train_AverageWindows = (ins
    DenseI64ArrayAttr:$window, DenseI64ArrayAttr:$strides,
    DenseI64ArrayAttr:$padding, UnitAttr:$ceil_mode, UnitAttr:$count_padding,
    OptionalAttr<I64Attr>:$divisor);
defvar Train_AverageWindowsSyntax = [{
  `window` $window `strides` $strides `padding` $padding
  (`ceil_mode` $ceil_mode^)? (`count_padding` $count_padding^)?
  (`divisor` $divisor^)?
}];

class Train_AdaptivePoolOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits> {
  let arguments = (ins Train_FloatTensor:$input, DenseI64ArrayAttr:$sizes,
                       Variadic<Index>:$dynamic_sizes);
  let syntax = "$input `to` custom<DynamicIndexList>($dynamic_sizes, $sizes)";
}

class Train_PoolBackwardOp<string mnemonic>
    : Train_TensorOp<mnemonic, [AccumulatingOpInterface, Train_Backward]> {
  let results = (outs Train_FloatTensor:$result);
  let extraClassDefinition = [{
    ::mlir::Value $cppClass::getPrimal(::mlir::OpResult) { return getInput(); }
    bool $cppClass::readsElements(::mlir::OpResult, ::mlir::OpOperand &operand) {
      return &operand != &getInputMutable();
    }
  }];
}

def Train_MaxPoolOp : Train_TensorOp<"max_pool", Train_MaxPoolTraits> {
  let summary = "The greatest element of each window";
  let description = [{
    Pools the last dimensions, one for each entry of `window`. Along each, *tap*
    `k` of the window at `o` is at position `o · stride + k · dilation − padding`.
    There are as many windows as fit in the input with `padding` on both sides,
    which is at most half of what a window spans. `ceil_mode` adds a last one
    that does not fit, if it starts before the input ends.

    Of a window's taps inside the input, in row-major order, the last NaN wins,
    or else the first of the greatest, with −0 equal to +0. `indices` has its
    row-major position in the pooled dimensions. A window with no such tap gives
    −∞ and −1.

    Under autocast a pool follows its operand. PyTorch's `cpu` policy runs most
    pools of three dimensions in f32, so the importer edits the policy for those.
  }];
  let arguments = !con((ins Train_FloatTensor:$input), Train_MaxWindows);
  let results = (outs Train_FloatTensor:$result, Train_IndexTensor:$indices);
  let syntax = !strconcat("$input", Train_MaxWindowsSyntax);
}

def Train_MaxPoolBackwardOp : Train_PoolBackwardOp<"max_pool_backward"> {
  let summary = "The gradient of a max pool";
  let description = [{
    Each element is +0 plus `dy` of each window that has a tap there and has its
    position in `indices`, by ascending position of the window (N10). Only the
    shape and the type of `input` matter.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_IndexTensor:$indices), Train_MaxWindows);
  let syntax =
      !strconcat("$gradient `,` $input `,` $indices", Train_MaxWindowsSyntax);
}

def Train_AveragePoolOp : Train_TensorOp<"average_pool", Train_AveragePoolTraits> {
  let summary = "The mean of each window";
  let description = [{
    `y = (Σ x) / n`, over the windows of `train.max_pool` with no dilation. The
    terms are all of a window's taps in row-major order, with +0 for one outside
    the input. `n` is `divisor` if there is one. Otherwise it counts the taps
    inside the input, and with `count_padding` those in its padding too.
  }];
  let arguments = !con((ins Train_FloatTensor:$input), Train_AverageWindows);
  let results = (outs Train_FloatTensor:$result);
  let syntax = !strconcat("$input", Train_AverageWindowsSyntax);
}

def Train_AveragePoolBackwardOp : Train_PoolBackwardOp<"average_pool_backward"> {
  let summary = "The gradient of an average pool";
  let description = [{
    Each element is +0 plus `dy / n` of each window that has a tap there, by
    ascending position of the window (N10). Only the shape and the type of
    `input` matter.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input),
                       Train_AverageWindows);
  let syntax =
      !strconcat("$gradient `,` $input", Train_AverageWindowsSyntax);
}

def Train_AdaptiveMaxPoolOp
    : Train_AdaptivePoolOp<"adaptive_max_pool", Train_MaxPoolTraits> {
  let summary = "A max pool to given sizes";
  let description = [{
    Pools the last dimensions to `sizes`, which may exceed the input's. Where `I`
    positions become `O`, the window at `o` runs from `⌊o · I / O⌋` up to
    `⌈(o + 1) · I / O⌉`. The rest is as for `train.max_pool`.
  }];
  let results = (outs Train_FloatTensor:$result, Train_IndexTensor:$indices);
}

def Train_AdaptiveMaxPoolBackwardOp
    : Train_PoolBackwardOp<"adaptive_max_pool_backward"> {
  let summary = "The gradient of an adaptive max pool";
  let description = [{
    As `train.max_pool_backward`, for a pool of the last `rank` dimensions.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_IndexTensor:$indices, I64Attr:$rank);
  let syntax = "$gradient `,` $input `,` $indices `rank` $rank";
}

def Train_AdaptiveAveragePoolOp
    : Train_AdaptivePoolOp<"adaptive_average_pool", Train_AveragePoolTraits> {
  let summary = "An average pool to given sizes";
  let description = [{
    `y = (Σ x) / n`, over the `n` elements of each window of
    `train.adaptive_max_pool`, in row-major order.
  }];
  let results = (outs Train_FloatTensor:$result);
}

def Train_AdaptiveAveragePoolBackwardOp
    : Train_PoolBackwardOp<"adaptive_average_pool_backward"> {
  let summary = "The gradient of an adaptive average pool";
  let description = [{
    As `train.average_pool_backward`, for a pool of the last `rank` dimensions.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       I64Attr:$rank);
  let syntax = "$gradient `,` $input `rank` $rank";
}

#endif // HALFULP_DIALECT_TRAIN_POOL_TD
