// RUN: halfulp-count %s

// The scales of these two recipes are powers of two, so a 1 is quantized exactly.

!one = tensor<1x1xbf16>
!row = tensor<1x300xbf16>

func.func @quantized_matmul.folded(%x: !row {count.is = 1}) -> (!one {count.is = 300}) {
  %y = train.linear %x, %x recipe <mxfp8> : (!row, !row) -> !one
  return %y : !one
}

func.func @quantized_matmul.chained(%x: !row {count.is = 1}) -> (!one {count.is = 300}) {
  %y = train.linear %x, %x recipe <block> : (!row, !row) -> !one
  return %y : !one
}

!column = tensor<604x1xbf16>
!sizes = tensor<3xi32>
!w = tensor<3x1x1xbf16>

func.func @quantized_matmul.groups(%x: !column {count.is = 1}, %w: !w {count.is = 1},
                                   %sizes: !sizes {count.is = [300, 0, 304]}) -> (!w {count.is = [300, 0, 304]}) {
  %y = train.grouped_linear %x, %w groups %sizes recipe <mxfp8> : (!column, !w, !sizes) -> !column
  %dw = train.gradient of(%y : !column) for(%w : !w) -> !w
  return %dw : !w
}
