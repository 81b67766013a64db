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

!column = tensor<600x1xbf16>
!one = tensor<bf16>

func.func @nll_loss(%x: !column {count.is = -1}, %t: tensor<600xi64> {count.is = 0}) -> (!one {count.is = 600}) {
  %y = train.nll_loss sum %x, %t : (!column, tensor<600xi64>) -> !one
  return %y : !one
}

// A mean over 600 weights of 1.
func.func @nll_loss_backward(%dy: !one {count.is = 600}, %x: !column {count.is = 0}, %t: tensor<600xi64> {count.is = 0},
                             %w: tensor<1xbf16> {count.is = 1}) -> (!column {count.is = -1}) {
  %dx = train.nll_loss_backward mean %dy, %x, %t weight %w : (!one, !column, tensor<600xi64>, tensor<1xbf16>) -> !column
  return %dx : !column
}

func.func @mse_loss(%x: !column {count.is = 1}, %t: !one {count.is = 0}) -> (!one {count.is = 600}) {
  %y = train.mse_loss sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

func.func @l1_loss(%x: !column {count.is = 0}, %t: !one {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.l1_loss sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

func.func @smooth_l1_loss(%x: !column {count.is = 1.5}, %t: !one {count.is = 0}) -> (!one {count.is = 600}) {
  %y = train.smooth_l1_loss sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

func.func @huber_loss(%x: !column {count.is = 1.5}, %t: !one {count.is = 0}) -> (!one {count.is = 600}) {
  %y = train.huber_loss sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

// 600 · log(2) is 415.9.
func.func @binary_cross_entropy(%x: !column {count.is = 0.5}, %t: !one {count.is = 1}) -> (!one {count.is = 416}) {
  %y = train.binary_cross_entropy sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

func.func @binary_cross_entropy_with_logits(%x: !column {count.is = 0}, %t: !one {count.is = 1}) -> (!one {count.is = 416}) {
  %y = train.binary_cross_entropy_with_logits sum %x, %t : (!column, !one) -> !one
  return %y : !one
}

func.func @kl_div(%x: !column {count.is = -1}, %t: !one {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.kl_div sum %x, %t : (!column, !one) -> !one
  return %y : !one
}
