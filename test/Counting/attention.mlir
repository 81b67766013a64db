// RUN: halfulp-count %s

!one = tensor<1x1x1x8xbf16>
!many = tensor<1x1x600x8xbf16>

// Every score is 0, so the result is the mean of the values, and exp(lse) is the number of keys.
func.func @attention(%q: !one {count.is = 0}, %k: !many {count.is = 1}, %v: !many {count.is = [0, 3, 6]})
    -> (!one {count.is = 3}, tensor<1x1x1xbf16> {count.is = 600}) {
  %y, %lse = train.attention %q, %k, %v {scale = 1.0} : (!one, !many, !many) -> (!one, tensor<1x1x1xf32>)
  %keys = train.exp %lse : (tensor<1x1x1xf32>) -> tensor<1x1x1xbf16>
  return %y, %keys : !one, tensor<1x1x1xbf16>
}

// Each query gives all its weight to the one key.
func.func @attention_backward(%q: !many {count.is = 0}, %k: !one {count.is = 1}, %v: !one {count.is = 1})
    -> (!one {count.is = 600}) {
  %y, %lse = train.attention %q, %k, %v {scale = 1.0} : (!many, !one, !one) -> (!many, tensor<1x1x600xf32>)
  %dv = train.gradient of(%y : !many) for(%v : !one) -> !one
  return %dv : !one
}
