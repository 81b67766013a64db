#ifndef HALFULP_DIALECT_TRAIN_NORM_TD
#define HALFULP_DIALECT_TRAIN_NORM_TD

include "halfulp/Dialect/Train/Attributes.td"

defvar Train_NormParameters = (ins Optional<Train_FloatTensor>:$weight,
                                   Optional<Train_FloatTensor>:$bias);
defvar Train_NormParameterSyntax = "(`weight` $weight^)? (`bias` $bias^)? ";
defvar Train_NormEpsilon = (ins DefaultValuedAttr<F64Attr, "1e-5">:$epsilon);

// The norms are one computation, and differ in which elements share statistics
// and which share a parameter. `clauses` say that, and `clauseSyntax` prints them.
class Train_NormOp<string mnemonic, string cudaClass, dag clauses,
                   string clauseSyntax,
                   list<Trait> traits = [AttrSizedOperandSegments]>
    : Train_TensorOp<mnemonic, traits # [
        Autocast<"Follow", cudaClass>, Train_AccumulatesWithStatistics,
        Train_Differentiable,
        DeclareOpInterfaceMethods<TypeRuleOpInterface, ["getPromotedOperands"]>]> {
  let arguments = !con((ins Train_FloatTensor:$input), Train_NormParameters,
                       clauses, Train_NormEpsilon);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$mean,
                      Train_WideTensor:$rstd);
  let syntax = !strconcat("$input ", Train_NormParameterSyntax, clauseSyntax);
  defvar backward = !subst("Train_", "", !subst("Op", "BackwardOp", NAME));
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferShapes(
        ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
      return inferNorm(*this, shapes, results);
    }
    ::llvm::LogicalResult $cppClass::differentiate(GradientBuilder &builder) {
      return differentiateBy<}] # backward # [{>(*this, builder);
    }
    ::mlir::ResultRange $cppClass::getStatistics() {
      return getResults().slice(
          1, ::llvm::cast<::mlir::OpResult>(getRstd()).getResultNumber());
    }
    ::mlir::OperandRange $cppClass::getPromotedOperands() {
      return getOperands().take_front();
    }
  }];
}

class Train_NormBackwardOp<string mnemonic, dag clauses, string clauseSyntax,
                           list<Trait> traits = [AttrSizedOperandSegments]>
    : Train_TensorOp<mnemonic, traits # [
        AccumulatingOpInterface, Train_BackwardWithStatistics]> {
  let arguments = !con((ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                            Train_WideTensor:$mean, Train_WideTensor:$rstd),
                       Train_NormParameters, clauses);
  let results = (outs Train_FloatTensor:$input_gradient,
                      Variadic<Train_FloatTensor>:$parameter_gradients);
  let syntax = !strconcat("$gradient `,` $input `,` $mean `,` $rstd ",
                          Train_NormParameterSyntax, clauseSyntax);
  code parameterGradients = [{
    /// These are null where the parameter is absent.
    ::mlir::Value getWeightGradient() {
      return getWeight() ? getParameterGradients().front() : ::mlir::Value();
    }
    ::mlir::Value getBiasGradient() {
      return getBias() ? getParameterGradients().back() : ::mlir::Value();
    }
  }];
  let extraClassDeclaration = parameterGradients;
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferShapes(
        ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
      return inferNormBackward(*this, shapes, results);
    }
    ::mlir::Value $cppClass::getPrimal(::mlir::OpResult result) {
      return getNormPrimal(*this, result);
    }
    bool $cppClass::readsElements(::mlir::OpResult result,
                                  ::mlir::OpOperand &operand) {
      return normReadsElements(*this, result, operand);
    }
    bool $cppClass::isStatistic(::mlir::OpOperand &operand) {
      return operand.getOperandNumber() > getInputMutable().getOperandNumber() &&
             operand.getOperandNumber() <= getRstdMutable().getOperandNumber();
    }
  }];
}

def Train_LayerNormOp
    : Train_NormOp<"layer_norm", "F32", (ins I64Attr:$axis), "`from` $axis"> {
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
}

def Train_LayerNormBackwardOp : Train_NormBackwardOp<"layer_norm_backward",
    (ins I64Attr:$axis), "`from` $axis"> {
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
}

// These let RMS norm share the others' code.
defvar Train_NoMeanOrBias = [{
  ::mlir::Value getMean() { return {}; }
  ::mlir::Value getBias() { return {}; }
}];

def Train_RmsNormOp : Train_NormOp<"rms_norm", "F32", (ins), "", []> {
  let summary = "Root mean square normalization";
  let description = [{
    `train.layer_norm` without a mean or a bias.

    ```text
    rstd = 1 / √((Σ x · x) / n + epsilon)
    y    = (x · rstd) · weight
    ```
  }];
  let arguments = (ins Train_FloatTensor:$input,
                       Optional<Train_FloatTensor>:$weight, I64Attr:$axis,
                       F64Attr:$epsilon);
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$rstd);
  let syntax = "$input (`weight` $weight^)? `from` $axis";
  let extraClassDeclaration = Train_NoMeanOrBias;
}

def Train_RmsNormBackwardOp
    : Train_NormBackwardOp<"rms_norm_backward", (ins), "", []> {
  let summary = "The gradients of root mean square normalization";
  let description = [{
    Gives `dx`, and then `dweight` if there is a weight, which sums over the
    dimensions before `axis`.

    ```text
    h       = x · rstd
    g       = dy · weight
    dx      = (g − h · ((Σ g · h) / n)) · rstd
    dweight = Σ dy · h
    ```
  }];
  let arguments = (ins Train_FloatTensor:$gradient, Train_FloatTensor:$input,
                       Train_WideTensor:$rstd,
                       Optional<Train_FloatTensor>:$weight, I64Attr:$axis);
  let syntax =
      "$gradient `,` $input `,` $rstd (`weight` $weight^)? `from` $axis";
  let extraClassDeclaration = Train_NoMeanOrBias # parameterGradients;
}

defvar Train_NormGroups = (ins ConfinedAttr<I64Attr, [IntPositive]>:$groups);

def Train_GroupNormOp
    : Train_NormOp<"group_norm", "F32", Train_NormGroups, "`groups` $groups"> {
  let summary = "Group normalization";
  let description = [{
    Splits the channels of `[batch, channels, …]` into `groups` equal runs, and
    normalizes the `n` elements of each sample's run by the steps of
    `train.layer_norm`. The weight and the bias are `[channels]`. The statistics
    are `[batch, groups]`, and have no gradient.
  }];
}

def Train_GroupNormBackwardOp : Train_NormBackwardOp<"group_norm_backward",
    Train_NormGroups, "`groups` $groups"> {
  let summary = "The gradients of group normalization";
  let description = [{
    The results and steps of `train.layer_norm_backward`. `dweight` and `dbias`
    sum over all dimensions but the channels.
  }];
}

// A norm that can keep running statistics for each channel.
class Train_RunningNormOp<string mnemonic> : Train_NormOp<mnemonic, "Follow",
    (ins Optional<Train_FloatTensor>:$running_mean,
         Optional<Train_FloatTensor>:$running_variance,
         Optional<AnyTypeOf<[F32, F64]>>:$momentum,
         UnitAttr:$frozen), [{
      (`running` $running_mean^ `,` $running_variance)?
      (`momentum` $momentum^)? (`frozen` $frozen^)?
    }]> {
  let results = (outs Train_FloatTensor:$result, Train_WideTensor:$mean,
                      Train_WideTensor:$rstd,
                      Variadic<Train_FloatTensor>:$updated);
  let extraClassDeclaration = [{
    bool isState(::mlir::OpOperand &operand) {
      return getRunningMean() && operand.getOperandNumber() >=
                                     getRunningMeanMutable()[0].getOperandNumber();
    }
  }];
}

class Train_RunningNormBackwardOp<string mnemonic>
    : Train_NormBackwardOp<mnemonic, (ins UnitAttr:$frozen), "(`frozen` $frozen^)?">;

def Train_BatchNormOp : Train_RunningNormOp<"batch_norm"> {
  let summary = "Batch normalization";
  let description = [{
    Normalizes the `n` elements of each channel of `[batch, channels, …]` by the
    steps of `train.layer_norm`. All other tensors are `[channels]`, and only
    the first result has a gradient.

    Running statistics come with a `momentum` or are `frozen`. With a momentum
    `m`, two more results are their next values, which are the present ones if
    the input is empty:

    ```text
    (1 − m) · running_mean     + m · mean
    (1 − m) · running_variance + m · ((Σ c · c) / (n − 1))
    ```

    Frozen, as in evaluation, they take the place of the input's:
    `mean = running_mean` and `rstd = 1 / √(running_variance + epsilon)`.
  }];
}

def Train_BatchNormBackwardOp : Train_RunningNormBackwardOp<"batch_norm_backward"> {
  let summary = "The gradients of batch normalization";
  let description = [{
    Gives `dx`, then `dweight` if there is a weight, then `dbias` if there is a
    bias. A channel has one weight, so two sums serve all three.

    ```text
    h       = (x − mean) · rstd
    dweight = Σ dy · h
    dbias   = Σ dy
    dx      = (((dy − dbias / n) − h · (dweight / n)) · rstd) · weight
    ```

    If the statistics were `frozen`, `dx = (dy · weight) · rstd`.
  }];
}

def Train_InstanceNormOp : Train_RunningNormOp<"instance_norm"> {
  let summary = "Instance normalization";
  let description = [{
    `train.batch_norm` with statistics of `[batch, channels]`, each of `n`
    elements. The running statistics move towards the samples' average:
    `(Σ mean) / batch` and `(Σ ((Σ c · c) / (n − 1))) / batch`. Frozen, it is
    `train.batch_norm`, with statistics of `[channels]`.
  }];
}

def Train_InstanceNormBackwardOp
    : Train_RunningNormBackwardOp<"instance_norm_backward"> {
  let summary = "The gradients of instance normalization";
  let description = [{
    `train.group_norm_backward` with a group for each channel. If the statistics
    were `frozen`, it is `train.batch_norm_backward`.
  }];
}

#endif // HALFULP_DIALECT_TRAIN_NORM_TD
