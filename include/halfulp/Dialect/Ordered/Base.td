#ifndef HALFULP_DIALECT_ORDERED_BASE_TD
#define HALFULP_DIALECT_ORDERED_BASE_TD

include "halfulp/Dialect/Ordered/Interfaces.td"
include "halfulp/Interfaces/ShapeRule.td"
include "mlir/IR/EnumAttr.td"
include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Ordered_Dialect : Dialect {
  let name = "ordered";
  let cppNamespace = "::halfulp::ordered";
  let summary = "What linalg cannot say: terms combined in one fixed order";
  let description = [{
    A companion to linalg on tensors. Each op fixes the order of its terms
    (N10), so every back end gives it the same bits. An op computes in the
    element type of its results. Its `outs` give the results' shapes, and their
    elements are never read.
  }];
  let useDefaultAttributePrinterParser = 1;
}

def Ordered_FloatTensor : RankedTensorOf<[BF16, F16, F32, F64]>;
def Ordered_WideTensor : RankedTensorOf<[F32, F64]>;
def Ordered_Scales : RankedTensorOf<[F32]>;
def Ordered_GroupSizes : 1DTensorOf<[I64]>;

class Ordered_Op<string mnemonic, list<Trait> traits = []>
    : Op<Ordered_Dialect, mnemonic, traits # [
        Pure, DeclareOpInterfaceMethods<ShapeRuleOpInterface>,
        DestinationStyleOpInterface]> {
  code destinations = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() { return getInitMutable(); }
  }];
  let extraClassDeclaration = destinations;
}

class Ordered_SingleResultOp<string mnemonic, list<Trait> traits = []>
    : Ordered_Op<mnemonic, traits # [AllTypesMatch<["init", "result"]>]> {
  string outsSyntax = " `outs` `` `(` $init `:` type($init) `)` attr-dict";
}

#endif // HALFULP_DIALECT_ORDERED_BASE_TD
