#ifndef HALFULP_DIALECT_TRAIN_DISCRETE_TD
#define HALFULP_DIALECT_TRAIN_DISCRETE_TD

include "halfulp/Dialect/Train/ElementwiseBase.td"

def Train_WholeTensor : RankedTensorOf<[I8, I16, I32, I64]>;
def Train_NumberTensor : RankedTensorOf<[Train_Float, I8, I16, I32, I64]>;

def Train_FloorOp : Train_UnaryOp<"floor"> {
  let summary = "Rounds down to a whole number";
  let description = "Its gradient is 0.";
}

def Train_CeilOp : Train_UnaryOp<"ceil"> {
  let summary = "Rounds up to a whole number";
  let description = "Its gradient is 0.";
}

def Train_RoundOp : Train_UnaryOp<"round"> {
  let summary = "Rounds to the nearest whole number, ties to even";
  let description = "Its gradient is 0.";
}

def Train_TruncOp : Train_UnaryOp<"trunc"> {
  let summary = "Rounds toward zero to a whole number";
  let description = "Its gradient is 0.";
}

def Train_SignOp : Train_UnaryOp<"sign", Train_NumberTensor> {
  let summary = "Signum";
  let description = [{
    1 where `x > 0`, −1 where `x < 0`, else +0. Its gradient is 0.
  }];
}

def Train_CopysignOp : Train_BinaryOp<"copysign", Train_FloatTensor> {
  let summary = "The magnitude of one with the sign of another";
  let description = [{
    `y = copysign(a, b)`. Which sign a NaN has is not defined (N1).

    Backward: `dy · (copysign(a, b) / a)`, or 0 where `a = 0`; and 0.
  }];
}

def Train_TruncDivOp : Train_BinaryOp<"trunc_div", Train_NumberTensor> {
  let summary = "Quotient, rounded toward zero";
  let description = [{
    For floats, `y = trunc(a / b)`. For integers it is exact, and `b = 0` is an
    error, as is the least integer over −1. Its gradient is 0.
  }];
}

def Train_FloorDivOp : Train_BinaryOp<"floor_div", Train_NumberTensor> {
  let summary = "Quotient, rounded down";
  let description = [{
    Let `m = fmod(a, b)`, and let `c` be 1 where `m ≠ 0` and only one of `m` and
    `b` is negative, else 0. For integers, `y = trunc_div(a, b) − c`, with that
    op's errors. For floats it is Python's `a // b`:

    ```text
    q = (a − m) / b − c
    y = a / b                 where b = 0
        copysign(0, a / b)    else where q = 0
        floor(q) + 1          else where q − floor(q) > 0.5
        floor(q)              else
    ```

    Its gradient is 0.
  }];
}

def Train_FmodOp : Train_BinaryOp<"fmod", Train_NumberTensor> {
  let summary = "Remainder with the sign of the dividend";
  let description = [{
    `y = a − n · b`, exactly, where `n` is the exact quotient rounded toward zero.
    Floats have the special cases of C's `fmod`. For integers `b = 0` is an error.

    Backward: `dy` and `−dy · trunc_div(a, b)`.
  }];
}

def Train_RemainderOp : Train_BinaryOp<"remainder", Train_NumberTensor> {
  let summary = "Remainder with the sign of the divisor";
  let description = [{
    With `m = fmod(a, b)`, `y = m + b` where `m ≠ 0` and only one of `m` and `b`
    is negative, and else `y = m`. For integers `b = 0` is an error.

    Backward: `dy` and `−dy · floor_div(a, b)`.
  }];
}

def Train_IntegerPowOp : Train_BinaryOp<"integer_pow", Train_WholeTensor, []> {
  let summary = "Power of integers";
  let description = [{
    The product of `b` factors `a`, which wraps. Where `b < 0` it is 0, unless `a`
    is 1 or −1.
  }];
}

def Train_ShiftLeftOp : Train_BinaryOp<"shift_left", Train_WholeTensor, []> {
  let summary = "Shifts bits to the left";
  let description = [{
    A `b` that is negative, or at least the type's width, gives 0.
  }];
}

def Train_ShiftRightOp : Train_BinaryOp<"shift_right", Train_WholeTensor, []> {
  let summary = "Shifts bits to the right, and repeats the sign";
  let description = [{
    A `b` that is negative, or at least the type's width, leaves only the sign:
    0 or −1.
  }];
}

#endif // HALFULP_DIALECT_TRAIN_DISCRETE_TD
