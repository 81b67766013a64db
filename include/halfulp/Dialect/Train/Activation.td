#ifndef HALFULP_DIALECT_TRAIN_ACTIVATION_TD
#define HALFULP_DIALECT_TRAIN_ACTIVATION_TD

include "halfulp/Dialect/Train/ElementwiseBase.td"

def Train_SoftplusOp
    : Train_UnaryOp<"softplus", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Smooth rectifier";
  let description = [{
    With `z = x · beta`, `y = x` where `z > threshold`, and else
    `y = (max(z, 0) + log1p(exp(−|z|))) / beta`.

    Backward: `dy` where `z > threshold`, else `dy · sigmoid(z)`.
  }];
  let arguments = (ins Train_Tensor:$input, Train_Scalar:$beta,
                       Train_Scalar:$threshold);
  let syntax = "$input `beta` $beta `threshold` $threshold";
}

def Train_LogSigmoidOp : Train_UnaryOp<"log_sigmoid"> {
  let summary = "Logarithm of the logistic function";
  let description = [{
    `y = min(x, 0) − log1p(exp(−|x|))`. Backward: `dy · sigmoid(−x)`.
  }];
}

def Train_EluOp : Train_UnaryOp<"elu"> {
  let summary = "Exponential linear unit";
  let description = [{
    `y = slope · x` where `x > 0`, and else `y = depth · expm1(rate · x)`. ELU,
    SELU and CELU differ in the three scalars.

    Backward: `dy · slope` where `x > 0`, else
    `(dy · depth) · (rate · exp(rate · x))`.
  }];
  let arguments = (ins Train_Tensor:$input, Train_Scalar:$slope,
                       Train_Scalar:$depth, Train_Scalar:$rate);
  let syntax = "$input `slope` $slope `depth` $depth `rate` $rate";
}

def Train_MishOp : Train_UnaryOp<"mish"> {
  let summary = "Self-gated smooth rectifier";
  let description = [{
    `y = x · t`, where `t` is `tanh(softplus(x))`, made as `n / (2 + n)` with
    `n = e · (2 + e)` and `e = exp(min(x, 20))`.

    Backward, with `t` made again: `dy · (t + (x · sigmoid(x)) · (1 − t · t))`.
  }];
}

def Train_HardsigmoidOp : Train_UnaryOp<"hardsigmoid"> {
  let summary = "Piecewise linear logistic function";
  let description = [{
    `y = min(max(x + 3, 0), 6) / 6`. Backward: `dy / 6` where `|x| < 3`, else 0.
  }];
}

def Train_HardswishOp : Train_UnaryOp<"hardswish"> {
  let summary = "Linear unit, weighted by `train.hardsigmoid`";
  let description = [{
    `y = x · hardsigmoid(x)`. Backward: 0 where `x ≤ −3`, `dy` where `x ≥ 3`, else
    `dy · (0.5 + x / 3)`.
  }];
}

def Train_PreluOp
    : Train_BinaryOp<"prelu", Train_FloatTensor,
        [Autocast<"Low", "Low">, Train_Differentiable]> {
  let summary = "Rectifier with a learned slope";
  let description = [{
    `y = a` where `a > 0`, and else `y = a · b`.

    Backward: `dy` and 0 where `a > 0`, else `dy · b` and `dy · a`.
  }];
}

#endif // HALFULP_DIALECT_TRAIN_ACTIVATION_TD
