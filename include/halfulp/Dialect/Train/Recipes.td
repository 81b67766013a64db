#ifndef HALFULP_DIALECT_TRAIN_RECIPES_TD
#define HALFULP_DIALECT_TRAIN_RECIPES_TD

include "halfulp/Dialect/Train/Base.td"
include "mlir/IR/AttrTypeBase.td"

def Train_QuantizerAttr : AttrDef<Train_Dialect, "Quantizer"> {
  let mnemonic = "quantizer";
  let summary = "How one operand of a product is quantized";
  let description = [{
    `<FORMAT, scale = RULE, block = LINESxTERMS, stochastic, hadamard>`, of which
    the last three are optional. The format is `e4m3`, `e5m2` or `e2m1`.
    `train.quantize` says what each rule does.

    | rule | block |
    |---|---|
    | `delayed` | none: one scale for the matrix |
    | `current`, `power_of_two` | none, `1x128` or `128x128` |
    | `e8m0`, `e4m3` | a line or a square of 16, 32, 64 or 128 terms |
  }];
  let parameters = (ins "::halfulp::Quantizer":$value);
  let returnType = "::halfulp::Quantizer";
  let convertFromStorage = "$_self.getValue()";
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Train_RecipeAttr : AttrDef<Train_Dialect, "Recipe"> {
  let mnemonic = "recipe";
  let summary = "How the three products of a linear layer are quantized";
  let description = [{
    It names a built-in [recipe](../recipes.md): `delayed`, `current`, `block`,
    `mxfp8` or `nvfp4`. It may then give any product two other quantizers, and
    set `backward_override` to `high_precision` or `dequantized`.

    | product | quantizers |
    |---|---|
    | `forward` | the rows of `x`, the rows of `W` |
    | `input_gradient` | the rows of `dy`, the columns of `W` |
    | `weight_gradient` | the columns of `dy`, the columns of `x` |

    ```mlir
    func.func @example(%x: tensor<4x8xbf16>, %w: tensor<2x8xbf16>) -> tensor<4x2xbf16> {
      %y = train.linear %x, %w recipe <current, backward_override = dequantized,
          forward = (<e5m2, scale = current>, <e4m3, scale = power_of_two>)>
          : (tensor<4x8xbf16>, tensor<2x8xbf16>) -> tensor<4x2xbf16>
      return %y : tensor<4x2xbf16>
    }
    ```
  }];
  let parameters = (ins "::halfulp::train::Recipe":$value);
  let returnType = "::halfulp::train::Recipe";
  let convertFromStorage = "$_self.getValue()";
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

#endif // HALFULP_DIALECT_TRAIN_RECIPES_TD
