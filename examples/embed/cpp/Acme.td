// Two ops of another dialect. Their interfaces are all that the passes know of them.

include "halfulp/Dialect/Train/Base.td"

def Acme_Dialect : Dialect {
  let name = "acme";
  let cppNamespace = "::acme";
  // Its gradients are made of train ops.
  let dependentDialects = ["::halfulp::train::TrainDialect"];
}

class Acme_Op<string mnemonic, list<Trait> traits>
    : Op<Acme_Dialect, mnemonic, traits # [
        Pure, TypeRuleOpInterface,
        DeclareOpInterfaceMethods<ShapeRuleOpInterface>,
        DeclareOpInterfaceMethods<DifferentiableOpInterface>]> {
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results)";
}

def Acme_DotOp : Acme_Op<"dot", [AccumulatingOpInterface, Autocast<"Low", "Low">]> {
  let summary = "The sum of the products of two tensors' elements";
  let arguments = (ins Train_FloatTensor:$lhs, Train_FloatTensor:$rhs);
}

def Acme_HalveOp : Acme_Op<"halve", [CheapToRecompute]> {
  let summary = "Half of each element";
  let arguments = (ins Train_FloatTensor:$input);
}
