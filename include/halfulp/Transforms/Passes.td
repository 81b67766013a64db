#ifndef HALFULP_TRANSFORMS_PASSES_TD
#define HALFULP_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class TrainPass<string name> : Pass<"train-" # name, "::mlir::ModuleOp"> {
  let dependentDialects = ["::halfulp::train::TrainDialect"];
}

def VerifySizesPass : Pass<"train-verify-sizes", "::mlir::ModuleOp"> {
  let summary = "Refuses static sizes that cannot be compiled";
  let description = [{
    A tensor's nonzero static sizes may multiply to at most 2^48. Below that,
    the back ends can pad and multiply sizes without overflow.

    The static sizes that a linalg op has for one loop must be equal, also where
    another size is dynamic.
  }];
}

def SetTargetPass : TrainPass<"set-target"> {
  let summary = "Says which chip a module is for, and how wide it sums";
  let description = [{
    Writes the module's `train.target`. An empty option keeps what the module
    has. Run it before legalization, which reads the default autocast policy and
    the accumulator from the target.
  }];
  let options = [
    Option<"chip", "chip", "std::string", "", "cpu, sm_80, sm_89 or sm_90a">,
    Option<"accumulator", "accumulator", "std::string", "",
           "f32, which is every chip's own, or f64">
  ];
}

def InlineCallsPass : TrainPass<"inline-calls"> {
  let summary = "Makes each function one straight line of ops";
  let description = [{
    Replaces calls by their callees' bodies, so that an autocast region or a
    gradient reaches through a call, and erases the private functions that this
    leaves unused. Unlike upstream's inliner it folds nothing (N4).

    Recursion is an error, and so is a `train` op under control flow. A call to
    a declaration stays, and gets its operands in the declared types.

    `lower-autocast`, `differentiate` and `fix-output-types` start by doing this
    if the module holds work for them, so each can run alone.
  }];
}

def LowerAutocastPass : TrainPass<"lower-autocast"> {
  let summary = "Turns autocast regions into casts on operands (N5, N6)";
  let description = [{
    Puts a `train.autocast_operand` on each operand that the region's policy
    converts, and a `train.cast` after each result that it recasts. Each
    `train.cast_like` becomes one of those two. A region's recipe goes to its
    layers.

    The new element types travel downstream, as far as the function's signature.
    A result follows its operands if it was written with the type that they
    promote to. One written with another type keeps it, unless the policy
    converts the op's operands or an edit names it. The casts, reshapes and
    slices of `tensor` follow too. Any other dialect's op gets its operands back
    in the types that it was written with.
  }];
}

def DifferentiatePass : TrainPass<"differentiate"> {
  let summary = "Expands train.gradient by the ops' gradient rules (N8)";
  let description = [{
    Goes through the ops from last to first, and applies the rule of each one
    that lies between an input and an output. Contributions stay unrounded, also
    through `train.autocast_operand`, and meet in one `train.gradient_sum` for
    each value, in the order in which they were made. A sum that would neither
    add nor round is left out.

    A `train.custom_gradient` gives its own region in place of the rules of the
    ops behind it. The ops between `train.checkpoint` and `train.end_checkpoint`
    are marked for `select-saved-operands`.

    A seed, and a gradient that such a region yields, must have the sizes of its
    value. Dynamic ones are checked by `cf.assert`.
  }];
  let dependentDialects = [
    "::halfulp::train::TrainDialect",
    "::mlir::cf::ControlFlowDialect"
  ];
}

def FixOutputTypesPass : TrainPass<"fix-output-types"> {
  let summary = "Gives each gradient the type of its value (N7)";
  let description = [{
    Mends the results of backward ops, and what follows from them as far as the
    function's signature. A wide result that only `train.gradient_sum` adds up
    is a contribution, not a gradient, and keeps its type. Where a backward op
    reads its value through `train.autocast_operand`, the gradient has the type
    from before that cast (N8).
  }];
}

def ApplyRecipesPass : TrainPass<"apply-recipes"> {
  let summary = "Quantizes the products of each layer that has a recipe";
  let description = [{
    Turns a linear, matmul or grouped linear, and its backward op, into
    `train.quantize` and `train.quantized_matmul`. An operand is quantized from
    the type that it has before autocast's cast, and layers that read one value
    alike share its copy. Under a `backward_override` the backward op stays, and
    reads the originals or the dequantized row copies. [Recipes](../recipes.md)
    has the table.

    The pass follows `differentiate`, so a derived backward op and a written one
    are treated alike. It makes backward's copies in backward;
    `select-saved-operands` decides where they stand in the end.

    Delayed scales and the seed of stochastic rounding become arguments, and each
    delayed operand's `amax` a result. They follow the function's own, and each
    has a `halfulp.name`.
  }];
  let dependentDialects = [
    "::halfulp::train::TrainDialect",
    "::mlir::cf::ControlFlowDialect",
  ];
}

def UpcastAccumulatorsPass : TrainPass<"upcast-accumulators"> {
  let summary = "Makes every sum as wide as the target's accumulator (N2)";
  let description = [{
    Gives each op that sums results of the accumulator's type, and rounds them
    to the types that they had: a gradient by `train.gradient_sum`, anything
    else by `train.cast`. Contributions to a gradient, and statistics on their
    way to a backward op, stay wide.

    In plain linalg and `scf` it mends what `--train-audit-precision` finds: the
    start is widened, the sum is wide, and its result is rounded once.
  }];
  let dependentDialects = [
    "::halfulp::train::TrainDialect",
    "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect",
    "::mlir::tensor::TensorDialect",
  ];
}

def InsertDowncastsPass : TrainPass<"insert-downcasts"> {
  let summary = "Makes every rounding an op of its own (N3, N4)";
  let description = [{
    Gives each arithmetic op that does not sum a result of its working type,
    followed by a `train.cast`. Turns `train.autocast_operand` into
    `train.cast`, lets equal casts of a value share one op, and removes
    `train.stop_gradient`, casts that change no type, and fast-math flags.
  }];
}

def SelectSavedOperandsPass : TrainPass<"select-saved-operands"> {
  let summary = "Outlines train.backward, and decides what it is given (N9)";
  let description = [{
    The new function takes the saved values and then the results' gradients.
    Each saved value has a `train.saved` attribute that says which argument or
    result of the forward function it is, and why it is saved. Those that were
    neither are appended to the forward function's results.

    The forward function's own arguments and results cost nothing to save. Of
    the rest, the pass saves the fewest bytes from which backward can get what
    it reads by running cheap ops again: casts, elementwise and layout ops, and
    dropout. Between equal choices it recomputes least. No value is recomputed
    from more than three saved ones, so that a residual stream is never replayed
    from its start. Inside a checkpoint nothing is saved, and costly ops run
    again too.

    A quantized layer's input follows [its recipe's table](../recipes.md#what-backward-uses).
    Where that saves the column copy, the op that makes the row copy makes both.

    An operand that is needed only for its shape becomes a `tensor.empty`, and a
    dynamic size is saved as an `index`.
  }];
}

def VerifyPrecisionPass : TrainPass<"verify-precision"> {
  let summary = "Reports all that keeps a module from being legal";
  let description = [{
    Each error names the rule that is broken and the pass that mends it.

    | rule | what is reported |
    |---|---|
    | N2 | a sum that is narrower than the target's accumulator, in plain linalg too |
    | N3, N4 | arithmetic with a narrow result; fast-math flags; `train.autocast_operand` and `train.stop_gradient` |
    | N5, N6 | `train.autocast` and `train.cast_like` |
    | N7 | a gradient that has another type than its value |
    | N8 | a contribution that is rounded before it is added up; `train.gradient` |
    | N9 | `train.backward`; a saved argument that nothing uses; a backward product that reads, or is saved, another copy than its recipe says |
    | recipes | a layer whose recipe has not been applied |
  }];
}

def InsertProbesPass : TrainPass<"insert-probes"> {
  let summary = "Adds checks for infinities and NaNs, and measures each op's error";
  let description = [{
    Instruments each public function of a legal module, and changes no bit of its
    results. With `check-finite`, a chain of `train.check_finite` ends in a
    `train.raise`. With `measure`, each op runs again in f64, and the rows that
    `train.measure` gives become a last result. [Probes](../probes.md) has the
    rules. Plain linalg is an error.
  }];
  let options = [
    Option<"checkFinite", "check-finite", "bool", "false",
           "Fail at the first op that makes an infinity or a NaN">,
    Option<"measure", "measure", "bool", "false",
           "Return the error and the range of each op">,
  ];
}

def AuditPrecisionPass : TrainPass<"audit-precision"> {
  let summary = "Reports the narrow sums of plain linalg and scf (N2)";
  let description = [{
    Follows each value that a linalg op or a loop passes from one iteration to
    the next. If a term is added on the way, and the value is anywhere narrower
    than the target's accumulator, that is an error. The error says whether
    `--train-upcast-accumulators` can mend it. [Plain linalg](../linalg.md) has
    the details.
  }];
}

#endif // HALFULP_TRANSFORMS_PASSES_TD
