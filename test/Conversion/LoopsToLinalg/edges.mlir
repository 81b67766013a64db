// RUN: split-file %s %t
// RUN: halfulp-run %t/guarded-division.mlir | FileCheck %s --check-prefix=DIVISION
// RUN: not halfulp-run %t/counter.mlir 2>&1 | FileCheck %s --check-prefix=COUNTER
// RUN: not halfulp-opt %t/memory.mlir --train-raise-loops 2>&1 | FileCheck %s --check-prefix=MEMORY
// RUN: sed -e '1i module { module {' -e '$a } }' %t/guarded-division.mlir | halfulp-opt --train-raise-loops \
// RUN:   | FileCheck %s --check-prefix=NESTED --implicit-check-not=scf.for
// RUN: not halfulp-opt %t/divisor.mlir --halfulp-to-cpu 2>&1 | FileCheck %s --check-prefix=DIVISOR

// DIVISOR: has a map whose divisor is not positive
// DIVISION: 80
// COUNTER: whose counter is not read after it
// NESTED: linalg.
// MEMORY: this op has an effect

//--- guarded-division.mlir
func.func @main() -> tensor<1xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %z = arith.constant 0 : i32
  %h = arith.constant 100 : i32
  %x = arith.constant dense<[5,0,2,10]> : tensor<4xi32>
  %r = scf.for %i = %c0 to %c4 step %c1 iter_args(%s = %z) -> i32 {
    %d = tensor.extract %x[%i] : tensor<4xi32>
    %ok = arith.cmpi ne, %d, %z : i32
    %n = scf.if %ok -> i32 {
      %q = arith.divsi %h, %d : i32
      %a = arith.addi %s, %q : i32
      scf.yield %a : i32
    } else {
      scf.yield %s : i32
    }
    scf.yield %n : i32
  }
  %t = tensor.from_elements %r : tensor<1xi32>
  return %t : tensor<1xi32>
}

//--- counter.mlir
func.func @main() -> tensor<2xf32> {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %z = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %r:2 = scf.while (%k = %c0, %s = %z) : (i32, f32) -> (i32, f32) {
    %g = arith.cmpi slt, %k, %c4 : i32
    scf.condition(%g) %k, %s : i32, f32
  } do {
  ^bb0(%k: i32, %s: f32):
    %n = arith.addf %s, %two : f32
    %l = arith.addi %k, %c1 : i32
    scf.yield %l, %n : i32, f32
  }
  %f = arith.sitofp %r#0 : i32 to f32
  %t = tensor.from_elements %f, %r#1 : tensor<2xf32>
  return %t : tensor<2xf32>
}

//--- memory.mlir
func.func @main(%a: memref<4xf32>, %b: memref<4xf32>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    linalg.add ins(%a, %b : memref<4xf32>, memref<4xf32>) outs(%b : memref<4xf32>)
  }
  return
}

//--- divisor.mlir
func.func @main(%x: tensor<?xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {indexing_maps=[affine_map<(i)->(i)>, affine_map<(i)->(i floordiv 0)>], iterator_types=["parallel"]} ins(%x: tensor<?xf32>) outs(%o: tensor<?xf32>) {
  ^bb0(%a: f32, %b: f32):
    %n = arith.addf %b, %a : f32
    linalg.yield %n : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
