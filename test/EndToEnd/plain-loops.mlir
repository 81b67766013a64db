// Loops that sum in bf16, where 256 + 1 is 256, give the right values once they are upcast (N2):
// with Halfulp's back ends, and as loops with upstream's tools.

// DEFINE: %{upstream} = mlir-opt --convert-elementwise-to-linalg --one-shot-bufferize=bufferize-function-boundaries \
// DEFINE:   --convert-linalg-to-loops --expand-strided-metadata --lower-affine --convert-scf-to-cf --convert-to-llvm \
// DEFINE:   --reconcile-unrealized-casts | mlir-runner -e print --entry-point-result=void \
// DEFINE:   --shared-libs=%{llvm_libraries}/libmlir_runner_utils.so,%{llvm_libraries}/libmlir_c_runner_utils.so | tr -d '[],'

// RUN: halfulp-run %s | FileCheck %s
// RUN: halfulp-run %s --target=sm_80 --executor=simulator | FileCheck %s
// RUN: cat %s %S/Inputs/print-loops.mlir > %t.mlir
// RUN: halfulp-opt %t.mlir --train-upcast-accumulators | %{upstream} | FileCheck %s
// RUN: cat %t.mlir | %{upstream} | FileCheck %s --check-prefix=WRITTEN

func.func @main() -> (tensor<3xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<4x2xbf16>, tensor<4x2xbf16>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c48 = arith.constant 48 : index
  %c400 = arith.constant 400 : index
  %c500 = arith.constant 500 : index
  %zero = arith.constant 0.0 : bf16
  %ten = arith.constant 10.0 : bf16
  // Row i holds i + 1.
  %x = tensor.generate {
  ^bb0(%i: index, %k: index):
    %next = arith.addi %i, %c1 : index
    %integer = arith.index_cast %next : index to i32
    %element = arith.sitofp %integer : i32 to bf16
    tensor.yield %element : bf16
  } : tensor<4x400xbf16>

  // CHECK: 410 400 -1200
  // WRITTEN: 256 256 -1024
  %guarded = scf.for %k = %c0 to %c500 step %c1 iter_args(%sum = %ten) -> bf16 {
    %inside = arith.cmpi ult, %k, %c400 : index
    %next = scf.if %inside -> bf16 {
      %term = tensor.extract %x[%c0, %k] : tensor<4x400xbf16>
      %added = arith.addf %sum, %term : bf16
      scf.yield %added : bf16
    } else {
      scf.yield %sum : bf16
    }
    scf.yield %next : bf16
  }
  %counted:2 = scf.while (%k = %c0, %sum = %zero) : (index, bf16) -> (index, bf16) {
    %goes = arith.cmpi slt, %k, %c400 : index
    scf.condition(%goes) %k, %sum : index, bf16
  } do {
  ^bb0(%k: index, %sum: bf16):
    %term = tensor.extract %x[%c0, %k] : tensor<4x400xbf16>
    %next = math.fma %term, %term, %sum : bf16
    %later = arith.addi %k, %c1 : index
    scf.yield %later, %next : index, bf16
  }
  %nested = scf.for %i = %c1 to %c4 step %c2 iter_args(%outer = %zero) -> bf16 {
    %row = scf.for %k = %c0 to %c400 step %c2 iter_args(%sum = %outer) -> bf16 {
      %term = tensor.extract %x[%i, %k] : tensor<4x400xbf16>
      %next = arith.subf %sum, %term : bf16
      scf.yield %next : bf16
    }
    scf.yield %row : bf16
  }
  %scalars = tensor.from_elements %guarded, %counted#1, %nested : tensor<3xbf16>

  // CHECK: 410 820
  // WRITTEN: 256 512
  %start = arith.constant dense<[10.0, 20.0]> : tensor<2xbf16>
  %columns = scf.for %k = %c0 to %c400 step %c1 iter_args(%sums = %start) -> tensor<2xbf16> {
    %terms = tensor.extract_slice %x[0, %k] [2, 1] [1, 1] : tensor<4x400xbf16> to tensor<2xbf16>
    %next = linalg.add ins(%sums, %terms : tensor<2xbf16>, tensor<2xbf16>) outs(%sums : tensor<2xbf16>) -> tensor<2xbf16>
    scf.yield %next : tensor<2xbf16>
  }

  // The loop over rows only stores what the inner one sums, and leaves row 0 alone.
  // CHECK: 10 800
  // WRITTEN: 10 512
  %rows = scf.for %i = %c1 to %c2 step %c1 iter_args(%sums = %start) -> tensor<2xbf16> {
    %row = scf.for %k = %c0 to %c400 step %c1 iter_args(%sum = %zero) -> bf16 {
      %term = tensor.extract %x[%i, %k] : tensor<4x400xbf16>
      %next = arith.addf %sum, %term : bf16
      scf.yield %next : bf16
    }
    %next = tensor.insert %row into %sums[%i] : tensor<2xbf16>
    scf.yield %next : tensor<2xbf16>
  }

  // The last tile of terms is ragged.
  // CHECK:      400 400
  // CHECK-NEXT: 800 800
  // CHECK-NEXT: 1200 1200
  // CHECK-NEXT: 1600 1600
  // WRITTEN: 256 256
  %ones = arith.constant dense<1.0> : tensor<400x2xbf16>
  %zeros = arith.constant dense<0.0> : tensor<4x2xbf16>
  %product = scf.for %i = %c0 to %c4 step %c2 iter_args(%all = %zeros) -> tensor<4x2xbf16> {
    %done = scf.for %k = %c0 to %c400 step %c48 iter_args(%sums = %all) -> tensor<4x2xbf16> {
      %depth = affine.min affine_map<(k) -> (48, 400 - k)>(%k)
      %lhs = tensor.extract_slice %x[%i, %k] [2, %depth] [1, 1] : tensor<4x400xbf16> to tensor<2x?xbf16>
      %rhs = tensor.extract_slice %ones[%k, 0] [%depth, 2] [1, 1] : tensor<400x2xbf16> to tensor<?x2xbf16>
      %tile = tensor.extract_slice %sums[%i, 0] [2, 2] [1, 1] : tensor<4x2xbf16> to tensor<2x2xbf16>
      %added = linalg.matmul ins(%lhs, %rhs : tensor<2x?xbf16>, tensor<?x2xbf16>) outs(%tile : tensor<2x2xbf16>) -> tensor<2x2xbf16>
      %next = tensor.insert_slice %added into %sums[%i, 0] [2, 2] [1, 1] : tensor<2x2xbf16> into tensor<4x2xbf16>
      scf.yield %next : tensor<4x2xbf16>
    }
    scf.yield %done : tensor<4x2xbf16>
  }

  // Each tile has all its terms at once, and starts from the product above.
  // CHECK:      800 800
  // CHECK-NEXT: 1600 1600
  // CHECK-NEXT: 2400 2400
  // CHECK-NEXT: 3200 3200
  %twice = scf.for %i = %c0 to %c4 step %c2 iter_args(%sums = %product) -> tensor<4x2xbf16> {
    %lhs = tensor.extract_slice %x[%i, 0] [2, 400] [1, 1] : tensor<4x400xbf16> to tensor<2x400xbf16>
    %tile = tensor.extract_slice %sums[%i, 0] [2, 2] [1, 1] : tensor<4x2xbf16> to tensor<2x2xbf16>
    %added = linalg.matmul ins(%lhs, %ones : tensor<2x400xbf16>, tensor<400x2xbf16>) outs(%tile : tensor<2x2xbf16>) -> tensor<2x2xbf16>
    %next = tensor.insert_slice %added into %sums[%i, 0] [2, 2] [1, 1] : tensor<2x2xbf16> into tensor<4x2xbf16>
    scf.yield %next : tensor<4x2xbf16>
  }
  return %scalars, %columns, %rows, %product, %twice : tensor<3xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<4x2xbf16>, tensor<4x2xbf16>
}
