#ifndef HALFULP_DIALECT_TRAIN_NORM_TD
#define HALFULP_DIALECT_TRAIN_NORM_TD

include "halfulp/Dialect/Train/Attributes.td"

def Train_LayerNormOp : Train_TensorOp<"layer_norm", [
    AttrSizedOperandSegments, Autocast<"Follow", "F32">,
    Train_AccumulatesWithStatistics, Train_Differentiable,
    DeclareOpInterfaceMethods<TypeRuleOpInterface, ["getPromotedOperands"]>]> {
  let summary = "Layer normalization";
  let description = [{
    Normalizes the `n` elements of the dimensions from `axis` on, which are the
    shape of the weight and the bias. The statistics have the dimensions before
    `axis`, and no gradient.

    ```text
    mean = (Σ x) / n
    c    = x − mean
    rstd = 1 / √((Σ c · c) / n + epsilon)
    y    = (c · rstd) · weight + bias
    ```

    An absent weight or bias is a step left out.
  }];
  let arguments = (ins Train_FloatTensor:$input,
                       Optional<Train_FloatTensor>:$weight,
                       Optional<Train_FloatTensor>:$bias, I64Attr:$axis,
                       DefaultValuedAttr<F64Attr, "1e-5">:$epsilon);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$mean,
                      Train_WideTensor:$rstd);
  let syntax = "$input (`weight` $weight^)? (`bias` $bias^)? `from` $axis";
}

def Train_LayerNormBackwardOp : Train_TensorOp<"layer_norm_backward", [
    AccumulatingOpInterface, AttrSizedOperandSegments,
    Train_BackwardWithStatistics]> {
  let summary = "The gradients of layer normalization";
  let description = [{
    Gives `dx`, then `dweight` if there is a weight, then `dbias` if there is a
    bias. Those two sum over the dimensions before `axis`.

    ```text
    h       = (x − mean) · rstd
    g       = dy · weight
    dx      = ((g − (Σ g) / n) − h · ((Σ g · h) / n)) · rstd
    dweight = Σ dy · h
    dbias   = Σ dy
    ```
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_WideTensor:$mean, Train_WideTensor:$rstd,
                       Optional<Train_FloatTensor>:$weight,
                       Optional<Train_FloatTensor>:$bias, I64Attr:$axis);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Variadic<Train_FloatTensor>:$parameter_gradients);
  let syntax = [{
    $gradient `,` $input `,` $mean `,` $rstd
    (`weight` $weight^)? (`bias` $bias^)? `from` $axis
  }];
  let extraClassDeclaration = [{
    /// These are null where the parameter is absent.
    ::mlir::Value getWeightGradient() {
      return getWeight() ? getParameterGradients().front() : ::mlir::Value();
    }
    ::mlir::Value getBiasGradient() {
      return getBias() ? getParameterGradients().back() : ::mlir::Value();
    }
  }];
}

def Train_SoftmaxOp : Train_TensorOp<"softmax", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Softmax along a dimension";
  let description = "`e = exp(x − max x)` and `y = e / Σ e`.";
  let arguments = (ins Train_FloatTensor:$input, I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `along` $dimension";
}

def Train_SoftmaxBackwardOp : Train_TensorOp<"softmax_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of softmax";
  let description = [{
    `dx = y · (dy − Σ dy · y)`, where `y` is the rounded result. Only the shape
    and the type of `input` matter.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_FloatTensor:$output, I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `,` $output `along` $dimension";
}

#endif // HALFULP_DIALECT_TRAIN_NORM_TD
