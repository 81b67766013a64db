// Narrow sums that loops carry: what the audit says, and what the upcast makes of each.

// RUN: halfulp-opt %s --train-audit-precision --verify-diagnostics
// RUN: halfulp-opt %s --train-upcast-accumulators --train-audit-precision -o %t
// RUN: FileCheck %s --input-file=%t
// RUN: halfulp-opt %t --train-upcast-accumulators | diff %t -

// One sum is one error, however many loops carry it.
// CHECK-LABEL: @nested_and_guarded
// CHECK:     %[[START:.*]] = arith.extf %arg2
// CHECK:     %[[SUM:.*]] = scf.for {{.*}} = %[[START]]) -> (f32)
// CHECK-NOT:   arith.truncf
// CHECK:       scf.if %{{.*}} -> (f32)
// CHECK-NOT:   arith.truncf
// CHECK:     arith.truncf %[[SUM]]
func.func @nested_and_guarded(%x: tensor<?x?xbf16>, %n: index, %start: bf16, %keep: i1) -> bf16 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{'scf.for' accumulates in 'bf16' instead of 'f32' (N2); run --train-upcast-accumulators}}
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%outer = %start) -> bf16 {
    %row = scf.for %j = %c0 to %n step %c1 iter_args(%sum = %outer) -> bf16 {
      %next = scf.if %keep -> bf16 {
        %term = tensor.extract %x[%i, %j] : tensor<?x?xbf16>
        // expected-note @+1 {{a term is added here}}
        %added = arith.addf %sum, %term : bf16
        scf.yield %added : bf16
      } else {
        scf.yield %sum : bf16
      }
      scf.yield %next : bf16
    }
    scf.yield %row : bf16
  }
  return %y : bf16
}

// What else reads the sum gets it rounded.
// CHECK-LABEL: @while
// CHECK: scf.while (%[[SUM:.*]] = %{{.*}}) : (f32) -> f32
// CHECK:   %[[ROUNDED:.*]] = arith.truncf %[[SUM]]
// CHECK:   arith.cmpf olt, %[[ROUNDED]]
// CHECK:   arith.addf %{{.*}} : f32
func.func @while(%term: f16, %limit: f16) -> f16 {
  // expected-error @+1 {{'scf.while' accumulates in 'f16'}}
  %y = scf.while (%sum = %term) : (f16) -> f16 {
    %goes = arith.cmpf olt, %sum, %limit : f16
    scf.condition(%goes) %sum : f16
  } do {
  ^bb0(%sum: f16):
    // expected-note @+1 {{}}
    %next = arith.addf %sum, %term : f16
    scf.yield %next : f16
  }
  return %y : f16
}

// CHECK-LABEL: @vectors_rescaled_then_reduced
// CHECK: arith.mulf %{{.*}} : vector<8xf32>
// CHECK: vector.fma %{{.*}} : vector<8xf32>
// CHECK: vector.reduction <add>, %{{.*}} : vector<8xf32> into f32
func.func @vectors_rescaled_then_reduced(%x: vector<8xbf16>, %n: index) -> bf16 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{'scf.for' accumulates}}
  %lanes = scf.for %i = %c0 to %n step %c1 iter_args(%sum = %x) -> vector<8xbf16> {
    %scaled = arith.mulf %sum, %x : vector<8xbf16>
    // expected-note @+1 {{}}
    %next = vector.fma %x, %x, %scaled : vector<8xbf16>
    scf.yield %next : vector<8xbf16>
  }
  // expected-error @+1 {{'vector.reduction' accumulates}}
  %y = vector.reduction <add>, %lanes : vector<8xbf16> into bf16
  return %y : bf16
}

// CHECK-LABEL: @masked
// CHECK:      vector.mask {{.*}} -> f32
// CHECK-NEXT: arith.truncf
func.func @masked(%x: vector<8xbf16>, %mask: vector<8xi1>) -> bf16 {
  // expected-error @+1 {{'vector.reduction' accumulates}}
  %y = vector.mask %mask { vector.reduction <add>, %x : vector<8xbf16> into bf16 } : vector<8xi1> -> bf16
  return %y : bf16
}

// CHECK-LABEL: @histogram
// CHECK: tensor.extract %{{.*}} : tensor<?xf32>
// CHECK: tensor.insert %{{.*}} : tensor<?xf32>
func.func @histogram(%bins: tensor<?xindex>, %weight: bf16, %start: tensor<?xbf16>, %n: index) -> tensor<?xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{accumulates}}
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%sums = %start) -> tensor<?xbf16> {
    %bin = tensor.extract %bins[%i] : tensor<?xindex>
    %sum = tensor.extract %sums[%bin] : tensor<?xbf16>
    // expected-note @+1 {{}}
    %added = arith.addf %sum, %weight : bf16
    %next = tensor.insert %added into %sums[%bin] : tensor<?xbf16>
    scf.yield %next : tensor<?xbf16>
  }
  return %y : tensor<?xbf16>
}

// CHECK-LABEL: @prefix_sums
// CHECK: arith.addf %{{.*}} : f32
func.func @prefix_sums(%x: tensor<?xbf16>, %n: index) -> tensor<?xbf16> {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{accumulates}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%sums = %x) -> tensor<?xbf16> {
    %before = arith.subi %i, %c1 : index
    %sum = tensor.extract %sums[%before] : tensor<?xbf16>
    %term = tensor.extract %sums[%i] : tensor<?xbf16>
    // expected-note @+1 {{}}
    %added = arith.addf %sum, %term : bf16
    %next = tensor.insert %added into %sums[%i] : tensor<?xbf16>
    scf.yield %next : tensor<?xbf16>
  }
  return %y : tensor<?xbf16>
}

// The tensor is converted once, outside the loop over rows too.
// CHECK-LABEL: @tiled_matmul
// CHECK:     scf.for {{.*}} -> (tensor<8x4xf32>)
// CHECK-NOT:   linalg.generic
// CHECK:       linalg.matmul ins(%{{.*}} : tensor<4x16xbf16>, tensor<16x4xbf16>) outs(%{{.*}} : tensor<4x4xf32>)
// CHECK-NEXT:  tensor.insert_slice
// CHECK:     arith.truncf
func.func @tiled_matmul(%a: tensor<8x64xbf16>, %b: tensor<64x4xbf16>, %start: tensor<8x4xbf16>) -> tensor<8x4xbf16> {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %c8 = arith.constant 8 : index
  %c16 = arith.constant 16 : index
  %c64 = arith.constant 64 : index
  %y = scf.for %i = %c0 to %c8 step %c4 iter_args(%rows = %start) -> tensor<8x4xbf16> {
    // expected-error @+1 {{'scf.for' accumulates}}
    %done = scf.for %k = %c0 to %c64 step %c16 iter_args(%sums = %rows) -> tensor<8x4xbf16> {
      %lhs = tensor.extract_slice %a[%i, %k] [4, 16] [1, 1] : tensor<8x64xbf16> to tensor<4x16xbf16>
      %rhs = tensor.extract_slice %b[%k, 0] [16, 4] [1, 1] : tensor<64x4xbf16> to tensor<16x4xbf16>
      %tile = tensor.extract_slice %sums[%i, 0] [4, 4] [1, 1] : tensor<8x4xbf16> to tensor<4x4xbf16>
      %added = linalg.matmul ins(%lhs, %rhs : tensor<4x16xbf16>, tensor<16x4xbf16>) outs(%tile : tensor<4x4xbf16>) -> tensor<4x4xbf16>
      %next = tensor.insert_slice %added into %sums[%i, 0] [4, 4] [1, 1] : tensor<4x4xbf16> into tensor<8x4xbf16>
      scf.yield %next : tensor<8x4xbf16>
    }
    scf.yield %done : tensor<8x4xbf16>
  }
  return %y : tensor<8x4xbf16>
}

// A partial sum is not rounded on its way into the total.
// CHECK-LABEL: @partial_sums
// CHECK:      %[[PART:.*]] = linalg.matmul {{.*}} -> tensor<4x4xf32>
// CHECK-NEXT: linalg.add ins(%{{.*}}, %[[PART]] :
func.func @partial_sums(%a: tensor<4x4xbf16>, %n: index) -> tensor<4x4xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zeros = arith.constant dense<0.0> : tensor<4x4xbf16>
  // expected-error @+1 {{'scf.for' accumulates}}
  %y = scf.for %k = %c0 to %n step %c1 iter_args(%sums = %zeros) -> tensor<4x4xbf16> {
    // expected-error @+1 {{'linalg.matmul' accumulates}}
    %part = linalg.matmul ins(%a, %a : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%zeros : tensor<4x4xbf16>) -> tensor<4x4xbf16>
    %next = linalg.add ins(%sums, %part : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%sums : tensor<4x4xbf16>) -> tensor<4x4xbf16>
    scf.yield %next : tensor<4x4xbf16>
  }
  return %y : tensor<4x4xbf16>
}

// CHECK-LABEL: @through_forall
// CHECK: scf.forall {{.*}} -> (tensor<8xf32>)
// CHECK:   tensor.parallel_insert_slice {{.*}} : tensor<4xf32> into tensor<8xf32>
func.func @through_forall(%x: tensor<4xbf16>, %start: tensor<8xbf16>, %n: index) -> tensor<8xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{'scf.for' accumulates}}
  %y = scf.for %k = %c0 to %n step %c1 iter_args(%sums = %start) -> tensor<8xbf16> {
    %next = scf.forall (%i) = (0) to (8) step (4) shared_outs(%shared = %sums) -> tensor<8xbf16> {
      %tile = tensor.extract_slice %shared[%i] [4] [1] : tensor<8xbf16> to tensor<4xbf16>
      // expected-note @+1 {{}}
      %added = arith.addf %tile, %x : tensor<4xbf16>
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %added into %shared[%i] [4] [1] : tensor<4xbf16> into tensor<8xbf16>
      }
    }
    scf.yield %next : tensor<8xbf16>
  }
  return %y : tensor<8xbf16>
}

// CHECK-LABEL: @other_loops
// CHECK: scf.parallel {{.*}} -> f32
// CHECK: affine.for {{.*}} -> (f32)
// CHECK: ^bb1(%{{.*}}: f32):
func.func @other_loops(%x: bf16, %n: index, %again: i1) -> (bf16, bf16, bf16) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> bf16 {
    // expected-error @+1 {{'scf.reduce' accumulates}}
    scf.reduce(%x : bf16) {
    ^bb0(%lhs: bf16, %rhs: bf16):
      // expected-note @+1 {{}}
      %next = arith.addf %lhs, %rhs : bf16
      scf.reduce.return %next : bf16
    }
  }
  // expected-error @+1 {{'affine.for' accumulates}}
  %b = affine.for %i = 0 to 400 iter_args(%sum = %x) -> bf16 {
    // expected-note @+1 {{}}
    %next = arith.addf %sum, %x : bf16
    affine.yield %next : bf16
  }
  cf.br ^loop(%x : bf16)
^loop(%sum: bf16):
  // expected-error @+1 {{'arith.addf' accumulates}}
  %c = arith.addf %sum, %x : bf16
  cf.cond_br %again, ^loop(%c : bf16), ^done
^done:
  return %a, %b, %c : bf16, bf16, bf16
}
