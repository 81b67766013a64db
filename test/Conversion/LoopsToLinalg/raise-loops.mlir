// RUN: halfulp-opt %s --split-input-file --train-raise-loops --verify-diagnostics --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @scalar_sum
// CHECK:      %[[SUM:.*]] = linalg.generic {{.*}} iterator_types = ["reduction"]
// CHECK:        %[[K:.*]] = linalg.index 0
// CHECK:        %[[TERM:.*]] = tensor.extract %arg0[%[[K]]]
// CHECK:        arith.addf %out, %[[TERM]]
// CHECK:      tensor.extract %[[SUM]][]
// CHECK-NOT:  scf.for
func.func @scalar_sum(%x: tensor<?xf32>, %n: index, %start: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %k = %c0 to %n step %c1 iter_args(%sum = %start) -> f32 {
    %term = tensor.extract %x[%k] : tensor<?xf32>
    %next = arith.addf %sum, %term : f32
    scf.yield %next : f32
  }
  return %y : f32
}

// -----

// A loop in a body becomes a tensor, with an element for each point.
// CHECK-LABEL: @in_a_body
// CHECK:     %[[SUMS:.*]] = linalg.generic {{.*}} iterator_types = ["parallel", "reduction"]} ins(%{{.*}} : tensor<4x9xf32>)
// CHECK:     tensor.extract %[[SUMS]]
// CHECK:     math.sqrt
// CHECK-NOT: scf.for
func.func @in_a_body(%x: tensor<4x9xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c9 = arith.constant 9 : index
  %y = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%start : tensor<4xf32>) {
  ^bb0(%first: f32):
    %i = linalg.index 0 : index
    %total = scf.for %k = %c0 to %c9 step %c1 iter_args(%sum = %first) -> f32 {
      %term = tensor.extract %x[%i, %k] : tensor<4x9xf32>
      %next = arith.addf %sum, %term : f32
      scf.yield %next : f32
    }
    %root = math.sqrt %total : f32
    linalg.yield %root : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

func.func @prefix_sums(%x: tensor<9xf32>, %n: index) -> tensor<9xf32> {
  %c1 = arith.constant 1 : index
  // expected-error @+2 {{'scf.for' cannot be compiled: the back ends take only loops that a linalg.generic could replace}}
  // expected-note @+1 {{one element of this depends on another}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%sums = %x) -> tensor<9xf32> {
    %before = arith.subi %i, %c1 : index
    %sum = tensor.extract %sums[%before] : tensor<9xf32>
    %next = tensor.insert %sum into %sums[%i] : tensor<9xf32>
    scf.yield %next : tensor<9xf32>
  }
  return %y : tensor<9xf32>
}

// -----

// The term is the sum as it was before the inner loop.
func.func @stale_sum(%start: f32, %n: index) -> f32 {
  %c1 = arith.constant 1 : index
  // expected-error @+2 {{cannot be compiled}}
  // expected-note @+1 {{this running value is read by more than its own next value}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%outer = %start) -> f32 {
    %row = scf.for %k = %c1 to %n step %c1 iter_args(%sum = %outer) -> f32 {
      %next = arith.addf %sum, %outer : f32
      scf.yield %next : f32
    }
    scf.yield %row : f32
  }
  return %y : f32
}

// -----

// The inner sum starts from the sum so far, and its root is added to that.
func.func @restarts(%start: f32, %n: index) -> f32 {
  %c1 = arith.constant 1 : index
  // expected-error @+2 {{cannot be compiled}}
  // expected-note @+1 {{an inner sum starts from an element that more than one iteration updates}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%outer = %start) -> f32 {
    %row = scf.for %k = %c1 to %n step %c1 iter_args(%sum = %outer) -> f32 {
      %next = arith.addf %sum, %start : f32
      scf.yield %next : f32
    }
    %root = math.sqrt %row : f32
    %next = arith.addf %outer, %root : f32
    scf.yield %next : f32
  }
  return %y : f32
}

// -----

func.func @triangle(%start: f32, %n: index) -> f32 {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{cannot be compiled}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%outer = %start) -> f32 {
    // expected-note @+1 {{its bounds depend on an outer loop}}
    %row = scf.for %k = %c1 to %i step %c1 iter_args(%sum = %outer) -> f32 {
      %next = arith.addf %sum, %start : f32
      scf.yield %next : f32
    }
    scf.yield %row : f32
  }
  return %y : f32
}

// -----

func.func @histogram(%bins: tensor<?xindex>, %start: tensor<9xf32>, %n: index) -> tensor<9xf32> {
  %c1 = arith.constant 1 : index
  // expected-error @+2 {{cannot be compiled}}
  // expected-note @+1 {{the element that it updates is not a sum of its counters times constants}}
  %y = scf.for %i = %c1 to %n step %c1 iter_args(%sums = %start) -> tensor<9xf32> {
    %bin = tensor.extract %bins[%i] : tensor<?xindex>
    %sum = tensor.extract %sums[%bin] : tensor<9xf32>
    %twice = arith.addf %sum, %sum : f32
    %next = tensor.insert %twice into %sums[%bin] : tensor<9xf32>
    scf.yield %next : tensor<9xf32>
  }
  return %y : tensor<9xf32>
}

// -----

func.func @until(%term: f32, %limit: f32) -> f32 {
  // expected-error @+2 {{'scf.while' cannot be compiled}}
  // expected-note @+1 {{only scf.for, a scf.while that counts}}
  %y = scf.while (%sum = %term) : (f32) -> f32 {
    %goes = arith.cmpf olt, %sum, %limit : f32
    scf.condition(%goes) %sum : f32
  } do {
  ^bb0(%sum: f32):
    %next = arith.addf %sum, %term : f32
    scf.yield %next : f32
  }
  return %y : f32
}

// -----

func.func @effect(%holds: i1, %n: index) {
  %c1 = arith.constant 1 : index
  // expected-error @+1 {{cannot be compiled}}
  scf.for %i = %c1 to %n step %c1 {
    // expected-note @+1 {{this op has an effect}}
    cf.assert %holds, "must not be dropped"
  }
  return
}
