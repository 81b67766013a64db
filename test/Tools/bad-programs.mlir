// RUN: rm -rf %t && split-file %s %t && cd %t

// RUN: not halfulp-compile syntax.mlir --emit=legal 2>&1 | FileCheck %s --check-prefix=SYNTAX
// SYNTAX: error: syntax.mlir:2:10: use of undeclared SSA value name
// RUN: not halfulp-run shapes.mlir 2>&1 | FileCheck %s --check-prefix=SHAPES --implicit-check-not="see current operation"
// SHAPES: error: shapes.mlir:2:8: 'train.add' op
// RUN: not halfulp-run empty.mlir 2>&1 | FileCheck %s --check-prefix=EMPTY
// EMPTY: error: empty.mlir: there is nothing to compile; write a public function
// RUN: not halfulp-run memref.mlir 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: memref.mlir:1:1: 'arg0' of the public function 'main' has the type 'memref<2xf32>'; a caller can pass
// RUN: not halfulp-run names.mlir 2>&1 | FileCheck %s --check-prefix=NAMES
// NAMES: names.mlir:1:1: 'arg1' of the public function 'main' is not the only one of that name
// RUN: not halfulp-run dimension.mlir 2>&1 | FileCheck %s --check-prefix=DIMENSION
// DIMENSION: error: dimension.mlir:5:{{.*}} 'tensor.dim' op needs a constant dimension of its tensor

// A byte-order mark, CRLF and UTF-16 are fine.
// RUN: printf '\xef\xbb\xbffunc.func @f() {\r\n  return // done\r\n}\r\n' > windows.mlir
// RUN: halfulp-compile windows.mlir --emit=legal | FileCheck %s --check-prefix=WINDOWS
// RUN: iconv -f UTF-8 -t UTF-16LE windows.mlir | halfulp-compile - --emit=legal | FileCheck %s --check-prefix=WINDOWS
// WINDOWS: func.func @f()

//--- syntax.mlir
func.func @main() -> f32 {
  return %missing : f32
}
//--- shapes.mlir
func.func @main(%a: tensor<2xf32>, %b: tensor<3xf32>) -> tensor<2xf32> {
  %0 = train.add %a, %b : (tensor<2xf32>, tensor<3xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
//--- empty.mlir
//--- memref.mlir
func.func @main(%a: memref<2xf32>) {
  return
}
//--- names.mlir
func.func @main(%a: f32 {halfulp.name = "arg1"}, %b: f32) {
  return
}
//--- dimension.mlir
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  train.backward @backward of(%x : tensor<?xf32>) {
  ^bb0(%dy: tensor<?xf32>):
    %absent = arith.constant 2 : index
    %size = tensor.dim %x, %absent : tensor<?xf32>
    %iota = train.iota sizes(%size) : tensor<?xi64>
    train.yield %iota : tensor<?xi64>
  }
  return %x : tensor<?xf32>
}
