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

func.func @rms_norm(%x: !row {count.is = [2, -2]}) -> (!row {count.is = [1, -1]}) {
  %y:2 = train.rms_norm %x from 1 {epsilon = 0.0} : (!row) -> (!row, tensor<1xf32>)
  return %y#0 : !row
}

func.func @rms_norm_backward.input(%x: !row {count.is = [1, -1]}, %rstd: tensor<1xf32> {count.is = 1}) -> (!row {count.is = 0}) {
  %dx = train.rms_norm_backward %x, %x, %rstd from 1 : (!row, !row, tensor<1xf32>) -> !row
  return %dx : !row
}

func.func @rms_norm_backward.weight(%x: !rows {count.is = [1, -1]}, %rstd: tensor<600xf32> {count.is = 1}, %w: !pair {count.is = 1})
    -> (!pair {count.is = 600}) {
  %dx, %dw = train.rms_norm_backward %x, %x, %rstd weight %w from 1 : (!rows, !rows, tensor<600xf32>, !pair) -> (!rows, !pair)
  return %dw : !pair
}

!line = tensor<512xbf16>
!statistic = tensor<f32>

// 6.25 is the bf16 nearest to log 512.
func.func @log_softmax(%x: !line {count.is = 3}) -> (!line {count.is = -6.25}) {
  %y:3 = train.log_softmax %x along 0 : (!line) -> (!line, !statistic, !statistic)
  return %y#0 : !line
}

func.func @log_softmax_backward(%x: !line {count.is = 3}, %dy: !line {count.is = [3, 1]}) -> (!line {count.is = [1, -1]}) {
  %y:3 = train.log_softmax %x along 0 : (!line) -> (!line, !statistic, !statistic)
  %dx = train.gradient of(%y#0 : !line) seeds(%dy : !line) for(%x : !line) -> !line
  return %dx : !line
}

func.func @logsumexp(%x: !line {count.is = -1}) -> (tensor<bf16> {count.is = 5.25}) {
  %y = train.logsumexp %x over [0] : (!line) -> tensor<bf16>
  return %y : tensor<bf16>
}

func.func @logsumexp_backward(%dy: tensor<bf16> {count.is = 512}, %x: !line {count.is = -1}) -> (!line {count.is = 1}) {
  %dx = train.logsumexp_backward %dy, %x over [0] : (tensor<bf16>, !line) -> !line
  return %dx : !line
}

func.func @logcumsumexp(%x: tensor<512xbf16> {count.is = -1}) -> (tensor<1xbf16> {count.is = 5.25}) {
  %y = train.logcumsumexp %x along 0 : (tensor<512xbf16>) -> tensor<512xbf16>
  %last = train.slice %y along 0 [511, 1, 1] : tensor<512xbf16> to tensor<1xbf16>
  return %last : tensor<1xbf16>
}

// The first term is all of each sum.
func.func @logcumsumexp_backward(%dy: tensor<600xbf16> {count.is = 1}, %first: tensor<1xbf16> {count.is = 200},
                                 %rest: tensor<599xbf16> {count.is = 0}) -> (tensor<2xbf16> {count.is = [600, 0]}) {
  %x = train.concat %first, %rest along 0 : (tensor<1xbf16>, tensor<599xbf16>) -> tensor<600xbf16>
  %dx = train.logcumsumexp_backward %dy, %x along 0 : (tensor<600xbf16>, tensor<600xbf16>) -> tensor<600xbf16>
  %some = train.slice %dx along 0 [0, 2, 1] : tensor<600xbf16> to tensor<2xbf16>
  return %some : tensor<2xbf16>
}
