// RUN: halfulp-opt %s --train-expand-arithmetic | FileCheck %s

// Tensors and memrefs that are only moved stay as they are.
// CHECK: arith.bitcast %{{.*}} : tensor<4xbf16> to tensor<4xi16>
// CHECK: arith.select %{{.*}} : memref<4xbf16>
func.func @main(%x: tensor<4xbf16>, %which: i1, %a: memref<4xbf16>, %b: memref<4xbf16>)
    -> (tensor<4xi16>, memref<4xbf16>) {
  %bits = arith.bitcast %x : tensor<4xbf16> to tensor<4xi16>
  %chosen = arith.select %which, %a, %b : memref<4xbf16>
  return %bits, %chosen : tensor<4xi16>, memref<4xbf16>
}
