#ifndef HALFULP_DIALECT_TRAIN_ATTRIBUTES_TD
#define HALFULP_DIALECT_TRAIN_ATTRIBUTES_TD

include "halfulp/Dialect/Train/Recipes.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

class Train_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::halfulp::train";
}

def Train_Policy : Train_Enum<"Policy", "a built-in autocast policy", [
  I32EnumAttrCase<"Cpu", 0, "cpu">,
  I32EnumAttrCase<"Cuda", 1, "cuda">
]>;

def Train_Predicate : Train_Enum<"Predicate", "a comparison", [
  I32EnumAttrCase<"Equal", 0, "eq">,
  I32EnumAttrCase<"NotEqual", 1, "ne">,
  I32EnumAttrCase<"Less", 2, "lt">,
  I32EnumAttrCase<"LessOrEqual", 3, "le">,
  I32EnumAttrCase<"Greater", 4, "gt">,
  I32EnumAttrCase<"GreaterOrEqual", 5, "ge">
]>;

def Train_LossReduction : Train_Enum<"LossReduction", "how losses combine", [
  I32EnumAttrCase<"None", 0, "none">,
  I32EnumAttrCase<"Sum", 1, "sum">,
  I32EnumAttrCase<"Mean", 2, "mean">,
  I32EnumAttrCase<"BatchMean", 3, "batch_mean">,
  I32EnumAttrCase<"WeightedMean", 4, "weighted_mean">
]>;

def Train_BagMode : Train_Enum<"BagMode", "how the rows of a bag combine", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Mean", 1, "mean">,
  I32EnumAttrCase<"Max", 2, "max">
]>;

def Train_SavedFrom : Train_Enum<"SavedFrom", "a side of a function", [
  I32EnumAttrCase<"Argument", 0, "argument">,
  I32EnumAttrCase<"Result", 1, "result">
]>;

// These have the numbers of `ContractionRole`.
def Train_Role : Train_Enum<"Role", "one of a layer's three products", [
  I32EnumAttrCase<"Forward", 0, "forward">,
  I32EnumAttrCase<"InputGradient", 1, "input_gradient">,
  I32EnumAttrCase<"WeightGradient", 2, "weight_gradient">
]>;

def Train_TargetAttr : AttrDef<Train_Dialect, "Target"> {
  let mnemonic = "target";
  let summary = "The chip that a module is for, and how wide it sums";
  let description = [{
    A module holds this as `train.target`. Without one, it is for the CPU.

    ```mlir
    module attributes {train.target = #train.target<cpu, accumulator = f64>} {}
    ```
  }];
  let parameters = (ins "::halfulp::Chip":$chip,
                        OptionalParameter<"::mlir::Type">:$accumulator);
  let assemblyFormat =
      "`<` custom<ChipName>($chip) (`,` `accumulator` `=` $accumulator^)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kName = "train.target";

    /// The target of the module that `op` is, or is in.
    static TargetAttr lookup(::mlir::Operation *op);

    /// The type in which terms of the element type `term` are summed (N2).
    ::mlir::Type accumulatorFor(::mlir::Type term) const;
  }];
}

def Train_SavedAttr : AttrDef<Train_Dialect, "Saved"> {
  let mnemonic = "saved";
  let summary = "Where an argument of a backward function comes from, and why";
  let description = [{
    An argument holds this as `train.saved` if the caller is to pass it an
    argument or a result of the forward call (N9).

    ```mlir
    func.func private @backward(
        tensor<4xbf16> {train.saved = #train.saved<result 1, "a rounded copy">})
    ```
  }];
  let parameters = (ins EnumParameter<Train_SavedFrom>:$from, "unsigned":$index,
                        StringRefParameter<>:$reason);
  let assemblyFormat = "`<` $from $index `,` $reason `>`";
  let extraClassDeclaration = [{
    static constexpr ::llvm::StringLiteral kName = "train.saved";
  }];
}

#endif // HALFULP_DIALECT_TRAIN_ATTRIBUTES_TD
