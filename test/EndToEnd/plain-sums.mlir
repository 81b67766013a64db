// Narrow sums as other compilers write them are mended on their way to each back end (N2).

// RUN: halfulp-run %s | FileCheck %s --match-full-lines
// RUN: halfulp-run %s --target=sm_80 --executor=simulator | FileCheck %s --match-full-lines
// RUN: halfulp-run %s --function=cancels | FileCheck %s --check-prefix=F32 --match-full-lines
// RUN: halfulp-run %s --function=cancels --accumulator=f64 | FileCheck %s --check-prefix=F64 --match-full-lines

#all = affine_map<(i, k) -> (i, k)>
#row = affine_map<(i, k) -> (i)>

func.func @main() -> (tensor<1x2x1x2xbf16>, tensor<1x1x2x1xbf16>, tensor<1x1x1x1xbf16>, tensor<2xbf16>, tensor<2xbf16>,
                      tensor<2xbf16>, tensor<3xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<7xbf16>) {
  // The bias joins before the one rounding: 405 alone would round to 404.
  // CHECK-LABEL: result0: tensor<1x2x1x2xbf16>
  // CHECK-NEXT:  406 406
  // CHECK-NEXT:  408 408
  %image = arith.constant dense<1.0> : tensor<1x45x3x5xbf16>
  %filters = arith.constant dense<1.0> : tensor<2x45x3x3xbf16>
  %bias = arith.constant dense<[[[[1.0, 1.0]], [[3.0, 3.0]]]]> : tensor<1x2x1x2xbf16>
  %convolved = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
      ins(%image, %filters : tensor<1x45x3x5xbf16>, tensor<2x45x3x3xbf16>) outs(%bias : tensor<1x2x1x2xbf16>) -> tensor<1x2x1x2xbf16>

  // CHECK-LABEL: result1: tensor<1x1x2x1xbf16>
  // CHECK-NEXT:  31
  // CHECK-NEXT:  42
  %line = arith.constant dense<[[[[1.0], [2.0], [3.0], [4.0]]]]> : tensor<1x1x4x1xbf16>
  %taps = arith.constant dense<[[[1.0], [10.0]]]> : tensor<1x2x1xbf16>
  %none = arith.constant dense<0.0> : tensor<1x1x2x1xbf16>
  %dilated = linalg.depthwise_conv_2d_nhwc_hwc {dilations = dense<2> : vector<2xi64>}
      ins(%line, %taps : tensor<1x1x4x1xbf16>, tensor<1x2x1xbf16>) outs(%none : tensor<1x1x2x1xbf16>) -> tensor<1x1x2x1xbf16>

  // CHECK-LABEL: result2: tensor<1x1x1x1xbf16>
  // CHECK-NEXT:  1
  %plane = arith.constant dense<1.0> : tensor<1x1x20x20xbf16>
  %window = tensor.empty() : tensor<20x20xbf16>
  %nothing = arith.constant dense<0.0> : tensor<1x1x1x1xbf16>
  %count = arith.constant dense<400.0> : tensor<1x1x1x1xbf16>
  %pooled = linalg.pooling_nchw_sum ins(%plane, %window : tensor<1x1x20x20xbf16>, tensor<20x20xbf16>) outs(%nothing : tensor<1x1x1x1xbf16>) -> tensor<1x1x1x1xbf16>
  %average = arith.divf %pooled, %count : tensor<1x1x1x1xbf16>

  // A difference, a guarded fma and a maximum, beside an index that nothing reads.
  // CHECK-LABEL: result3: tensor<2xbf16>
  // CHECK-NEXT:  -600 -596
  // CHECK-NEXT:  result4: tensor<2xbf16>
  // CHECK-NEXT:  300 304
  // CHECK-NEXT:  result5: tensor<2xbf16>
  // CHECK-NEXT:  1 4
  %ones = arith.constant dense<1.0> : tensor<2x600xbf16>
  %start = arith.constant dense<[0.0, 4.0]> : tensor<2xbf16>
  %first = arith.constant dense<0> : tensor<2xindex>
  %c300 = arith.constant 300 : index
  %several:4 = linalg.generic {indexing_maps = [#all, #row, #row, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%ones : tensor<2x600xbf16>) outs(%start, %start, %start, %first : tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<2xindex>) {
  ^bb0(%element: bf16, %rest: bf16, %squares: bf16, %greatest: bf16, %where: index):
    %k = linalg.index 1 : index
    %0 = arith.subf %rest, %element : bf16
    %early = arith.cmpi ult, %k, %c300 : index
    %added = math.fma %element, %element, %squares : bf16
    %1 = arith.select %early, %added, %squares : bf16
    %2 = arith.maximumf %element, %greatest : bf16
    %exceeds = arith.cmpf ogt, %element, %greatest : bf16
    %3 = arith.select %exceeds, %k, %where : index
    linalg.yield %0, %1, %2, %3 : bf16, bf16, bf16, index
  } -> (tensor<2xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<2xindex>)

  // Windows of the result overlap, as a pool's gradient has them.
  // CHECK-LABEL: result6: tensor<3xbf16>
  // CHECK-NEXT:  302 604 306
  %cube = arith.constant dense<1.0> : tensor<2x2x300xbf16>
  %evens = arith.constant dense<[2.0, 4.0, 6.0]> : tensor<3xbf16>
  %spread = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i + j)>],
                            iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%cube : tensor<2x2x300xbf16>) outs(%evens : tensor<3xbf16>) {
  ^bb0(%term: bf16, %sum: bf16):
    %next = arith.addf %sum, %term : bf16
    linalg.yield %next : bf16
  } -> tensor<3xbf16>

  // CHECK-LABEL: result7: tensor<2xbf16>
  // CHECK-NEXT:  0.001953125 0.001953125
  %scores = arith.constant dense<3.0> : tensor<512xbf16>
  %weights = linalg.softmax dimension(0) ins(%scores : tensor<512xbf16>) outs(%scores : tensor<512xbf16>) -> tensor<512xbf16>
  %two = tensor.extract_slice %weights[0] [2] [1] : tensor<512xbf16> to tensor<2xbf16>

  // `maxnumf` gives NaN only where there is no number.
  // CHECK-LABEL: result8: tensor<2xbf16>
  // CHECK-NEXT:  -2 nan
  %gaps = arith.constant dense<[[0x7FC0, -2.0], [0x7FC0, 0x7FC0]]> : tensor<2x2xbf16>
  %nans = arith.constant dense<0x7FC0> : tensor<2xbf16>
  %numbers = linalg.reduce { arith.maxnumf } ins(%gaps : tensor<2x2xbf16>) outs(%nans : tensor<2xbf16>) dimensions = [1]

  // A transposed convolution spreads its input so.
  // CHECK-LABEL: result9: tensor<7xbf16>
  // CHECK-NEXT:  9 2 9 4 9 6 9
  %nines = arith.constant dense<9.0> : tensor<7xbf16>
  %spaced = tensor.insert_slice %evens into %nines[1] [3] [2] : tensor<3xbf16> into tensor<7xbf16>

  return %convolved, %dilated, %average, %several#0, %several#1, %several#2, %spread, %two, %numbers, %spaced
      : tensor<1x2x1x2xbf16>, tensor<1x1x2x1xbf16>, tensor<1x1x1x1xbf16>, tensor<2xbf16>, tensor<2xbf16>,
        tensor<2xbf16>, tensor<3xbf16>, tensor<2xbf16>, tensor<2xbf16>, tensor<7xbf16>
}

// F32: 0
// F64: 1
func.func @cancels() -> tensor<f32> {
  %x = arith.constant dense<[16777216.0, 1.0, -16777216.0]> : tensor<3xf32>
  %ones = arith.constant dense<1.0> : tensor<3xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %y = linalg.dot ins(%x, %ones : tensor<3xf32>, tensor<3xf32>) outs(%zero : tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
