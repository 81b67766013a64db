// RUN: halfulp-run %s | FileCheck %s
// RUN: halfulp-run %s --vector-bits=0 | FileCheck %s
// RUN: not halfulp-run %s --function=unequal 2>&1 | FileCheck %s --check-prefix=UNEQUAL
// RUN: not halfulp-run %s --function=huge 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not halfulp-run %s --function=by_zero 2>&1 | FileCheck %s --check-prefix=ZERO
// RUN: halfulp-run %s --function=narrow_scalar | FileCheck %s --check-prefix=NARROW
// RUN: not halfulp-run %s --function=gather 2>&1 | FileCheck %s --check-prefix=GATHER
// RUN: not halfulp-run %s --function=window 2>&1 | FileCheck %s --check-prefix=WINDOW

#same = affine_map<(i, j) -> (i, j)>

func.func @main() -> (tensor<3x2xi32>, tensor<2x3xi32>, tensor<5xf32>) {
  %x = arith.constant dense<[[10, 20, 30], [40, 50, 60]]> : tensor<2x3xi32>
  %d = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %empty = tensor.empty() : tensor<3x2xi32>
  // Two results, one transposed and one that reads its destination. The lanes
  // past the third divide by zero, which must not trap.
  // CHECK:      result0: tensor<3x2xi32>
  // CHECK-NEXT: 10 10
  // CHECK-NEXT: 10 10
  // CHECK-NEXT: 10 10
  // CHECK:      result1: tensor<2x3xi32>
  // CHECK-NEXT: 11 22 33
  // CHECK-NEXT: 44 55 66
  %both:2 = linalg.generic {indexing_maps = [#same, #same, affine_map<(i, j) -> (j, i)>, #same],
                            iterator_types = ["parallel", "parallel"]}
      ins(%x, %d : tensor<2x3xi32>, tensor<2x3xi32>) outs(%empty, %x : tensor<3x2xi32>, tensor<2x3xi32>) {
  ^bb0(%a: i32, %b: i32, %unused: i32, %before: i32):
    %quotient = arith.divsi %a, %b : i32
    %sum = arith.addi %before, %b : i32
    linalg.yield %quotient, %sum : i32, i32
  } -> (tensor<3x2xi32>, tensor<2x3xi32>)

  // A slice that drops a dimension, then a pad whose value is in its body.
  // CHECK:      result2: tensor<5xf32>
  // CHECK-NEXT: -1 20 50 -1 -1
  %floats = arith.sitofp %x : tensor<2x3xi32> to tensor<2x3xf32>
  %column = tensor.extract_slice %floats[0, 1] [2, 1] [1, 1] : tensor<2x3xf32> to tensor<2xf32>
  %padded = tensor.pad %column low[1] high[2] {
  ^bb0(%i: index):
    %value = arith.constant -1.0 : f32
    tensor.yield %value : f32
  } : tensor<2xf32> to tensor<5xf32>
  return %both#0, %both#1, %padded : tensor<3x2xi32>, tensor<2x3xi32>, tensor<5xf32>
}

func.func @unequal() -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2 : index
  %four = arith.addi %two, %two : index
  %a = tensor.splat %one[%two] : tensor<?xf32>
  %b = tensor.splat %one[%four] : tensor<?xf32>
  // UNEQUAL: plain-linalg.mlir:[[@LINE+1]]: {{.*}}needs equal sizes for each loop
  %y = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}

// The bytes of the intermediate overflow 64 bits, and must not wrap to a few.
// HUGE: memory
func.func @huge() -> tensor<1xf32> {
  %one = arith.constant 1.0 : f32
  %half = arith.constant 2147483648 : index
  %size = arith.addi %half, %half : index
  %x = train.full %one sizes(%size, %size) : f32 to tensor<?x?xf32>
  %sums = train.cumsum %x along 0 : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %row = train.slice %sums along 0 [0, 1, 1] : tensor<?x?xf32> to tensor<1x?xf32>
  %y = train.sum %row over [1] : (tensor<1x?xf32>) -> tensor<1xf32>
  return %y : tensor<1xf32>
}

func.func @by_zero() -> tensor<2xi32> {
  %x = arith.constant dense<[1, 0]> : tensor<2xi32>
  // ZERO: plain-linalg.mlir:[[@LINE+1]]: {{.*}}'arith.remui' divides by zero
  %y = arith.remui %x, %x : tensor<2xi32>
  return %y : tensor<2xi32>
}

// A bf16 that the host computes reaches a kernel without a library call.
// NARROW: 2.25 2.25
func.func @narrow_scalar() -> tensor<2xbf16> {
  %half = arith.constant 1.5 : bf16
  %square = arith.mulf %half, %half : bf16
  %y = tensor.splat %square : tensor<2xbf16>
  return %y : tensor<2xbf16>
}

// A read out of range is an error, not a zero (N13).
func.func @gather() -> tensor<2xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %indices = arith.constant dense<[1, -1]> : tensor<2xindex>
  %empty = tensor.empty() : tensor<2xf32>
  %y = linalg.map ins(%indices : tensor<2xindex>) outs(%empty : tensor<2xf32>) (%index: index, %unused: f32) {
    // GATHER: plain-linalg.mlir:[[@LINE+1]]: {{.*}}'tensor.extract' has an index out of range
    %element = tensor.extract %x[%index] : tensor<3xf32>
    linalg.yield %element : f32
  }
  return %y : tensor<2xf32>
}

func.func @window() -> tensor<?xf32> {
  %x = arith.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
  %taps = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2 : index
  %four = arith.addi %two, %two : index
  %start = tensor.splat %zero[%four] : tensor<?xf32>
  // WINDOW: plain-linalg.mlir:[[@LINE+1]]: {{.*}}needs indices within its operands
  %y = linalg.conv_1d ins(%x, %taps : tensor<3xf32>, tensor<2xf32>) outs(%start : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
