// The verifier rejects a backward op that reads, or is saved, the wrong copy. Every matrix is
// square, so no shape gives a wrong copy away.

// RUN: halfulp-opt %s --split-input-file --verify-diagnostics --train-verify-precision

!t = tensor<32x32xf32>
!q = tensor<32x32xf8E4M3FN>
!s = tensor<32x1xf8E8M0FNU>
#mx = #train.quantizer<e4m3, scale = e8m0, block = 1x32>
#none = #train.recipe<mxfp8>
#high = #train.recipe<mxfp8, backward_override = high_precision>
#dequantized = #train.recipe<mxfp8, backward_override = dequantized>

// Gives the row copy of x as results 1 and 2, and the column copy as 3 and 4.
func.func @forward(%x: !t, %w: !t) -> (!t, !q, !s, !q, !s) {
  %xs:4 = train.quantize %x rows #mx columns #mx : (!t) -> (!q, !s, !q, !s)
  %ws:2 = train.quantize %w rows #mx : (!t) -> (!q, !s)
  %y = train.quantized_matmul forward(%xs#0, %xs#1), (%ws#0, %ws#1) recipe #none : (!q, !s, !q, !s) -> !t
  return %y, %xs#0, %xs#1, %xs#2, %xs#3 : !t, !q, !s, !q, !s
}

func.func @backward(
    %x: !t {train.saved = #train.saved<argument 0, "">}, %w: !t {train.saved = #train.saved<argument 1, "">},
    %rows: !q {train.saved = #train.saved<result 1, "">}, %row_scales: !s {train.saved = #train.saved<result 2, "">},
    %columns: !q {train.saved = #train.saved<result 3, "">}, %column_scales: !s {train.saved = #train.saved<result 4, "">},
    %dy: !t) -> (!t, !t, !t, !t, !t, !t, !t, !t, !t, !t) attributes {halfulp.forward = "forward"} {
  %dys:4 = train.quantize %dy rows #mx columns #mx : (!t) -> (!q, !s, !q, !s)
  %again:4 = train.quantize %x rows #mx columns #mx : (!t) -> (!q, !s, !q, !s)
  %ws:4 = train.quantize %w rows #mx columns #mx : (!t) -> (!q, !s, !q, !s)
  %from_rows = train.dequantize(%rows, %row_scales) #mx : (!q, !s) -> !t

  // The four rows of the table.
  %0 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%columns, %column_scales) recipe #none
      : (!q, !s, !q, !s) -> !t
  %1 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%again#2, %again#3) recipe #none save_original_input
      : (!q, !s, !q, !s) -> !t
  %2:2 = train.linear_backward %dy, %x, %w recipe #high : (!t, !t, !t) -> (!t, !t)
  %3:2 = train.linear_backward %dy, %from_rows, %w recipe #dequantized save_original_input : (!t, !t, !t) -> (!t, !t)

  // save_original_input defeats the override.
  // expected-error @+1 {{does not read the row copy of x, although backward_override is dequantized (N9)}}
  %4:2 = train.linear_backward %dy, %x, %w recipe #dequantized save_original_input : (!t, !t, !t) -> (!t, !t)
  // expected-error @+1 {{does not read the row copy of W, although backward_override is dequantized (N9)}}
  %5:2 = train.linear_backward %dy, %from_rows, %w recipe #dequantized : (!t, !t, !t) -> (!t, !t)
  %from_columns = train.dequantize(%columns, %column_scales) #mx : (!q, !s) -> !t
  // expected-error @+1 {{reads the column copy of x, but needs the row copy (N9)}}
  %6:2 = train.linear_backward %dy, %from_columns, %w recipe #dequantized : (!t, !t, !t) -> (!t, !t)
  %from_again = train.dequantize(%again#0, %again#1) #mx : (!q, !s) -> !t
  // expected-error @+1 {{is saved the original of x, but needs the row copy to be saved, since backward_override is dequantized (N9)}}
  %7:2 = train.linear_backward %dy, %from_again, %w recipe #dequantized : (!t, !t, !t) -> (!t, !t)
  // expected-error @+1 {{reads the row copy of x, but needs the original, since backward_override is high_precision (N9)}}
  %8:2 = train.linear_backward %dy, %from_rows, %w recipe #high : (!t, !t, !t) -> (!t, !t)
  // expected-error @+1 {{does not read the column copy of x, although the recipe has no backward_override (N9); run --train-apply-recipes}}
  %9:2 = train.linear_backward %dy, %x, %w recipe #none : (!t, !t, !t) -> (!t, !t)

  // expected-error @+1 {{reads the row copy of x, but needs the column copy (N9)}}
  %10 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%rows, %row_scales) recipe #none
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{reads the row copy of dy, but needs the column copy (N9)}}
  %11 = train.quantized_matmul weight_gradient(%dys#0, %dys#1), (%columns, %column_scales) recipe #none
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{reads the row copy of W, but needs the column copy (N9)}}
  %12 = train.quantized_matmul input_gradient(%dys#0, %dys#1), (%ws#0, %ws#1) recipe #none : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{reads the data of one copy of x with the scales of another (N9)}}
  %13 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%columns, %row_scales) recipe #none
      : (!q, !s, !q, !s) -> !t
  %twice:2 = train.quantize %from_rows columns #mx : (!t) -> (!q, !s)
  // expected-error @+1 {{reads a copy of x that is made from another copy, and not from the original (N9)}}
  %14 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%twice#0, %twice#1) recipe #none save_original_input
      : (!q, !s, !q, !s) -> !t
  %turned:2 = train.quantize %x columns <e4m3, scale = e8m0, block = 1x32, hadamard> : (!t) -> (!q, !s)
  // expected-error @+1 {{reads a copy of x by #train.quantizer<e4m3, scale = e8m0, block = 1x32, hadamard>, but its recipe has}}
  %15 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%turned#0, %turned#1) recipe #none save_original_input
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{is saved the original of x, but needs the column copy to be saved, since the recipe has no backward_override (N9)}}
  %16 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%again#2, %again#3) recipe #none
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{is saved the column copy of x, but needs the original to be saved, since the layer has save_original_input (N9)}}
  %17 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%columns, %column_scales) recipe #none save_original_input
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{quantizes a gradient, but backward_override is high_precision (N9)}}
  %18 = train.quantized_matmul input_gradient(%dys#0, %dys#1), (%ws#2, %ws#3) recipe #high : (!q, !s, !q, !s) -> !t

  %w_from_rows = train.dequantize(%ws#0, %ws#1) #mx : (!q, !s) -> !t
  // expected-error @+1 {{reads the row copy of W, but needs the original, since backward_override is high_precision (N9)}}
  %19:2 = train.linear_backward %dy, %x, %w_from_rows recipe #high : (!t, !t, !t) -> (!t, !t)
  // expected-error @+1 {{has no recipe and reads the originals, but its forward op has #train.recipe<mxfp8> (N9)}}
  %20:2 = train.linear_backward %dy, %x, %w : (!t, !t, !t) -> (!t, !t)
  %w_twice:2 = train.quantize %w_from_rows columns #mx : (!t) -> (!q, !s)
  // expected-error @+1 {{reads a copy of W that is made from another copy}}
  %21 = train.quantized_matmul input_gradient(%dys#0, %dys#1), (%w_twice#0, %w_twice#1) recipe #none
      : (!q, !s, !q, !s) -> !t
  // expected-error @+1 {{reads a copy of the layer's other factor in place of W (N9)}}
  %22 = train.quantized_matmul input_gradient(%dys#0, %dys#1), (%columns, %column_scales) recipe #none
      : (!q, !s, !q, !s) -> !t
  %narrow = train.cast %x : !t to tensor<32x32xbf16>
  %of_narrow:2 = train.quantize %narrow columns #mx : (tensor<32x32xbf16>) -> (!q, !s)
  // expected-error @+1 {{reads a copy of x that is made from another rounding of it than forward's (N9)}}
  %23 = train.quantized_matmul weight_gradient(%dys#2, %dys#3), (%of_narrow#0, %of_narrow#1) recipe #none
      save_original_input : (!q, !s, !q, !s) -> !t
  return %2#1, %3#1, %4#1, %5#0, %6#1, %7#1, %8#1, %9#1, %19#0, %20#1 : !t, !t, !t, !t, !t, !t, !t, !t, !t, !t
}

// -----

!t = tensor<4x4xf32>
!w = tensor<2x4x4xf32>
func.func @grouped(%x: !t, %w: !w, %sizes: tensor<2xi64>) -> !w {
  // expected-error @+1 {{has a recipe that has not been applied; run --train-apply-recipes}}
  %y = train.grouped_linear %x, %w groups %sizes recipe <current> : (!t, !w, tensor<2xi64>) -> !t
  // expected-error @+1 {{does not read the row copy of x, although backward_override is dequantized (N9)}}
  %d:2 = train.grouped_linear_backward %y, %x, %w groups %sizes
      recipe <current, backward_override = dequantized> save_original_input : (!t, !t, !w, tensor<2xi64>) -> (!t, !w)
  return %d#1 : !w
}
