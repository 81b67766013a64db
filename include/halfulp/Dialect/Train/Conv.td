#ifndef HALFULP_DIALECT_TRAIN_CONV_TD
#define HALFULP_DIALECT_TRAIN_CONV_TD

include "halfulp/Dialect/Train/Attributes.td"

class Train_ConvolutionOp<string mnemonic, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits # [AccumulatingOpInterface]> {
  dag geometry = (ins DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$padding,
                      OptionalAttr<DenseI64ArrayAttr>:$end_padding,
                      DenseI64ArrayAttr:$dilations,
                      DefaultValuedAttr<I64Attr, "1">:$groups,
                      UnitAttr:$transposed,
                      OptionalAttr<DenseI64ArrayAttr>:$output_padding);
  string geometrySyntax = [{
    (`transposed` $transposed^)? `strides` $strides `padding` $padding
    (`to` $end_padding^)? `dilations` $dilations (`groups` $groups^)?
    (`output_padding` $output_padding^)?
  }];
  let extraClassDeclaration = [{
    /// The zeros after spatial dimension `axis`, less its output padding.
    int64_t getPaddingAfter(size_t axis) {
      return getEndPadding().value_or(getPadding())[axis] -
             (getOutputPadding() ? (*getOutputPadding())[axis] : 0);
    }
  }];
}

def Train_ConvOp : Train_ConvolutionOp<"conv", [
    Autocast<"Low", "Low">, Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "A convolution, or its transpose";
  let description = [{
    Takes `x` of `[batch, groups · c, i…]`, `W` of `[groups · f, c, k…]` and a
    bias of `[groups · f]`, and gives `y` of `[batch, groups · f, o…]`. The batch
    may be absent. There are as many spatial dimensions as `strides`.

    Along each, *tap* `k` of the window at `o` is at position
    `i = o · stride + k · dilation − padding`. There are as many windows as fit
    in the input with `padding` zeros before it and `end_padding` after it, which
    by default is `padding`. Within each group:

    ```text
    y[n, f, o…] = x[n, c, i…] ⊙ W[f, c, k…] + b[f]     over (k…, c)
    ```

    The terms are in row-major order. After the channels of each tap come terms
    `0 · 0`, up to a multiple of the target's channel block (N10). A tap outside
    `x` is a term `0 · W`. The bias joins before the rounding.

    With several groups and `c = 1` the convolution is *depthwise*: it has no
    channel block, and its multiply-adds are FMAs on every target. So with
    several groups, `c` must be static.

    With `transposed`, `x` and `y` swap shapes and the bias has `groups · c`
    elements. The product is then `dx` of `train.conv_backward` with `x` for
    `dy`, in forward segments. A spatial size of the result is the least for
    which the windows fit, plus `output_padding`.
  }];
  let arguments = !con((ins Train_FloatTensor:$input, Train_FloatTensor:$weight,
                            Optional<Train_FloatTensor>:$bias), geometry);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `,` $weight (`,` $bias^)?" # geometrySyntax;
}

def Train_ConvBackwardOp : Train_ConvolutionOp<"conv_backward", [Train_Backward]> {
  let summary = "The gradients of a convolution";
  let description = [{
    With the names and the attributes of `train.conv`:

    ```text
    dx[n, c, i…] = dy[n, f, o…] ⊙ W[f, c, k…]     over (o…, f)
    dW[f, c, k…] = x[n, c, i…] ⊙ dy[n, f, o…]     over (n, o…)
    db[f]        = Σ dy[n, f, o…]                 over (n, o…)
    ```

    For `dx`, `o` ascends through the integers at which a window would have a tap
    at `i`, so `k` descends. One outside `dy` gives terms `0 · W`, but a tap that
    the stride skips gives none. `f` is padded to the channel block. For `dW`, a
    tap outside `x` is a term `0 · dy`.

    With `transposed`, `dx` is the plain convolution of `dy`, in the segments of
    an input gradient, and `x` and `dy` swap places in `dW`.

    `db` is there whether or not `bias` is. Without one, it keeps the type that
    it is written with. An unused result is not computed.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_FloatTensor:$weight,
                            Optional<Train_FloatTensor>:$bias), geometry);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Train_FloatTensor:$weight_gradient,
                      Train_FloatTensor:$bias_gradient);
  let syntax = "$gradient `,` $input `,` $weight (`,` $bias^)?" # geometrySyntax;
}

#endif // HALFULP_DIALECT_TRAIN_CONV_TD
