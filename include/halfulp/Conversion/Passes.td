#ifndef HALFULP_CONVERSION_PASSES_TD
#define HALFULP_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def RaiseLoopsPass : Pass<"train-raise-loops", "mlir::ModuleOp"> {
  let summary = "Turns scf loops into linalg, for the back ends";
  let description = [{
    Gives each result of a nest of loops one `linalg.generic`, whose points are
    the iterations, and the elements of the tile that an iteration updates. So a
    loop that sums becomes a reduction, and gets the order of N10. A loop that no
    generic could replace is an error.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect",
    "mlir::linalg::LinalgDialect",
    "mlir::tensor::TensorDialect",
  ];
}

def ConvertToLinalgPass : Pass<"train-convert-to-linalg", "mlir::ModuleOp"> {
  let summary = "Lowers the legal train dialect to linalg and its companion";
  let description = [{
    Replaces each op by the operations that its description lists, and changes
    no bit (N4). The input must have been through `--train-legalize-precision`.

    | what an op does | what it becomes |
    |---|---|
    | computes, converts, transposes, broadcasts or gathers | an all-parallel `linalg.generic` |
    | reshapes, slices, pads or joins | the `tensor` op for that |
    | `Σ`, `max`, `min` | `linalg.reduce` |
    | `⊙`, a scan, a scatter, attention | an op of the `ordered` dialect |
    | requires something of sizes or indices | `cf.assert` |

    Every size is computed from the sizes of the function's arguments. Casts and
    elementary functions stay whole, for `--train-expand-arithmetic`. The
    dialect's attributes are dropped.
  }];
  let dependentDialects = [
    "halfulp::ordered::OrderedDialect",
    "mlir::arith::ArithDialect",
    "mlir::cf::ControlFlowDialect",
    "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect",
    "mlir::tensor::TensorDialect",
  ];
}

def FixReductionOrderPass : Pass<"train-fix-reduction-order", "mlir::ModuleOp"> {
  let summary = "Gives each linalg reduction its one order";
  let description = [{
    Linalg leaves the order of a reduction open, and N10 does not.

    | a result that | becomes |
    |---|---|
    | sums products of two floating inputs, as a matmul or a convolution does | the `ordered.contract` or `ordered.dot` of that `train` op, with the chip's forward segments |
    | sums by any other `math.fma` | an `ordered.dot` |
    | is any other sum, maximum or minimum | a generic for its terms, and an `ordered.reduce` of the loops in row-major order |

    A difference counts as a sum, and a `select` around a step as a choice of
    term. A destination that is not filled with the identity joins the result
    last, by `ordered.scatter` if its map repeats or skips elements.

    A sum in a type narrower than f32 is an error (N2), and so is a reduction of
    any other kind whose result is used.
  }];
  let options = [
    Option<"chip", "chip", "std::string", [{"cpu"}],
           "The chip whose segments contractions take">,
  ];
  let dependentDialects = [
    "halfulp::ordered::OrderedDialect",
    "mlir::arith::ArithDialect",
    "mlir::cf::ControlFlowDialect",
    "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect",
    "mlir::tensor::TensorDialect",
  ];
}

def DecomposeOrderedPass : Pass<"train-decompose-ordered", "mlir::ModuleOp"> {
  let summary = "Writes the ordered dialect out in upstream dialects";
  let description = [{
    Gives code that any MLIR compiler can take. Each order becomes `scf.for`
    loops and all-parallel generics, which leave that compiler nothing to
    reorder. A chain of multiply-adds is one of `math.fma`, so the bits are
    those of the `cpu` target, once `--train-expand-arithmetic` has replaced the
    casts and the elementary functions.

    A `tensor.expand_shape` that splits a dimension into several dynamic ones
    becomes a gather, because stock MLIR cannot lower it.

    The code is plain rather than fast: attention stores all its scores.
  }];
  let dependentDialects = [
    "mlir::arith::ArithDialect",
    "mlir::linalg::LinalgDialect",
    "mlir::math::MathDialect",
    "mlir::scf::SCFDialect",
    "mlir::tensor::TensorDialect",
  ];
}

#endif // HALFULP_CONVERSION_PASSES_TD
