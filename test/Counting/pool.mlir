// RUN: halfulp-count %s

!one = tensor<1x1xbf16>
!many = tensor<20x30xbf16>

func.func @average_pool(%x: tensor<20x31xbf16> {count.is = 1}) -> (tensor<1x2xbf16> {count.is = 1}) {
  %y = train.average_pool %x window [20, 30] strides [1, 1] padding [0, 0] : (tensor<20x31xbf16>) -> tensor<1x2xbf16>
  return %y : tensor<1x2xbf16>
}

func.func @adaptive_average_pool(%x: !many {count.is = [1, 3]}) -> (!one {count.is = 2}) {
  %y = train.adaptive_average_pool %x to [1, 1] : (!many) -> !one
  return %y : !one
}

// Every window holds position 300.
!line = tensor<600xbf16>

func.func @average_pool_backward(%x: !line {count.is = 0}, %dy: !line {count.is = 1}) -> (tensor<1xbf16> {count.is = 600}) {
  %dx = train.average_pool_backward %dy, %x window [601] strides [1] padding [300] divisor 1 : (!line, !line) -> !line
  %middle = train.slice %dx along 0 [300, 1, 1] : !line to tensor<1xbf16>
  return %middle : tensor<1xbf16>
}

func.func @max_pool_backward(%x: !line {count.is = 0}, %dy: !line {count.is = 1}, %at: tensor<600xi64> {count.is = 300})
    -> (tensor<2xbf16> {count.is = [600, 0]}) {
  %dx = train.max_pool_backward %dy, %x, %at window [601] strides [1] padding [300] dilations [1]
      : (!line, !line, tensor<600xi64>) -> !line
  %middle = train.slice %dx along 0 [300, 2, 1] : !line to tensor<2xbf16>
  return %middle : tensor<2xbf16>
}

func.func @adaptive_average_pool_backward(%x: !one {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.adaptive_average_pool %x to [20, 30] : (!one) -> !many
  %dx = train.gradient of(%y : !many) for(%x : !one) -> !one
  return %dx : !one
}

func.func @adaptive_max_pool_backward(%x: !one {count.is = 1}) -> (!one {count.is = 600}) {
  %y, %at = train.adaptive_max_pool %x to [20, 30] : (!one) -> (!many, tensor<20x30xi64>)
  %dx = train.gradient of(%y : !many) for(%x : !one) -> !one
  return %dx : !one
}
