#ifndef HALFULP_DIALECT_TRAIN_PRECISION_TD
#define HALFULP_DIALECT_TRAIN_PRECISION_TD

include "halfulp/Dialect/Train/Attributes.td"

include "mlir/Interfaces/ControlFlowInterfaces.td"

def Train_AutocastOp : Train_Op<"autocast", [
    RecursiveMemoryEffects, NoRegionArguments,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Runs its body under an autocast policy";
  let description = [{
    The policy says whether each op in the body runs in `dtype`, runs in f32,
    promotes its operands, or follows them (N5). It defaults to that of the
    target's device, and `edits` maps op names to `"low"`, `"f32"`, `"promote"`
    or `"follow"` over it. The innermost region wins, and one with no `dtype`
    turns autocast off. With `recast_outputs`, a linear's or matmul's result of
    type `dtype` is widened to f32 after it is rounded (N6).

    A `recipe` goes to each linear, matmul or grouped linear in the body that has
    none of its own, and whose second factor is an argument of the function, or a
    view of one. A region without one has that of the nearest region around it.

    Element types in the body, and after it, are inferred anew when the region
    is lowered, so the body may be written in f32.

    A backward op in the body has the class of its forward op, so it reads what
    a derived one would. Its statistics stay wide, and its results keep the
    types of the unconverted operands (N7, N8).

    ```mlir
    func.func @example(%x: tensor<4x8xf32>, %w: tensor<2x8xf32>) -> tensor<4x2xf32> {
      %y = train.autocast to bf16 policy cuda edits {softmax = "low"} -> tensor<4x2xf32> {
        %0 = train.linear %x, %w : (tensor<4x8xf32>, tensor<2x8xf32>) -> tensor<4x2xf32>
        train.yield %0 : tensor<4x2xf32>
      }
      return %y : tensor<4x2xf32>
    }
    ```
  }];
  let arguments = (ins
    OptionalAttr<TypeAttrOf<AnyTypeOf<[BF16, F16]>>>:$dtype,
    OptionalAttr<Train_Policy>:$policy,
    OptionalAttr<DictionaryAttr>:$edits,
    UnitAttr:$recast_outputs,
    OptionalAttr<Train_RecipeAttr>:$recipe);
  let results = (outs Variadic<AnyType>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    (`to` $dtype^):(`off`)? (`policy` $policy^)? (`edits` $edits^)?
    (`recast_outputs` $recast_outputs^)? (`recipe` $recipe^)?
    (`->` type($results)^)? $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Train_BackwardOp : Train_Op<"backward", [
    HasParent<"::mlir::func::FuncOp">, SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Code that runs in a later call";
  let description = [{
    The body receives a gradient for each of `outputs`, may read any value of
    the function, and yields gradients. It becomes the function `function`,
    whose arguments are what was saved (N9) and then the body's own. This op
    stands last in its function, before the return.

    After the gradients, the body takes `named_arguments` and yields
    `named_results`, which keep those names in the new function. Delayed scaling
    passes the state of `dy` that way.

    ```mlir
    func.func @forward(%x: tensor<4xf32>) -> tensor<4xf32> {
      %y = train.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
      train.backward @backward of(%y : tensor<4xf32>) {
      ^bb0(%dy: tensor<4xf32>):
        %dx = train.gradient of(%y : tensor<4xf32>) seeds(%dy : tensor<4xf32>)
            for(%x : tensor<4xf32>) -> tensor<4xf32>
        train.yield %dx : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$function,
                       Variadic<Train_FloatTensor>:$outputs,
                       DefaultValuedAttr<StrArrayAttr, "{}">:$named_arguments,
                       DefaultValuedAttr<StrArrayAttr, "{}">:$named_results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat =
      "$function `of` `` `(` $outputs `:` type($outputs) `)` $region attr-dict";
  let hasRegionVerifier = 1;
}

def Train_CustomGradientOp : Train_Op<"custom_gradient", [
    AttrSizedOperandSegments, RecursiveMemoryEffects,
    SingleBlockImplicitTerminator<"YieldOp">]> {
  let summary = "Gives values a gradient rule that the user wrote";
  let description = [{
    The results are `outputs`, however those were computed, and no gradient
    reaches `outputs` through them. The body is the rule. It receives each
    result's gradient, rounded to the result's type (N8), or zeros if it has
    none. It may read any earlier value, and yields a contribution to the
    gradient of each of `inputs`.

    ```mlir
    func.func @example(%x: tensor<4xf32>) -> tensor<4xf32> {
      %soft = train.tanh %x : (tensor<4xf32>) -> tensor<4xf32>
      %y = train.custom_gradient of(%soft : tensor<4xf32>) for(%x : tensor<4xf32>) -> tensor<4xf32> {
      ^bb0(%dy: tensor<4xf32>):
        train.yield %dy : tensor<4xf32>
      }
      return %y : tensor<4xf32>
    }
    ```
  }];
  let arguments = (ins Variadic<Train_FloatTensor>:$outputs,
                       Variadic<Train_FloatTensor>:$inputs);
  let results = (outs Variadic<Train_FloatTensor>:$results);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    `of` `` `(` $outputs `:` type($outputs) `)`
    `for` `` `(` $inputs `:` type($inputs) `)` `->` type($results) $region attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Train_YieldOp : Train_Op<"yield", [
    Pure, ReturnLike, Terminator,
    ParentOneOf<["AutocastOp", "BackwardOp", "CustomGradientOp"]>]> {
  let summary = "Gives the results of a region";
  let arguments = (ins Variadic<AnyType>:$values);
  let builders = [OpBuilder<(ins), [{ build($_builder, $_state, ::mlir::ValueRange()); }]>];
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Train_GradientOp : Train_TensorOp<"gradient", [
    AttrSizedOperandSegments, RoundsExplicitly, Train_Backward]> {
  let summary = "Asks for gradients";
  let description = [{
    Gives the gradient of `outputs` for each of `inputs`, with `seeds` as the
    outputs' own gradients, or ones if there are none. An input that no output
    depends on gets zeros.
  }];
  let arguments = (ins Variadic<Train_FloatTensor>:$outputs,
                       Variadic<Train_FloatTensor>:$seeds,
                       Variadic<Train_FloatTensor>:$inputs);
  let results = (outs Variadic<Train_FloatTensor>:$gradients);
  let assemblyFormat = [{
    `of` `` `(` $outputs `:` type($outputs) `)`
    (`seeds` `` `(` $seeds^ `:` type($seeds) `)`)?
    `for` `` `(` $inputs `:` type($inputs) `)` attr-dict `->` type($gradients)
  }];
}

def Train_GradientSumOp : Train_TensorOp<"gradient_sum", [
    RoundsExplicitly, Train_Backward, Train_Differentiable]> {
  let summary = "The gradient of a value, from its unrounded contributions";
  let description = [{
    Adds the contributions from left to right, then adds +0, in f64 if any of
    them or the result is f64 and else in f32. It rounds the sum once to the
    type of `value` (N7, N8). One contribution is only rounded, and none give
    zeros. Only the shape and the type of `value` matter.
  }];
  let arguments = (ins Train_FloatTensor:$value,
                       Variadic<Train_FloatTensor>:$contributions);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "`for` $value (`from` $contributions^)?";
}

// An op that gives its operand's elements, perhaps in another type.
class Train_ConversionOp<string mnemonic, Type type, list<Trait> traits>
    : Train_TensorOp<mnemonic, traits # [CheapToRecompute]> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = "$input attr-dict `:` type($input) `to` type($result)";
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::inferShapes(
        ShapeContext &shapes, ::llvm::SmallVectorImpl<Shape> &results) {
      results.push_back(shapes.shapeOf(getInput()));
      return ::llvm::success();
    }
  }];
}

def Train_CastOp : Train_ConversionOp<"cast", Train_Tensor,
    [RoundsExplicitly, Train_Differentiable]> {
  let summary = "Converts to another element type";
  let description = [{
    To a floating type it rounds once, to nearest even (N1). From a floating
    type to an integer it truncates and saturates, and NaN gives 0. Between
    integers it wraps. To `i1` it tests for not being zero.

    The result is a value of its own, whose gradient has its type (N8).
  }];
}

def Train_AutocastOperandOp
    : Train_ConversionOp<"autocast_operand", Train_FloatTensor, [RoundsExplicitly]> {
  let summary = "A cast that autocast put on an op's operand";
  let description = [{
    Converts as `train.cast` does, but belongs to the op that uses it: a
    gradient passes through it unrounded (N8).
  }];
}

def Train_CastLikeOp : Train_TensorOp<"cast_like"> {
  let summary = "A cast to a type that autocast has yet to decide";
  let description = [{
    Converts `input` to the type that `models` promote to once autocast has been
    applied, whatever type the result is written with. It then becomes a
    `train.cast`, or with `as_operand` a `train.autocast_operand`. This is how
    several wide ops can stand for one op, and round once to the type that it
    would have had (N3, N5).

    ```mlir
    func.func @example(%wide: tensor<4xf32>, %x: tensor<2xbf16>) -> tensor<4xbf16> {
      %y = train.cast_like %wide, %x : (tensor<4xf32>, tensor<2xbf16>) -> tensor<4xbf16>
      return %y : tensor<4xbf16>
    }
    ```
  }];
  let arguments = (ins Train_Tensor:$input, Variadic<Train_FloatTensor>:$models,
                       UnitAttr:$as_operand);
  let results = (outs Train_FloatTensor:$result);
  let syntax = "$input `,` $models (`as_operand` $as_operand^)?";
}

def Train_StopGradientOp : Train_ConversionOp<"stop_gradient", Train_Tensor,
    [AllTypesMatch<["input", "result"]>, MovesElements, TypeRuleOpInterface]> {
  let summary = "Gives its operand, and lets no gradient through";
  let assemblyFormat = "$input attr-dict `:` type($input)";
}

def Train_CheckpointOp : Train_Op<"checkpoint"> {
  let summary = "Starts a run of ops whose values are not saved";
  let description = [{
    Backward is given nothing that is made and last used between this op and
    its `train.end_checkpoint`. It runs those ops again, however costly they
    are. That changes memory and no bit (N9). Runs may nest, and the outermost
    decides.

    The ops are bracketed and not in a region, so that they stay one straight
    line for the passes that share casts and copies and sum gradients.

    ```mlir
    func.func @example(%x: tensor<4x8xf32>, %w: tensor<8x8xf32>) -> tensor<4x8xf32> {
      train.checkpoint
      %h = train.linear %x, %w : (tensor<4x8xf32>, tensor<8x8xf32>) -> tensor<4x8xf32>
      %y = train.gelu %h : (tensor<4x8xf32>) -> tensor<4x8xf32>
      train.end_checkpoint
      return %y : tensor<4x8xf32>
    }
    ```
  }];
  let assemblyFormat = "attr-dict";
}

def Train_EndCheckpointOp : Train_Op<"end_checkpoint"> {
  let summary = "Ends the latest run that a train.checkpoint started";
  let assemblyFormat = "attr-dict";
}

#endif // HALFULP_DIALECT_TRAIN_PRECISION_TD
