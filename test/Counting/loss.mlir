// RUN: halfulp-count %s

// The loss of 600 equal logits is log(600), whose nearest bf16 is 6.40625.
func.func @cross_entropy(%x: tensor<1x600xbf16> {count.is = 0}, %t: tensor<1xi64> {count.is = 5})
    -> (tensor<bf16> {count.is = 6.40625}) {
  %y:3 = train.cross_entropy sum %x, %t
      : (tensor<1x600xbf16>, tensor<1xi64>) -> (tensor<bf16>, tensor<1xf32>, tensor<1xf32>)
  return %y#0 : tensor<bf16>
}

// A mean over 600 rows, each with a probability of a half.
func.func @cross_entropy_backward(%x: tensor<600x2xbf16> {count.is = 0}, %t: tensor<600xi64> {count.is = 0},
                                  %dy: tensor<bf16> {count.is = 1200})
    -> (tensor<600x2xbf16> {count.is = [-1, 1]}) {
  %y:3 = train.cross_entropy mean %x, %t
      : (tensor<600x2xbf16>, tensor<600xi64>) -> (tensor<bf16>, tensor<600xf32>, tensor<600xf32>)
  %dx = train.gradient of(%y#0 : tensor<bf16>) seeds(%dy : tensor<bf16>) for(%x : tensor<600x2xbf16>) -> tensor<600x2xbf16>
  return %dx : tensor<600x2xbf16>
}
