#ifndef HALFULP_CODEGEN_COMMON_PASSES_TD
#define HALFULP_CODEGEN_COMMON_PASSES_TD

include "mlir/Pass/PassBase.td"

def PrepareLinalgPass : Pass<"train-prepare-linalg", "::mlir::func::FuncOp"> {
  let summary = "Brings linalg on tensors into the form that fusion takes";
  let description = [{
    Each linalg op, and each elementwise op on tensors, becomes `linalg.generic`s
    with one result, an identity output map and an empty destination. Sizes are
    expressed by the arguments' sizes, and what the ops require of them becomes a
    `cf.assert`. An op that the back ends cannot compile is an error.
  }];
}

def ChooseLayoutsPass : Pass<"train-choose-layouts", "::mlir::func::FuncOp"> {
  let summary = "Produces results in the layout in which they are read";
  let description = [{
    Tensors in memory are dense and row-major, and a contraction reads its
    factors in any layout as it packs them. That leaves a product that is only
    read transposed, as the gradient of `w` in `x @ w.T` is. It becomes the
    product of the transposed factors, which has the same bits and needs no
    second pass.
  }];
}

def PermuteProductsPass : Pass<"train-permute-products", "::mlir::func::FuncOp"> {
  let summary = "Has a product write its result in the order it is read in";
  let description = [{
    A convolution's contraction has a row for each pixel, and a view then puts
    the pixels last. Such a product becomes that of the transposed factors,
    which has the same bits, and the view is marked. `--train-fuse-kernels` then
    puts the view and what follows it into the contraction's kernel, whose
    vectors run along the pixels.
  }];
  let options = [
    Option<"dots", "dots", "bool", "true",
           "Also mark such a view of an `ordered.dot`, as only a GPU wants">
  ];
}

def SinkTransposesPass : Pass<"train-sink-transposes", "::mlir::func::FuncOp"> {
  let summary = "Pads a factor in the layout that it has";
  let description = [{
    A convolution's windows are a view of its image, turned channels last and
    then padded. The CPU packs a factor from any layout, so this pass pads first,
    and leaves the turning to the view. The padded copy is then a plain one.
  }];
}

def AlignFactorsPass : Pass<"train-align-factors", "::mlir::func::FuncOp"> {
  let summary = "Puts the factors of matrix products where a GPU can copy them";
  let description = [{
    A GPU copies a factor of a contraction or of attention to shared memory as
    it is, 16 bytes at a time. So each becomes a view of memory, whose rows or
    columns are consecutive and start at multiples of 16 bytes. A view that is
    so already is read in place, as are the queries within a projection's
    result. A computed factor, such as a weight's cast, is stored once for all
    its products. Any other is padded or transposed, by the kernel that computes
    it where that can. The ops are marked for `--train-fuse-kernels`.

    A contraction also takes rows and columns that are several dimensions in
    memory. So a convolution's windows stay a view of the padded image, and
    images with their channels first are read without a transposed copy.

    An op that decodes a quantized copy along its terms gets no memory: the kernel
    evaluates it. FP8 has its lines along the terms, and where a group may start at
    any row or term, lines run across those. A factor that lies otherwise is stored
    transposed.
  }];
}

def FuseKernelsPass : Pass<"train-fuse-kernels", "::mlir::ModuleOp"> {
  let summary = "Decides which tensors take memory, and outlines kernels";
  let description = [{
    A tensor is computed where it is read, unless it is a result or that would
    repeat real work. Those that take memory share a kernel where each reads the
    others only at its own element or row. So a contraction's kernel holds the
    casts and views before it and the bias, rounding and activation after it,
    and a norm is one kernel. No bit depends on these choices (N4).
  }];
  let options = [
    Option<"fuse", "fuse", "bool", "true",
           "If false, give each op a kernel of its own">,
    Option<"columnReductions", "column-reductions", "bool", "false",
           "Let a row kernel reduce across its rows too, as a GPU's can">,
  ];
}

def ShareKernelsPass : Pass<"train-share-kernels", "::mlir::ModuleOp"> {
  let summary = "Keeps one of each set of identical kernels";
  let description = [{
    Kernels that differ only in i32 or i64 constants, as the layers' dropout
    streams do, also become one, which takes those as arguments. So do those that
    differ only in the `stream` of an `ordered.quantize`.
  }];
}

def PlanBuffersPass : Pass<"train-plan-buffers", "::mlir::func::FuncOp"> {
  let summary = "Gives each kernel's destination its memory";
  let description = [{
    A destination is marked as a result of the function, which the caller
    allocates, or as a slot of the workspace. Tensors that are not live together
    share a slot, which is as large as the largest of them turns out to be.
  }];
}

#endif // HALFULP_CODEGEN_COMMON_PASSES_TD
