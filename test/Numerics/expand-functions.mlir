// RUN: halfulp-opt %s --train-expand-arithmetic | FileCheck %s

// CHECK-LABEL: @hot_functions_stay_in_f32
// CHECK-NOT: {{f64|math.(exp|log|tanh|erf)}}
// CHECK: return
func.func @hot_functions_stay_in_f32(%x: vector<16xf32>) -> vector<16xf32> {
  %0 = math.exp %x : vector<16xf32>
  %1 = math.log %0 : vector<16xf32>
  %2 = math.tanh %1 : vector<16xf32>
  %3 = math.erf %2 : vector<16xf32>
  return %3 : vector<16xf32>
}

// Upstream's folder would use the host's libm.
// CHECK-LABEL: @constants_are_not_folded
// CHECK: math.fma
func.func @constants_are_not_folded() -> f32 {
  %x = arith.constant 0.3 : f32
  %y = math.exp %x : f32
  return %y : f32
}

// CHECK-LABEL: @constant_cube_only_multiplies
// CHECK-NEXT: %[[SQUARE:.*]] = arith.mulf %arg0, %arg0
// CHECK-NEXT: %[[CUBE:.*]] = arith.mulf %[[SQUARE]], %arg0
// CHECK-NEXT: return %[[CUBE]]
func.func @constant_cube_only_multiplies(%x: vector<4xf32>) -> vector<4xf32> {
  %three = arith.constant 3.0 : f32
  %exponent = vector.broadcast %three : f32 to vector<4xf32>
  %cube = math.powf %x, %exponent : vector<4xf32>
  return %cube : vector<4xf32>
}

// CHECK-LABEL: @other_f64_functions_are_left_to_the_platform
// CHECK-NOT: math.exp
// CHECK: math.cbrt
func.func @other_f64_functions_are_left_to_the_platform(%x: f64) -> f64 {
  %power = math.exp %x : f64
  %y = math.cbrt %power : f64
  return %y : f64
}

// CHECK-LABEL: @rsqrt_divides
// CHECK-DAG: %[[ROOT:.*]] = math.sqrt %arg0 : f32
// CHECK-DAG: %[[ONE:.*]] = arith.constant 1.0
// CHECK: arith.divf %[[ONE]], %[[ROOT]] : f32
func.func @rsqrt_divides(%x: f32) -> f32 {
  %y = math.rsqrt %x fastmath<afn> : f32
  return %y : f32
}

// CHECK-LABEL: @fast_math_is_dropped
// CHECK-NEXT: arith.mulf %arg0, %arg0 : f32
func.func @fast_math_is_dropped(%x: f32) -> f32 {
  %y = arith.mulf %x, %x fastmath<fast> : f32
  return %y : f32
}
