#ifndef HALFULP_DIALECT_TRAIN_ELEMENTWISE_TD
#define HALFULP_DIALECT_TRAIN_ELEMENTWISE_TD

include "halfulp/Dialect/Train/ElementwiseBase.td"
include "halfulp/Dialect/Train/Mask.td"

def Train_NegOp : Train_UnaryOp<"neg", Train_Tensor> {
  let summary = "Negation";
  let description = "`y = −x`. Backward: `−dy`.";
}

def Train_AbsOp : Train_UnaryOp<"abs", Train_Tensor> {
  let summary = "Absolute value";
  let description = [{
    `y = |x|`. Backward: `dy` where `x > 0`, `−dy` where `x < 0`, else 0.
  }];
}

def Train_ReluOp : Train_UnaryOp<"relu", Train_Tensor> {
  let summary = "Rectifier";
  let description = "`y = max(x, 0)`. Backward: 0 where `y ≤ 0`, else `dy`.";
}

def Train_ExpOp : Train_UnaryOp<"exp", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Exponential";
  let description = "`y = exp(x)`. Backward: `dy · y`.";
}

def Train_LogOp : Train_UnaryOp<"log", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Natural logarithm";
  let description = "`y = log(x)`. Backward: `dy / x`.";
}

def Train_SqrtOp : Train_UnaryOp<"sqrt"> {
  let summary = "Square root";
  let description = "`y = √x`. Backward: `dy / (2 · y)`.";
}

def Train_RsqrtOp : Train_UnaryOp<"rsqrt", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Reciprocal square root";
  let description = "`y = 1 / √x`. Backward: `(−0.5 · dy) · ((y · y) · y)`.";
}

def Train_SinOp : Train_UnaryOp<"sin"> {
  let summary = "Sine";
  let description = "`y = sin(x)`. Backward: `dy · cos(x)`.";
}

def Train_CosOp : Train_UnaryOp<"cos"> {
  let summary = "Cosine";
  let description = "`y = cos(x)`. Backward: `dy · −sin(x)`.";
}

def Train_TanhOp : Train_UnaryOp<"tanh"> {
  let summary = "Hyperbolic tangent";
  let description = "`y = tanh(x)`. Backward: `dy · (1 − y · y)`.";
}

def Train_ErfOp : Train_UnaryOp<"erf"> {
  let summary = "Error function";
  let description = "`y = erf(x)`. Backward: `dy · (2/√π · exp(−(x · x)))`.";
}

def Train_SigmoidOp : Train_UnaryOp<"sigmoid"> {
  let summary = "Logistic function";
  let description = [{
    `y = 1 / (1 + exp(−x))`. Backward: `(dy · (1 − y)) · y`.
  }];
}

def Train_SiluOp : Train_UnaryOp<"silu"> {
  let summary = "Sigmoid-weighted linear unit";
  let description = [{
    `y = x / (1 + exp(−x))`.

    Backward, with `s = sigmoid(x)`: `(dy · s) · (1 + x · (1 − s))`.
  }];
}

def Train_GeluOp : Train_UnaryOp<"gelu"> {
  let summary = "Gaussian error linear unit";
  let description = [{
    `y = (0.5 · x) · (1 + t)`, where `t = erf(x · √½)`, or with `approximate`
    `t = tanh(√(2/π) · (x + 0.044715 · ((x · x) · x)))`.

    Backward: `dy · (0.5 · (1 + t) + (0.5 · x) · d)`, with `t` made again from
    `x`. There `d = √(2/π) · exp(−0.5 · (x · x))`, or with `approximate`
    `d = (1 − t · t) · (√(2/π) · (1 + 0.134145 · (x · x)))`.
  }];
  let arguments = (ins Train_Tensor:$input, UnitAttr:$approximate);
  let syntax = "$input (`approximate` $approximate^)?";
}

def Train_NotOp : Train_UnaryOp<"not", Train_IntegerTensor, []> {
  let summary = "Bitwise complement";
}

def Train_AddOp : Train_BinaryOp<"add", Train_Tensor, [AppliesMasks, Train_Differentiable]> {
  let summary = "Addition";
  let description = [{
    `y = a + b`, which for `i1` is `or`. Backward: `dy` and `dy`.
  }];
}

def Train_SubOp : Train_BinaryOp<"sub"> {
  let summary = "Subtraction";
  let description = "`y = a − b`. Backward: `dy` and `−dy`.";
}

def Train_MulOp : Train_BinaryOp<"mul"> {
  let summary = "Multiplication";
  let description = "`y = a · b`. Backward: `dy · b` and `dy · a`.";
}

def Train_DivOp : Train_BinaryOp<"div", Train_FloatTensor> {
  let summary = "Division";
  let description = [{
    `y = a / b`. Backward: `dy / b` and `−dy · ((a / b) / b)`.
  }];
}

def Train_PowOp : Train_BinaryOp<"pow", Train_FloatTensor, Train_F32OnCuda> {
  let summary = "Power";
  let description = [{
    `y = pow(a, b)`, which is `a` for `b = 1`, `a · a` for 2 and `(a · a) · a`
    for 3.

    Backward: `dy · (b · pow(a, b − 1))`, or 0 where `b = 0`; and
    `dy · (y · log(a))`, or 0 where `a = 0` and `b ≥ 0`.
  }];
}

def Train_MaximumOp : Train_BinaryOp<"maximum"> {
  let summary = "The greater of two";
  let description = [{
    NaN if either is. Backward: `dy` to the greater, and `0.5 · dy` to each of
    two that are equal.
  }];
}

def Train_MinimumOp : Train_BinaryOp<"minimum"> {
  let summary = "The lesser of two";
  let description = [{
    NaN if either is. Backward: `dy` to the lesser, and `0.5 · dy` to each of
    two that are equal.
  }];
}

def Train_AndOp : Train_BinaryOp<"and", Train_IntegerTensor, []> {
  let summary = "Bitwise conjunction";
}

def Train_OrOp : Train_BinaryOp<"or", Train_IntegerTensor, []> {
  let summary = "Bitwise disjunction";
}

def Train_XorOp : Train_BinaryOp<"xor", Train_IntegerTensor, []> {
  let summary = "Bitwise exclusive disjunction";
}

def Train_CompareOp : Train_ElementwiseOp<"compare"> {
  let summary = "Comparison";
  let description = [{
    Compares in f64 if a tensor operand is f64, else in f32 if either operand is
    floating, else in i64. Only `ne` holds for a NaN.
  }];
  let arguments = (ins Train_Predicate:$predicate, Train_TensorOrScalar:$lhs,
                       Train_TensorOrScalar:$rhs);
  let results = (outs Train_BoolTensor:$result);
  let syntax = "$predicate $lhs `,` $rhs";
  let extraClassDeclaration = [{
    /// The element type to which both operands are converted.
    ::mlir::Type getComparedType();
  }];
}

def Train_SelectOp : Train_ElementwiseOp<"select", [AppliesMasks, Train_Differentiable]> {
  let summary = "Chooses by a condition";
  let description = "Backward: `dy` to the operand chosen, and 0 to the other.";
  let arguments = (ins Train_BoolTensor:$condition,
                       Train_TensorOrScalar:$on_true,
                       Train_TensorOrScalar:$on_false);
  let results = (outs Train_Tensor:$result);
}

#endif // HALFULP_DIALECT_TRAIN_ELEMENTWISE_TD
