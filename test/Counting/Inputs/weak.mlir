// Only the sum counts past 256, and this is a case for the mean.
func.func @mean(%x: tensor<600x1xbf16> {count.is = 1}) -> (tensor<bf16> {count.is = 600}) {
  %means = train.mean %x over [1] : (tensor<600x1xbf16>) -> tensor<600xbf16>
  %y = train.sum %means over [0] : (tensor<600xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

func.func @sum.f16(%x: tensor<600xf16> {count.is = 1}) -> (tensor<f16> {count.is = 600}) {
  %y = train.sum %x over [0] : (tensor<600xf16>) -> tensor<f16>
  return %y : tensor<f16>
}
