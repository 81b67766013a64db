// RUN: halfulp-count %s

!row = tensor<1x600xbf16>
!rows = tensor<600x2xbf16>
!pair = tensor<2xbf16>

// The mean is 2 and the variance 1.
func.func @layer_norm(%x: !row {count.is = [1, 3]}) -> (!row {count.is = [-1, 1]}) {
  %y:3 = train.layer_norm %x from 1 {epsilon = 0.0} : (!row) -> (!row, tensor<1xf32>, tensor<1xf32>)
  return %y#0 : !row
}

// A gradient that only shifts and scales the row is normalized away.
func.func @layer_norm_backward.input(%x: !row {count.is = [1, 3]}) -> (!row {count.is = 0}) {
  %y:3 = train.layer_norm %x from 1 {epsilon = 0.0} : (!row) -> (!row, tensor<1xf32>, tensor<1xf32>)
  %dx = train.gradient of(%y#0 : !row) seeds(%x : !row) for(%x : !row) -> !row
  return %dx : !row
}

func.func @layer_norm_backward.parameters(%x: !rows {count.is = [1, 3]}, %w: !pair {count.is = 1}, %b: !pair {count.is = 0})
    -> (!pair {count.is = [-600, 600]}, !pair {count.is = 600}) {
  %y:3 = train.layer_norm %x weight %w bias %b from 1 {epsilon = 0.0}
      : (!rows, !pair, !pair) -> (!rows, tensor<600xf32>, tensor<600xf32>)
  %dw, %db = train.gradient of(%y#0 : !rows) for(%w, %b : !pair, !pair) -> !pair, !pair
  return %dw, %db : !pair, !pair
}

func.func @softmax(%x: tensor<512xbf16> {count.is = 3}) -> (tensor<512xbf16> {count.is = 0.001953125}) {
  %y = train.softmax %x along 0 : (tensor<512xbf16>) -> tensor<512xbf16>
  return %y : tensor<512xbf16>
}

func.func @softmax_backward(%ones: !row {count.is = 1}, %dy: !row {count.is = [-1, 3]})
    -> (!row {count.is = [-600, -596]}) {
  %dx = train.softmax_backward %dy, %ones, %ones along 1 : (!row, !row, !row) -> !row
  return %dx : !row
}
