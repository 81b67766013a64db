#ifndef HALFULP_DIALECT_TRAIN_STATISTIC_TD
#define HALFULP_DIALECT_TRAIN_STATISTIC_TD

include "halfulp/Dialect/Train/Attributes.td"

defvar Train_StatisticShapeRule = [{
  ::llvm::LogicalResult $cppClass::inferShapes(
      ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
    return inferStatistic(*this, shapes, results);
  }
}];

// `dimensions` ascend, and flatten in row-major order.
class Train_StatisticOp<string mnemonic, string cudaClass, dag options = (ins)>
    : Train_TensorOp<mnemonic, [
        AccumulatingOpInterface, Autocast<"Follow", cudaClass>,
        Train_Differentiable, TypeRuleOpInterface]> {
  let arguments = !con((ins Train_FloatTensor:$input,
                            DenseI64ArrayAttr:$dimensions), options);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `over` $dimensions";
  defvar backward = !subst("Train_", "", !subst("Op", "BackwardOp", NAME));
  let extraClassDefinition = Train_StatisticShapeRule # [{
    ::llvm::LogicalResult $cppClass::differentiate(GradientBuilder &builder) {
      return differentiateBy<}] # backward # [{>(*this, builder);
    }
  }];
}

// It takes the gradient and then all that its forward op takes, and sums again
// what that op summed.
class Train_StatisticBackwardOp<string mnemonic, dag options = (ins)>
    : Train_TensorOp<mnemonic, [AccumulatingOpInterface, Train_Backward]> {
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            DenseI64ArrayAttr:$dimensions), options);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$gradient `,` $input `over` $dimensions";
  let extraClassDefinition = Train_StatisticShapeRule # [{
    ::mlir::Value $cppClass::getPrimal(::mlir::OpResult result) {
      return (*this)->getOperand(result.getResultNumber() + 1);
    }
    bool $cppClass::readsElements(::mlir::OpResult, ::mlir::OpOperand &) {
      return true;
    }
  }];
}

defvar Train_Correction = (ins DefaultValuedAttr<F64Attr, "1.0">:$correction);

def Train_VarOp : Train_StatisticOp<"var", "Follow", Train_Correction> {
  let summary = "Variance over dimensions";
  let description = [{
    ```text
    r = x − (Σ x) / n
    c = r − (Σ r) / n
    d = max(n − correction, 0)
    y = (Σ c · c) / d
    ```

    The second step takes out what rounding left of the mean, so a large mean
    costs no accuracy (N13).
  }];
}

def Train_VarBackwardOp : Train_StatisticBackwardOp<"var_backward", Train_Correction> {
  let summary = "The gradient of variance";
  let description = "`dx = c · ((2 · dy) / d)`, with `c` and `d` of `train.var`.";
}

def Train_StdOp : Train_StatisticOp<"std", "Follow", Train_Correction> {
  let summary = "Standard deviation over dimensions";
  let description = "`y = √((Σ c · c) / d)`, with `c` and `d` of `train.var`.";
}

def Train_StdBackwardOp : Train_StatisticBackwardOp<"std_backward", Train_Correction> {
  let summary = "The gradient of standard deviation";
  let description = [{
    `dx = c · s`, where `s = (dy / y) / d`, or 0 where `y` is 0. `y` is the
    unrounded result of `train.std`.
  }];
}

defvar Train_Order = (ins DefaultValuedAttr<F64Attr, "2.0">:$order);

def Train_VectorNormOp : Train_StatisticOp<"vector_norm", "F32", Train_Order> {
  let summary = "Vector norm over dimensions";
  let description = [{
    With `a` the absolute value of `x`:

    | `order` | `‖x‖` |
    |---|---|
    | 0 | `Σ` of 1 where `x ≠ 0`, and 0 elsewhere |
    | 1 | `Σ a` |
    | 2 | `√(Σ x · x)` |
    | +∞, −∞ | `max a`, `min a` |
    | any other `p` | `pow(Σ pow(a, p), 1 / p)`, with `1 / p` computed in f64 |

    An order that is infinite or negative needs at least one term.
  }];
}

def Train_VectorNormBackwardOp
    : Train_StatisticBackwardOp<"vector_norm_backward", Train_Order> {
  let summary = "The gradient of a vector norm";
  let description = [{
    `dx = dy · slope(x)`. With `a` and the unrounded `‖x‖` of
    `train.vector_norm`, and a `sign` that is 0 for 0 and NaN:

    | `order` | `slope(x)` |
    |---|---|
    | 0 | 0 |
    | 1 | `sign` |
    | 2 | `x / ‖x‖`, or 0 where `‖x‖` is 0 |
    | +∞, −∞ | `sign / k` for the `k` terms with `a = ‖x‖`, and 0 for the others |
    | any other `p` | `sign · pow(a / ‖x‖, p − 1)`, with `p − 1` computed in f64, or 0 where `x` or `‖x‖` is 0 |
  }];
}

defvar Train_NormalizeOptions =
    !con(Train_Order, (ins DefaultValuedAttr<F64Attr, "1e-12">:$epsilon));

def Train_NormalizeOp : Train_StatisticOp<"normalize", "F32", Train_NormalizeOptions> {
  let summary = "Division by a vector norm";
  let description = "`y = x / max(‖x‖, epsilon)`, with `‖x‖` of `train.vector_norm`.";
}

def Train_NormalizeBackwardOp
    : Train_StatisticBackwardOp<"normalize_backward", Train_NormalizeOptions> {
  let summary = "The gradient of a division by a vector norm";
  let description = [{
    With the `slope` of `train.vector_norm_backward`:

    ```text
    d  = max(‖x‖, epsilon)
    t  = Σ dy · (x / d), or 0 where ‖x‖ < epsilon
    dx = (dy − t · slope(x)) / d
    ```
  }];
}

defvar Train_CosineArguments = (ins
    Train_FloatTensor:$lhs, Train_FloatTensor:$rhs, I64Attr:$dimension,
    DefaultValuedAttr<F64Attr, "1e-8">:$epsilon);

def Train_CosineSimilarityOp : Train_StatisticOp<"cosine_similarity", "F32"> {
  let summary = "Cosine of the angle between vectors along a dimension";
  let description = [{
    The operands `a` and `b` broadcast first. With norms of order 2:

    ```text
    u = a / max(‖a‖, epsilon)
    v = b / max(‖b‖, epsilon)
    y = Σ u · v
    ```
  }];
  let arguments = Train_CosineArguments;
  let syntax = "$lhs `,` $rhs `along` $dimension";
}

def Train_CosineSimilarityBackwardOp
    : Train_StatisticBackwardOp<"cosine_similarity_backward"> {
  let summary = "The gradients of cosine similarity";
  let description = [{
    With the unrounded `y`, and the `slope` of `train.vector_norm_backward`:

    ```text
    da = Σ dy · ((v − y · slope(a)) / max(‖a‖, epsilon))
    db = Σ dy · ((u − y · slope(b)) / max(‖b‖, epsilon))
    ```

    Each sums over the dimensions in which its operand repeats, which may be
    none. As in PyTorch, a norm below `epsilon` keeps its slope.
  }];
  let arguments = !con((ins Train_FloatTensor:$gradient), Train_CosineArguments);
  let results = (outs Train_FloatTensor:$lhs_gradient, Train_FloatTensor:$rhs_gradient);
  let syntax = "$gradient `,` $lhs `,` $rhs `along` $dimension";
}

#endif // HALFULP_DIALECT_TRAIN_STATISTIC_TD
