// Loops, inserts and overlapping results whose sizes are known only at run time (N13).

// RUN: halfulp-run %s | FileCheck %s --match-full-lines
// RUN: not halfulp-run %s --function=loop 2>&1 | FileCheck %s --check-prefix=LOOP
// RUN: not halfulp-run %s --function=slice 2>&1 | FileCheck %s --check-prefix=SLICE
// RUN: not halfulp-run %s --function=overlap 2>&1 | FileCheck %s --check-prefix=OVERLAP

func.func private @ones(%half: index) -> tensor<?xbf16> {
  %one = arith.constant 1.0 : bf16
  %size = arith.addi %half, %half : index
  %y = tensor.splat %one[%size] : tensor<?xbf16>
  return %y : tensor<?xbf16>
}

// Adds the `count` windows of `x` to `start`.
func.func private @add_windows(%x: tensor<?xbf16>, %start: tensor<?xbf16>, %count: index) -> tensor<?xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // LOOP: plain-dynamic.mlir:[[@LINE+1]]: {{.*}}has an index out of range
  %y = scf.for %k = %c0 to %count step %c1 iter_args(%sums = %start) -> tensor<?xbf16> {
    %size = tensor.dim %sums, %c0 : tensor<?xbf16>
    %terms = tensor.extract_slice %x[%k] [%size] [1] : tensor<?xbf16> to tensor<?xbf16>
    %next = arith.addf %sums, %terms : tensor<?xbf16>
    scf.yield %next : tensor<?xbf16>
  }
  return %y : tensor<?xbf16>
}

func.func private @put(%part: tensor<?xbf16>, %whole: tensor<?xbf16>, %offset: index) -> tensor<?xbf16> {
  %c0 = arith.constant 0 : index
  %size = tensor.dim %part, %c0 : tensor<?xbf16>
  // SLICE: plain-dynamic.mlir:[[@LINE+1]]: {{.*}}'tensor.insert_slice' needs a range that ends within its destination
  %y = tensor.insert_slice %part into %whole[%offset] [%size] [2] : tensor<?xbf16> into tensor<?xbf16>
  return %y : tensor<?xbf16>
}

func.func private @spread(%x: tensor<?xbf16>, %start: tensor<?xbf16>) -> tensor<?xbf16> {
  // OVERLAP: plain-dynamic.mlir:[[@LINE+1]]: {{.*}}'linalg.generic' has an index out of range
  %y = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i + j)>],
                       iterator_types = ["parallel", "parallel"]}
      ins(%x, %x : tensor<?xbf16>, tensor<?xbf16>) outs(%start : tensor<?xbf16>) {
  ^bb0(%term: bf16, %unused: bf16, %sum: bf16):
    %next = arith.addf %sum, %term : bf16
    linalg.yield %next : bf16
  } -> tensor<?xbf16>
  return %y : tensor<?xbf16>
}

// CHECK:      result0: tensor<4xbf16>
// CHECK-NEXT: 1 400 1 400
// CHECK-NEXT: result1: tensor<2xbf16>
// CHECK-NEXT: 1 1
// CHECK-NEXT: result2: tensor<4xbf16>
// CHECK-NEXT: 2 3 2 1
// CHECK-NEXT: result3: tensor<4xbf16>
// CHECK-NEXT: 1 1 1 1
func.func @main() -> (tensor<?xbf16>, tensor<?xbf16>, tensor<?xbf16>, tensor<?xbf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c200 = arith.constant 200 : index
  %c399 = arith.constant 399 : index
  %none = call @ones(%c0) : (index) -> tensor<?xbf16>
  %two = call @ones(%c1) : (index) -> tensor<?xbf16>
  %four = call @ones(%c2) : (index) -> tensor<?xbf16>
  %many = call @ones(%c200) : (index) -> tensor<?xbf16>
  %sums = call @add_windows(%many, %two, %c399) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  %spaced = call @put(%sums, %four, %c1) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  %never = call @add_windows(%none, %two, %c0) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  %spread = call @spread(%two, %four) : (tensor<?xbf16>, tensor<?xbf16>) -> tensor<?xbf16>
  %same = call @put(%none, %four, %c1) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  return %spaced, %never, %spread, %same : tensor<?xbf16>, tensor<?xbf16>, tensor<?xbf16>, tensor<?xbf16>
}

func.func @loop() -> tensor<?xbf16> {
  %c2 = arith.constant 2 : index
  %four = call @ones(%c2) : (index) -> tensor<?xbf16>
  %y = call @add_windows(%four, %four, %c2) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  return %y : tensor<?xbf16>
}

func.func @slice() -> tensor<?xbf16> {
  %c1 = arith.constant 1 : index
  %two = call @ones(%c1) : (index) -> tensor<?xbf16>
  %y = call @put(%two, %two, %c1) : (tensor<?xbf16>, tensor<?xbf16>, index) -> tensor<?xbf16>
  return %y : tensor<?xbf16>
}

func.func @overlap() -> tensor<?xbf16> {
  %c1 = arith.constant 1 : index
  %two = call @ones(%c1) : (index) -> tensor<?xbf16>
  %y = call @spread(%two, %two) : (tensor<?xbf16>, tensor<?xbf16>) -> tensor<?xbf16>
  return %y : tensor<?xbf16>
}
