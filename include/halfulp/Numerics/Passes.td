#ifndef HALFULP_NUMERICS_PASSES_TD
#define HALFULP_NUMERICS_PASSES_TD

include "mlir/Pass/PassBase.td"

def ExpandArithmeticPass : Pass<"train-expand-arithmetic"> {
  let summary = "Expands casts and elementary functions into basic operations";
  let description = [{
    Leaves only arithmetic that every target rounds alike (N1, N4, N11). On
    scalars and vectors:

    - These become Halfulp's own expansions: `math.exp`, `exp2`, `expm1`, `log`,
      `log2`, `log10`, `log1p`, `erf`, `erfc` and `powf`; `sin`, `cos`, `tan`,
      their hyperbolic forms, the inverses of all six, and `atan2`; and
      `arith.remf`. Any other function that would call the platform's is an
      error, unless it is on f64.
    - `math.powf` of any type multiplies for the exponents 1, 2 and 3, and does
      nothing else if the exponent is such a constant.
    - `math.rsqrt` becomes a square root and a division.
    - A cast to or from bf16 or f16 becomes integer operations on its 16 bits,
      and rounds once. A narrow value that comes from `arith.bitcast` and goes
      to `arith.bitcast` leaves no narrow type behind.
    - Other arithmetic on bf16 or f16 widens, works in f32, and rounds.
    - `arith.extf` from f8E4M3FN, f8E5M2 or f8E8M0FNU becomes integer operations
      on its 8 bits. Any other arithmetic in those types is an error.
    - `arith.fptosi` and `arith.fptoui` saturate, and NaN gives 0.
    - Fast-math flags are dropped.
    - `arith.scaling_extf` and `arith.scaling_truncf` are errors.

    Run it before anything folds these ops: upstream's folders call the host's
    libm.
  }];
  let options = [
    Option<"nativeF16", "native-f16", "bool", "false",
           "Leave casts between f32 and f16 to the hardware">,
    Option<"nativeBf16", "native-bf16", "bool", "false",
           "Leave casts between f32 and bf16 to the hardware, except in a "
           "function that rounds to a native f16">,
  ];
  let dependentDialects = [
    "mlir::arith::ArithDialect",
    "mlir::math::MathDialect",
  ];
}

#endif // HALFULP_NUMERICS_PASSES_TD
