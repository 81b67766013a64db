#ifndef HALFULP_DIALECT_TRAIN_SOFTMAX_TD
#define HALFULP_DIALECT_TRAIN_SOFTMAX_TD

include "halfulp/Dialect/Train/Attributes.td"
include "halfulp/Dialect/Train/Mask.td"

def Train_SoftmaxOp : Train_TensorOp<"softmax", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">, Train_Differentiable,
    MaskedOpInterface, TypeRuleOpInterface]> {
  let extraClassDeclaration = "::mlir::Value getMask() { return getInput(); }";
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

def Train_LogSoftmaxOp : Train_TensorOp<"log_softmax", [
    Autocast<"Follow", "F32">, Train_AccumulatesWithStatistics,
    Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Logarithm of softmax along a dimension";
  let description = [{
    ```text
    maximum = max x, or −∞ with no terms
    total   = Σ exp(x − maximum)
    y       = (x − maximum) − log(total)
    ```

    So a line of only −∞ gives NaNs, as in PyTorch. The two statistics lack the
    dimension, and have no gradient.
  }];
  let arguments = (ins Train_FloatTensor:$input, I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$maximum,
                      Train_WideTensor:$total);
  let syntax = "$input `along` $dimension";
}

def Train_LogSoftmaxBackwardOp : Train_TensorOp<"log_softmax_backward", [
    AccumulatingOpInterface, Train_BackwardWithStatistics]> {
  let summary = "The gradient of log-softmax";
  let description = [{
    `dx = dy − exp(x − maximum) · ((Σ dy) / total)`. It reads `x`, since the
    exponential of a rounded logarithm has few correct bits.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_WideTensor:$maximum, Train_WideTensor:$total,
                       I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `,` $maximum `,` $total `along` $dimension";
}

def Train_LogSumExpOp : Train_TensorOp<"logsumexp", [
    AccumulatingOpInterface, Autocast<"Follow", "F32">, Train_Differentiable,
    TypeRuleOpInterface]> {
  let summary = "Logarithm of a sum of exponentials over dimensions";
  let description = [{
    ```text
    m = max x, clamped to the finite numbers
    e = exp(x − m)
    y = log(Σ e) + m
    ```

    So no terms, or only −∞, give −∞, and a term of +∞ gives +∞.
  }];
  let arguments = (ins Train_FloatTensor:$input, DenseI64ArrayAttr:$dimensions);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `over` $dimensions";
}

def Train_LogSumExpBackwardOp : Train_TensorOp<"logsumexp_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of logsumexp";
  let description = [{
    `dx = e · (dy / Σ e)`, with `e` of `train.logsumexp`. That is NaN where all
    terms are −∞, as in PyTorch.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       DenseI64ArrayAttr:$dimensions);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `over` $dimensions";
}

def Train_LogCumSumExpOp : Train_TensorOp<"logcumsumexp", [
    AccumulatingOpInterface, Train_Differentiable, TypeRuleOpInterface]> {
  let summary = "Logarithm of a running sum of exponentials along a dimension";
  let description = [{
    ```text
    m = the running maximum of x
    e = decay(x, m)
    s = D(e, m)
    y = log(s) + m
    ```

    `decay(a, b)` is 1 where `a = b`, and else `exp(a − b)`. `D(w, m)` has at `i`
    the sum of `w[j] · decay(m[j], m[i])` over `j ≤ i`, in the order of a
    *decaying scan* (N10). No exponent is positive, and `s` is at least 1, so
    terms of any range neither overflow nor vanish.
  }];
  let arguments = (ins Train_FloatTensor:$input, I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `along` $dimension";
  let extraClassDeclaration = [{
    /// How many times `D` cuts its terms into blocks.
    static constexpr int kLevels = 2;
  }];
}

def Train_LogCumSumExpBackwardOp : Train_TensorOp<"logcumsumexp_backward", [
    AccumulatingOpInterface, Train_Backward]> {
  let summary = "The gradient of logcumsumexp";
  let description = [{
    `dx = e · D(dy / s, −m)`, with the values of `train.logcumsumexp`. This `D`
    counts its terms from the end.
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       I64Attr:$dimension);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `along` $dimension";
}

#endif // HALFULP_DIALECT_TRAIN_SOFTMAX_TD
