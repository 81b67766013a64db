// Both passes report a sum that new types cannot mend, and say what to do.

// RUN: halfulp-opt %s --allow-unregistered-dialect --train-audit-precision --verify-diagnostics
// RUN: halfulp-opt %s --allow-unregistered-dialect --train-upcast-accumulators --verify-diagnostics

func.func @buffers(%a: memref<4x4xbf16>, %c: memref<4x4xbf16>) {
  // expected-error @+1 {{(N2), and cannot be upcast: the sum is kept in a memref}}
  linalg.matmul ins(%a, %a : memref<4x4xbf16>, memref<4x4xbf16>) outs(%c : memref<4x4xbf16>)
  return
}

func.func @loads_and_stores(%x: memref<?x?xf16>, %sums: memref<?xf16>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    // expected-error @+1 {{kept in a memref}}
    scf.for %k = %c0 to %n step %c1 {
      %sum = memref.load %sums[%i] : memref<?xf16>
      %term = memref.load %x[%i, %k] : memref<?x?xf16>
      // expected-note @+1 {{}}
      %next = arith.addf %sum, %term : f16
      memref.store %next, %sums[%i] : memref<?xf16>
    }
  }
  // expected-error @+1 {{kept in a memref}}
  scf.parallel (%k) = (%c0) to (%n) step (%c1) {
    %term = memref.load %x[%c0, %k] : memref<?x?xf16>
    // expected-note @+1 {{}}
    %old = memref.atomic_rmw addf %term, %sums[%c0] : (f16, memref<?xf16>) -> f16
  }
  return
}

func.func private @add(%lhs: bf16, %rhs: bf16) -> bf16 {
  // expected-note @+1 {{}}
  %sum = arith.addf %lhs, %rhs : bf16
  return %sum : bf16
}

func.func @calls(%x: bf16) -> bf16 {
  // expected-error @+1 {{the sum passes through a call; run --train-inline-calls first}}
  %y = affine.for %i = 0 to 400 iter_args(%sum = %x) -> bf16 {
    %next = func.call @add(%sum, %x) : (bf16, bf16) -> bf16
    affine.yield %next : bf16
  }
  return %y : bf16
}

func.func @foreign(%x: tensor<400xbf16>) -> tensor<400xbf16> {
  // expected-error @+1 {{'other.scan' accumulates in 'bf16' instead of 'f32' (N2), and cannot be upcast: the op is of an unknown dialect}}
  %y = "other.scan"(%x) ({
  ^bb0(%lhs: bf16, %rhs: bf16):
    // expected-note @+1 {{}}
    %sum = arith.addf %lhs, %rhs : bf16
    "other.yield"(%sum) : (bf16) -> ()
  }) : (tensor<400xbf16>) -> tensor<400xbf16>
  return %y : tensor<400xbf16>
}

func.func @unranked(%x: tensor<*xbf16>) -> tensor<*xbf16> {
  // expected-error @+1 {{kept in a tensor of unknown rank}}
  %y = affine.for %i = 0 to 400 iter_args(%sum = %x) -> tensor<*xbf16> {
    // expected-note @+1 {{}}
    %next = arith.addf %sum, %x : tensor<*xbf16>
    affine.yield %next : tensor<*xbf16>
  }
  return %y : tensor<*xbf16>
}
