// RUN: halfulp-opt %s --train-expand-arithmetic | FileCheck %s
// RUN: halfulp-opt %s --train-expand-arithmetic="native-f16" | FileCheck %s --check-prefix=NATIVE

// CHECK-LABEL: @bits_leave_no_narrow_type
// CHECK-NOT: f16
// CHECK: return
func.func @bits_leave_no_narrow_type(%bits: vector<8xi16>, %scalar: i16, %mask: vector<8xi1>) -> vector<8xi16> {
  %x = arith.bitcast %bits : vector<8xi16> to vector<8xbf16>
  %one = arith.bitcast %scalar : i16 to bf16
  %y = vector.broadcast %one : bf16 to vector<8xbf16>
  %two = arith.constant dense<2.0> : vector<8xbf16>
  %sum = arith.addf %x, %y : vector<8xbf16>
  %chosen = arith.select %mask, %sum, %two : vector<8xi1>, vector<8xbf16>
  %wide = arith.extf %chosen : vector<8xbf16> to vector<8xf32>
  %half = arith.truncf %wide : vector<8xf32> to vector<8xf16>
  %result = arith.bitcast %half : vector<8xf16> to vector<8xi16>
  return %result : vector<8xi16>
}

// The flags would let upstream delete the pair (N4).
// CHECK-LABEL: @round_trip_stays_in_32_bits
// CHECK-NOT: {{i16|bf16}}
// CHECK: arith.constant -65536 : i32
// CHECK-NOT: {{i16|bf16}}
// CHECK: %[[ROUNDED:.*]] = arith.select
// CHECK-NEXT: return %[[ROUNDED]]
func.func @round_trip_stays_in_32_bits(%x: f32) -> f32 {
  %narrow = arith.truncf %x fastmath<contract> : f32 to bf16
  %wide = arith.extf %narrow fastmath<contract> : bf16 to f32
  return %wide : f32
}

// NATIVE-LABEL: @native_casts_surround_f32
// NATIVE-NEXT: %[[A:.*]] = arith.extf %arg0 : f16 to f32
// NATIVE-NEXT: %[[B:.*]] = arith.extf %arg1 : f16 to f32
// NATIVE-NEXT: %[[PRODUCT:.*]] = arith.mulf %[[A]], %[[B]] : f32
// NATIVE-NEXT: arith.truncf %[[PRODUCT]] : f32 to f16
func.func @native_casts_surround_f32(%a: f16, %b: f16) -> f16 {
  %product = arith.mulf %a, %b : f16
  return %product : f16
}

// NATIVE-LABEL: @native_f16_leaves_bf16_expanded
// NATIVE-NOT: arith.extf
// NATIVE: arith.shli
func.func @native_f16_leaves_bf16_expanded(%x: bf16) -> f32 {
  %wide = arith.extf %x : bf16 to f32
  return %wide : f32
}
