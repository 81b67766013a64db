// RUN: halfulp-count %s

func.func @sum(%x: tensor<2x300xbf16> {count.is = 1}) -> (tensor<bf16> {count.is = 600}) {
  %y = train.sum %x over [0, 1] : (tensor<2x300xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

func.func @sum.f16(%x: tensor<2500x2xf16> {count.is = [1, -1]})
    -> (tensor<2xf16> {count.is = [2500, -2500]}) {
  %y = train.sum %x over [0] : (tensor<2500x2xf16>) -> tensor<2xf16>
  return %y : tensor<2xf16>
}

func.func @mean(%x: tensor<601xbf16> {count.is = 1}) -> (tensor<bf16> {count.is = 1}) {
  %y = train.mean %x over [0] : (tensor<601xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

func.func @cumsum(%x: tensor<600xbf16> {count.is = 1}) -> (tensor<2xbf16> {count.is = [300, 600]}) {
  %y = train.cumsum %x along 0 : (tensor<600xbf16>) -> tensor<600xbf16>
  %some = train.slice %y along 0 [299, 2, 300] : tensor<600xbf16> to tensor<2xbf16>
  return %some : tensor<2xbf16>
}

// The gradient is shared among all the terms that tie.
func.func @max(%x: tensor<600xbf16> {count.is = 3}, %dy: tensor<bf16> {count.is = 600})
    -> (tensor<600xbf16> {count.is = 1}) {
  %y = train.max %x over [0] : (tensor<600xbf16>) -> tensor<bf16>
  %dx = train.gradient of(%y : tensor<bf16>) seeds(%dy : tensor<bf16>) for(%x : tensor<600xbf16>) -> tensor<600xbf16>
  return %dx : tensor<600xbf16>
}

func.func @min(%x: tensor<600xbf16> {count.is = 3}, %dy: tensor<bf16> {count.is = 600})
    -> (tensor<600xbf16> {count.is = 1}) {
  %y = train.min %x over [0] : (tensor<600xbf16>) -> tensor<bf16>
  %dx = train.gradient of(%y : tensor<bf16>) seeds(%dy : tensor<bf16>) for(%x : tensor<600xbf16>) -> tensor<600xbf16>
  return %dx : tensor<600xbf16>
}

// (1 + 2⁻⁷)⁸⁰⁰ is 505.5.
func.func @prod(%x: tensor<800xbf16> {count.is = 1.0078125}) -> (tensor<bf16> {count.is = 506}) {
  %y = train.prod %x over [0] : (tensor<800xbf16>) -> tensor<bf16>
  return %y : tensor<bf16>
}

func.func @cumprod(%x: tensor<800xbf16> {count.is = 1.0078125}) -> (tensor<2xbf16> {count.is = [22.5, 506]}) {
  %y = train.cumprod %x along 0 : (tensor<800xbf16>) -> tensor<800xbf16>
  %some = train.slice %y along 0 [399, 2, 400] : tensor<800xbf16> to tensor<2xbf16>
  return %some : tensor<2xbf16>
}
