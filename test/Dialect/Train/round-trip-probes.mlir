// The ops that watch values, in their custom forms.

// RUN: halfulp-opt %s -o %t
// RUN: FileCheck %s < %t
// RUN: halfulp-opt %t | diff %t -
// RUN: halfulp-opt %s --mlir-print-op-generic | halfulp-opt | diff %t -
// RUN: halfulp-opt %s --emit-bytecode | halfulp-opt | diff %t -

!M = tensor<?x16xf32>
!F = tensor<i32>
!Q = tensor<?x16xf8E4M3FN>
!Row = tensor<288xf64>

// CHECK-LABEL: @checks
func.func @checks(%x: !M, %y: !M, %number: f64) {
  // CHECK: %[[GRADE:.*]] = train.check_finite %arg0 mask :
  %grade = train.check_finite %x mask : (!M) -> !F
  // CHECK: %[[FAULT:.*]] = train.check_finite %arg1 from(%arg0, %arg2, %[[GRADE]]) after %[[GRADE]] {base = 2 : i32}
  %fault = train.check_finite %y from(%x, %number, %grade) after %grade {base = 2 : i32} : (!M, !M, f64, !F, !F) -> !F
  // CHECK: train.raise %[[FAULT]] ["one", "two"]
  train.raise %fault ["one", "two"] : !F
  return
}

// CHECK-LABEL: @measurements
func.func @measurements(%x: !M, %exact: tensor<?x16xf64>, %data: !Q, %scale: tensor<f32>) {
  // CHECK: train.measure %arg0 mask against %arg1 :
  %row = train.measure %x mask against %exact : (!M, tensor<?x16xf64>) -> !Row
  // CHECK: train.measure_copy(%arg2, %arg3) <e4m3, scale = current> against rows %arg0 :
  %copy = train.measure_copy(%data, %scale) <e4m3, scale = current> against rows %x : (!Q, tensor<f32>, !M) -> !Row
  return
}
