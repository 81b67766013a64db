// Code that resembles a narrow sum and is none: the audit passes, and the upcast changes nothing.

// RUN: halfulp-opt %s --mlir-print-debuginfo -o %t
// RUN: halfulp-opt %s --mlir-print-debuginfo --train-audit-precision --train-upcast-accumulators 2>%t.errors | diff %t -
// RUN: FileCheck %s --input-file=%t.errors --implicit-check-not=warning: --implicit-check-not=error:

#all = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>

func.func @no_sum(%x: tensor<4x4xbf16>, %start: tensor<4xbf16>) -> (tensor<4xbf16>, tensor<4xbf16>) {
  %product = linalg.reduce { arith.mulf } ins(%x : tensor<4x4xbf16>) outs(%start : tensor<4xbf16>) dimensions = [1]
  %greatest = linalg.reduce ins(%x : tensor<4x4xbf16>) outs(%start : tensor<4xbf16>) dimensions = [1]
    (%element: bf16, %running: bf16) {
      %twice = arith.addf %element, %element : bf16
      %next = arith.maximumf %running, %twice : bf16
      linalg.yield %next : bf16
    }
  return %product, %greatest : tensor<4xbf16>, tensor<4xbf16>
}

func.func @one_term(%x: tensor<?x1xbf16>, %start: tensor<?xbf16>, %rows: tensor<?x3xbf16>) -> (tensor<?xbf16>, tensor<?xbf16>) {
  %y = linalg.reduce { arith.addf } ins(%x : tensor<?x1xbf16>) outs(%start : tensor<?xbf16>) dimensions = [1]
  %z = linalg.generic {indexing_maps = [#all, affine_map<(i, k) -> (3 * i + k)>], iterator_types = ["parallel", "parallel"]}
      ins(%rows : tensor<?x3xbf16>) outs(%start : tensor<?xbf16>) {
  ^bb0(%term: bf16, %before: bf16):
    %after = arith.addf %before, %term : bf16
    linalg.yield %after : bf16
  } -> tensor<?xbf16>
  %once = affine.for %i = 0 to 1 iter_args(%sum = %y) -> tensor<?xbf16> {
    %next = arith.addf %sum, %start : tensor<?xbf16>
    affine.yield %next : tensor<?xbf16>
  }
  return %once, %z : tensor<?xbf16>, tensor<?xbf16>
}

func.func @wide_sum_of_narrow_products(%x: tensor<4x?xbf16>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %y = linalg.generic {indexing_maps = [#all, #row], iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<4x?xbf16>) outs(%start : tensor<4xf32>) {
  ^bb0(%element: bf16, %sum: f32):
    %square = arith.mulf %element, %element : bf16
    %term = arith.extf %square : bf16 to f32
    %next = arith.addf %sum, %term : f32
    linalg.yield %next : f32
  } -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// Tiles of a fixed size with a ragged last one, tiles of a size given at run time, and elements.
func.func @tiled_elementwise_addition(%x: tensor<?xbf16>, %n: index, %size: index, %term: bf16) -> tensor<?xbf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %fixed = scf.for %i = %c0 to %n step %c8 iter_args(%all = %x) -> tensor<?xbf16> {
    %length = affine.min affine_map<(i)[n] -> (8, n - i)>(%i)[%n]
    %tile = tensor.extract_slice %all[%i] [%length] [1] : tensor<?xbf16> to tensor<?xbf16>
    %terms = tensor.extract_slice %x[%i] [%length] [1] : tensor<?xbf16> to tensor<?xbf16>
    %added = linalg.add ins(%tile, %terms : tensor<?xbf16>, tensor<?xbf16>) outs(%tile : tensor<?xbf16>) -> tensor<?xbf16>
    %next = tensor.insert_slice %added into %all[%i] [%length] [1] : tensor<?xbf16> into tensor<?xbf16>
    scf.yield %next : tensor<?xbf16>
  }
  %given = scf.for %i = %c0 to %n step %size iter_args(%all = %fixed) -> tensor<?xbf16> {
    %tile = tensor.extract_slice %all[%i] [%size] [1] : tensor<?xbf16> to tensor<?xbf16>
    %terms = tensor.extract_slice %x[%i] [%size] [1] : tensor<?xbf16> to tensor<?xbf16>
    %added = arith.addf %tile, %terms : tensor<?xbf16>
    %next = tensor.insert_slice %added into %all[%i] [%size] [1] : tensor<?xbf16> into tensor<?xbf16>
    scf.yield %next : tensor<?xbf16>
  }
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%rows = %given) -> tensor<?xbf16> {
    %row = scf.for %j = %c0 to %c8 step %c1 iter_args(%all = %rows) -> tensor<?xbf16> {
      %first = arith.muli %i, %c8 : index
      %place = arith.addi %first, %j : index
      %element = tensor.extract %all[%place] : tensor<?xbf16>
      %added = arith.addf %element, %term : bf16
      %next = tensor.insert %added into %all[%place] : tensor<?xbf16>
      scf.yield %next : tensor<?xbf16>
    }
    scf.yield %row : tensor<?xbf16>
  }
  return %y : tensor<?xbf16>
}

// Each step rounds a result that is complete, and the next only multiplies it.
func.func @recurrences(%w: tensor<4x4xbf16>, %a: bf16) -> (tensor<4x4xbf16>, bf16) {
  %bias = arith.constant dense<1.0> : tensor<4x4xf32>
  %y:2 = affine.for %i = 0 to 10 iter_args(%state = %w, %guess = %a) -> (tensor<4x4xbf16>, bf16) {
    %wide = linalg.matmul ins(%state, %w : tensor<4x4xbf16>, tensor<4x4xbf16>) outs(%bias : tensor<4x4xf32>) -> tensor<4x4xf32>
    %next = arith.truncf %wide : tensor<4x4xf32> to tensor<4x4xbf16>
    %square = arith.mulf %guess, %guess : bf16
    %better = arith.subf %a, %square : bf16
    affine.yield %next, %better : tensor<4x4xbf16>, bf16
  }
  return %y#0, %y#1 : tensor<4x4xbf16>, bf16
}

func.func @buffers(%x: memref<64xbf16>, %y: memref<64xbf16>, %scratch: memref<8xbf16>, %bias: memref<8xbf16>) {
  affine.for %i = 0 to 64 {
    %lhs = affine.load %x[%i] : memref<64xbf16>
    %rhs = affine.load %y[%i] : memref<64xbf16>
    %sum = arith.addf %lhs, %rhs : bf16
    affine.store %sum, %y[%i] : memref<64xbf16>
  }
  affine.for %i = 0 to 64 step 8 {
    %tile = memref.subview %y[%i] [8] [1] : memref<64xbf16> to memref<8xbf16, strided<[1], offset: ?>>
    memref.copy %tile, %scratch : memref<8xbf16, strided<[1], offset: ?>> to memref<8xbf16>
    linalg.add ins(%scratch, %bias : memref<8xbf16>, memref<8xbf16>) outs(%scratch : memref<8xbf16>)
    memref.copy %scratch, %tile : memref<8xbf16> to memref<8xbf16, strided<[1], offset: ?>>
  }
  return
}

// No accumulator changes the bits of a sum that wraps.
func.func @integers(%a: tensor<4x4xi8>, %wide: tensor<4x4xi32>) -> (tensor<4x4xi8>, tensor<4x4xi32>) {
  // CHECK: sound.mlir:[[@LINE+1]]:{{.*}} warning: 'linalg.matmul' sums products in 'i8', where they wrap (N2)
  %y = linalg.matmul ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%a : tensor<4x4xi8>) -> tensor<4x4xi8>
  %z = linalg.matmul ins(%a, %a : tensor<4x4xi8>, tensor<4x4xi8>) outs(%wide : tensor<4x4xi32>) -> tensor<4x4xi32>
  return %y, %z : tensor<4x4xi8>, tensor<4x4xi32>
}
