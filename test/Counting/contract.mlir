// RUN: halfulp-count %s

!one = tensor<1x1xbf16>
!row = tensor<1x301xbf16>
!column = tensor<301x1xbf16>
!bias = tensor<1xbf16>

// 301 alone would round to 300: the bias joins before the one rounding (N3).
func.func @linear(%x: !row {count.is = 1}, %b: !bias {count.is = 1}) -> (!one {count.is = 302}) {
  %y = train.linear %x, %x, %b : (!row, !row, !bias) -> !one
  return %y : !one
}

func.func @linear.f16(%x: tensor<1x2500xf16> {count.is = 1}) -> (tensor<1x1xf16> {count.is = 2500}) {
  %y = train.linear %x, %x : (tensor<1x2500xf16>, tensor<1x2500xf16>) -> tensor<1x1xf16>
  return %y : tensor<1x1xf16>
}

func.func @linear_backward.input(%dy: !row {count.is = 1}, %x: !one {count.is = 1}, %w: !column {count.is = 1})
    -> (!one {count.is = 300}) {
  %dx, %dw = train.linear_backward %dy, %x, %w : (!row, !one, !column) -> (!one, !column)
  return %dx : !one
}

// Parameters in f32 get their gradients straight from the accumulator (N8).
func.func @linear_backward.parameters(%x: !column {count.is = 1}, %w: tensor<1x1xf32> {count.is = 1},
                                      %b: tensor<1xf32> {count.is = 0})
    -> (tensor<1x1xf32> {count.is = 301}, tensor<1xf32> {count.is = 301}) {
  %y = train.autocast to bf16 -> !column {
    %0 = train.linear %x, %w, %b : (!column, tensor<1x1xf32>, tensor<1xf32>) -> !column
    train.yield %0 : !column
  }
  %dw, %db = train.gradient of(%y : !column) for(%w, %b : tensor<1x1xf32>, tensor<1xf32>) -> tensor<1x1xf32>, tensor<1xf32>
  return %dw, %db : tensor<1x1xf32>, tensor<1xf32>
}

func.func @matmul(%a: !row {count.is = 1}, %b: !column {count.is = 1}, %c: !bias {count.is = 1})
    -> (!one {count.is = 302}) {
  %y = train.matmul %a, %b, %c : (!row, !column, !bias) -> !one
  return %y : !one
}

func.func @matmul_backward(%dy: tensor<301x301xbf16> {count.is = 1}, %a: !column {count.is = 1}, %b: !row {count.is = 1})
    -> (!column {count.is = 300}, !row {count.is = 300}) {
  %da, %db = train.matmul_backward %dy, %a, %b : (tensor<301x301xbf16>, !column, !row) -> (!column, !row)
  return %da, %db : !column, !row
}

func.func @matmul_backward.batches(%dy: tensor<300x1x1xbf16> {count.is = 1}, %a: !one {count.is = 1})
    -> (!one {count.is = 300}) {
  %da, %db = train.matmul_backward %dy, %a, %dy
      : (tensor<300x1x1xbf16>, !one, tensor<300x1x1xbf16>) -> (!one, tensor<300x1x1xbf16>)
  return %da : !one
}
