// RUN: halfulp-run %s --function=read_twice | FileCheck %s --check-prefix=TWICE
// RUN: halfulp-run %s --function=padded_product | FileCheck %s --check-prefix=PRODUCT
// RUN: halfulp-run %s --function=indices | FileCheck %s --check-prefix=INDICES

// A transpose that is also read elsewhere cannot come from the kernel's tile.
// TWICE: -63
!t = tensor<8x8x8xf32>
func.func @read_twice() -> !t {
  %count = train.iota : tensor<512xi64>
  %flat = train.cast %count : tensor<512xi64> to tensor<512xf32>
  %x = train.reshape %flat : tensor<512xf32> to !t
  %t = train.transpose %x [0, 2, 1] : !t to !t
  %u = train.transpose %t [1, 0, 2] : !t to !t
  %y = train.sub %t, %u : (!t, !t) -> !t
  return %y : !t
}

// The product writes the transpose, which a pad reads too.
// PRODUCT:      1 2 3
// PRODUCT-NEXT: 10 20 30
// PRODUCT:      4 5 6
// PRODUCT-NEXT: 40 50 60
func.func @padded_product() -> (tensor<2x2x3xf32>, tensor<2x2x1xf32>) {
  %a = arith.constant dense<[[1.0],[2.0],[3.0],[4.0],[5.0],[6.0]]> : tensor<6x1xf32>
  %b = arith.constant dense<[[1.0, 10.0]]> : tensor<1x2xf32>
  %z = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<6x2xf32>
  %p = ordered.contract segment 256 ins(%a, %b : tensor<6x1xf32>, tensor<1x2xf32>) outs(%e : tensor<6x2xf32>)
  %s = tensor.expand_shape %p [[0, 1], [2]] output_shape [2, 3, 2] : tensor<6x2xf32> into tensor<2x3x2xf32>
  %e2 = tensor.empty() : tensor<2x2x3xf32>
  %t = linalg.transpose ins(%s : tensor<2x3x2xf32>) outs(%e2 : tensor<2x2x3xf32>) permutation = [0, 2, 1]
  %q = tensor.pad %t low[0, 0, 1] high[0, 0, 0] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %z : f32
  } : tensor<2x2x3xf32> to tensor<2x2x4xf32>
  %w = arith.constant dense<1.0> : tensor<2x4x1xf32>
  %e3 = tensor.empty() : tensor<2x2x1xf32>
  %r = ordered.contract segment 256 ins(%q, %w : tensor<2x2x4xf32>, tensor<2x4x1xf32>) outs(%e3 : tensor<2x2x1xf32>)
  return %t, %r : tensor<2x2x3xf32>, tensor<2x2x1xf32>
}

// INDICES:      1 4
// INDICES-NEXT: 2 5
func.func @indices() -> tensor<3x2xindex> {
  %x = arith.constant dense<[[1,2,3],[4,5,6]]> : tensor<2x3xindex>
  %e = tensor.empty() : tensor<3x2xindex>
  %t = linalg.transpose ins(%x : tensor<2x3xindex>) outs(%e : tensor<3x2xindex>) permutation = [1, 0]
  return %t : tensor<3x2xindex>
}

// It compiles, though the transpose's type says less than its source's.
func.func @padded_view(%x: tensor<2x3xf32>, %w: tensor<?x4xf32>, %e: tensor<?x?xf32>, %o: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %t = linalg.generic {iterator_types = ["parallel", "parallel"], indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>]} ins(%x : tensor<2x3xf32>) outs(%e : tensor<?x?xf32>) {
  ^bb0(%a: f32, %b: f32):
    linalg.yield %a : f32
  } -> tensor<?x?xf32>
  %z = arith.constant 0.0 : f32
  %p = tensor.pad %t low[1, 1] high[1, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %z : f32
  } : tensor<?x?xf32> to tensor<?x?xf32>
  %y = linalg.matmul ins(%p, %w : tensor<?x?xf32>, tensor<?x4xf32>) outs(%o : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %y : tensor<?x4xf32>
}
