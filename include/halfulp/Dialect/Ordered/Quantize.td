#ifndef HALFULP_DIALECT_ORDERED_QUANTIZE_TD
#define HALFULP_DIALECT_ORDERED_QUANTIZE_TD

include "halfulp/Dialect/Ordered/Base.td"
include "mlir/IR/AttrTypeBase.td"

def Ordered_QuantizerAttr : AttrDef<Ordered_Dialect, "Quantizer"> {
  let mnemonic = "quantizer";
  let summary = "The same as `#train.quantizer`";
  let parameters = (ins "::halfulp::Quantizer":$value);
  let returnType = "::halfulp::Quantizer";
  let convertFromStorage = "$_self.getValue()";
  let hasCustomAssemblyFormat = 1;
}

def Ordered_CopyPart : RankedTensorOf<[F8E4M3FN, F8E5M2, F8E8M0FNU, I8, F32]>;

def Ordered_QuantizeOp : Ordered_Op<"quantize", [AttrSizedOperandSegments]> {
  let summary = "Both quantized copies of a matrix, from one read";
  let description = [{
    Takes those steps of `train.quantize` that need only a tile of the input.
    `multipliers` has, for each copy with a tensor scale, its `s` or its `G`.

    The results are the data and any block scales of the row copy, and the same of
    the column copy. Then come the input's `amax` with `measures`, and that of its
    columns' Hadamard transform with `measures_transformed`. An op may only measure.

    Group sizes are checked as by `ordered.grouped_contract`.
  }];
  let arguments = (ins Ordered_FloatTensor:$input,
                       Optional<Ordered_GroupSizes>:$group_sizes,
                       Variadic<Ordered_Scales>:$multipliers,
                       Optional<0DTensorOf<[I64]>>:$seed,
                       Variadic<Ordered_CopyPart>:$init,
                       OptionalAttr<Ordered_QuantizerAttr>:$rows,
                       OptionalAttr<Ordered_QuantizerAttr>:$columns,
                       UnitAttr:$measures, UnitAttr:$measures_transformed,
                       DefaultValuedAttr<I32Attr, "0">:$stream);
  let results = (outs Variadic<Ordered_CopyPart>:$parts);
  let assemblyFormat = [{
    $input (`groups` $group_sizes^)? (`rows` $rows^)? (`columns` $columns^)?
    (`by` `` `(` $multipliers^ `)`)? (`seed` $seed^)? (`measures` $measures^)?
    (`measures_transformed` $measures_transformed^)?
    `outs` `` `(` $init `)` attr-dict `:` functional-type(operands, results)
  }];
  let extraClassDeclaration = destinations # [{
    /// What the op takes and gives for one copy. A part that it lacks is null.
    struct Copy {
      Quantizer quantizer;
      bool isColumns;
      uint32_t stream;
      ::mlir::Value multiplier, data, blockScales;
    };
    /// The row copy and the column copy, of which either may be missing.
    ::llvm::SmallVector<Copy, 2> getCopies();
    /// The two last results. Either may be null.
    ::mlir::Value getAmax();
    ::mlir::Value getTransformedAmax();
  }];
}

#endif // HALFULP_DIALECT_ORDERED_QUANTIZE_TD
