#ifndef HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_TD
#define HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_TD

include "halfulp/Dialect/Train/ElementwiseBase.td"

def Train_Exp2Op : Train_UnaryOp<"exp2"> {
  let summary = "Power of two";
  let description = "`y = exp2(x)`. Backward: `dy · (ln 2 · exp2(x))`.";
}

def Train_Expm1Op : Train_UnaryOp<"expm1", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Exponential, less one";
  let description = "`y = expm1(x)`. Backward: `dy · exp(x)`.";
}

def Train_Log2Op : Train_UnaryOp<"log2", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Binary logarithm";
  let description = "`y = log2(x)`. Backward: `dy / (ln 2 · x)`.";
}

def Train_Log10Op : Train_UnaryOp<"log10", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Decimal logarithm";
  let description = "`y = log10(x)`. Backward: `dy / (ln 10 · x)`.";
}

def Train_Log1pOp : Train_UnaryOp<"log1p", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Logarithm of one more";
  let description = "`y = log1p(x)`. Backward: `dy / (1 + x)`.";
}

def Train_TanOp : Train_UnaryOp<"tan", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Tangent";
  let description = [{
    `y = tan(x)`. Backward, with `t = tan(x)` made again: `dy · (1 + t · t)`.
  }];
}

def Train_AsinOp : Train_UnaryOp<"asin", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Inverse sine";
  let description = "`y = asin(x)`. Backward: `dy / √((1 − x) · (1 + x))`.";
}

def Train_AcosOp : Train_UnaryOp<"acos", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Inverse cosine";
  let description = "`y = acos(x)`. Backward: `−dy / √((1 − x) · (1 + x))`.";
}

def Train_AtanOp : Train_UnaryOp<"atan"> {
  let summary = "Inverse tangent";
  let description = "`y = atan(x)`. Backward: `dy / (1 + x · x)`.";
}

def Train_SinhOp : Train_UnaryOp<"sinh", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Hyperbolic sine";
  let description = "`y = sinh(x)`. Backward: `dy · cosh(x)`.";
}

def Train_CoshOp : Train_UnaryOp<"cosh", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Hyperbolic cosine";
  let description = "`y = cosh(x)`. Backward: `dy · sinh(x)`.";
}

def Train_AsinhOp : Train_UnaryOp<"asinh"> {
  let summary = "Inverse hyperbolic sine";
  let description = "`y = asinh(x)`. Backward: `dy / √(1 + x · x)`.";
}

def Train_AcoshOp : Train_UnaryOp<"acosh"> {
  let summary = "Inverse hyperbolic cosine";
  let description = "`y = acosh(x)`. Backward: `dy / √((|x| − 1) · (1 + |x|))`.";
}

def Train_AtanhOp : Train_UnaryOp<"atanh"> {
  let summary = "Inverse hyperbolic tangent";
  let description = "`y = atanh(x)`. Backward: `dy / ((1 − x) · (1 + x))`.";
}

def Train_ErfcOp : Train_UnaryOp<"erfc"> {
  let summary = "Complementary error function";
  let description = "`y = erfc(x)`. Backward: `dy · (−2/√π · exp(−(x · x)))`.";
}

def Train_ErfinvOp : Train_UnaryOp<"erfinv", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Inverse error function";
  let description = [{
    With `a = |x|`, `l = log1p(−(a · a))` and `t = 4.33 + l / 2`, a first guess is
    `y = √(√(t · t − 6.8 · l) − t)`. Halley's method mends it, twice in f32 and
    three times in f64: `y = y − d / (1 + y · d)`, where `d = r · (√π/2 · exp(y · y))`
    and `r` is `erf(y) − a` for `a ≤ 1/2`, else `(1 − a) − erfc(y)`. The result is
    `y`, or ∞ where `a = 1`, with the sign of `x`.

    Backward, with `y` made again: `dy · (√π/2 · exp(y · y))`.
  }];
}

def Train_LogitOp : Train_UnaryOp<"logit"> {
  let summary = "Inverse of the logistic function";
  let description = [{
    `y = log(x / (1 − x))`. Backward, with `p = x · (1 − x)`: NaN where `p < 0`,
    else `dy / p`.
  }];
}

def Train_Atan2Op
    : Train_BinaryOp<"atan2", Train_FloatTensor,
        [Autocast<"Follow", "Promote">, Train_Differentiable]> {
  let summary = "Angle of the point (b, a)";
  let description = [{
    `y = atan2(a, b)`.

    Backward, with `h = hypot(a, b)`: `dy · ((b / h) / h)` and
    `−dy · ((a / h) / h)`, or 0 where `h = 0`.
  }];
}

def Train_HypotOp : Train_BinaryOp<"hypot", Train_FloatTensor> {
  let summary = "Length of the vector (a, b)";
  let description = [{
    `y = √((s · a) · (s · a) + (s · b) · (s · b)) / s`, or ∞ if either operand is
    infinite. The scale keeps the squares in range: with `m = max(|a|, |b|)`, `s`
    is `L⁻²` where `m > L`, `L²` where `m < 1 / L`, and else 1. `L` is 2⁴⁸ in f32
    and 2³⁸⁴ in f64.

    Backward, with `h = hypot(a, b)` made again: `dy · (a / h)` and
    `dy · (b / h)`.
  }];
}

def Train_XlogyOp : Train_BinaryOp<"xlogy", Train_FloatTensor> {
  let summary = "Product with a logarithm, in which zero wins";
  let description = [{
    `y = a · log(b)`, or 0 where `a = 0` and `b` is not NaN.

    Backward: `xlogy(dy, b)`, or 0 where `a = 0` and `b ≤ 0`; and `(dy · a) / b`.
  }];
}

def Train_Xlog1pyOp : Train_BinaryOp<"xlog1py", Train_FloatTensor> {
  let summary = "Product with the logarithm of one more, in which zero wins";
  let description = [{
    `y = a · log1p(b)`, or 0 where `a = 0` and `b` is not NaN.

    Backward: `xlog1py(dy, b)`, or 0 where `a = 0` and `1 + b ≤ 0`; and
    `(dy · a) / (1 + b)`.
  }];
}

#endif // HALFULP_DIALECT_TRAIN_TRANSCENDENTAL_TD
