// RUN: halfulp-count %s

// Every statistic is of 600 elements with the mean 2 and the variance 1. With
// dy = x, a gradient only shifts and scales, which is normalized away.

!x = tensor<1x1x600xbf16>
!batch = tensor<300x1x2xbf16>
!p = tensor<1xbf16>
!one = tensor<1xf32>
!each = tensor<1x1xf32>

func.func @group_norm(%x: tensor<1x2x300xbf16> {count.is = [1, 3]}) -> (tensor<1x2x300xbf16> {count.is = [-1, 1]}) {
  %y:3 = train.group_norm %x groups 1 {epsilon = 0.0} : (tensor<1x2x300xbf16>) -> (tensor<1x2x300xbf16>, !each, !each)
  return %y#0 : tensor<1x2x300xbf16>
}

func.func @group_norm_backward(%x: !x {count.is = [1, 3]}, %w: !p {count.is = 1}, %mean: !each {count.is = 2}, %rstd: !each {count.is = 1})
    -> (!x {count.is = 0}, !p {count.is = 600}, !p {count.is = 1200}) {
  %d:3 = train.group_norm_backward %x, %x, %mean, %rstd weight %w bias %w groups 1 : (!x, !x, !each, !each, !p, !p) -> (!x, !p, !p)
  return %d#0, %d#1, %d#2 : !x, !p, !p
}

func.func @instance_norm(%x: !x {count.is = [1, 3]}) -> (!x {count.is = [-1, 1]}) {
  %y:3 = train.instance_norm %x {epsilon = 0.0} : (!x) -> (!x, !each, !each)
  return %y#0 : !x
}

// Each of 300 samples has the mean 2 and the unbiased variance 2.
func.func @instance_norm.running(%x: !batch {count.is = [1, 3]}, %running: !p {count.is = 4}) -> (!p {count.is = 3}, !p {count.is = 3}) {
  %momentum = arith.constant 0.5 : f64
  %y:5 = train.instance_norm %x running %running, %running momentum %momentum
      : (!batch, !p, !p, f64) -> (!batch, tensor<300x1xf32>, tensor<300x1xf32>, !p, !p)
  return %y#3, %y#4 : !p, !p
}

func.func @instance_norm_backward(%x: !x {count.is = [1, 3]}, %w: !p {count.is = 1}, %mean: !each {count.is = 2}, %rstd: !each {count.is = 1})
    -> (!x {count.is = 0}, !p {count.is = 600}, !p {count.is = 1200}) {
  %d:3 = train.instance_norm_backward %x, %x, %mean, %rstd weight %w bias %w : (!x, !x, !each, !each, !p, !p) -> (!x, !p, !p)
  return %d#0, %d#1, %d#2 : !x, !p, !p
}

func.func @batch_norm(%x: !batch {count.is = [1, 3]}, %running: !p {count.is = 4}) -> (!batch {count.is = [-1, 1]}, !p {count.is = 3}) {
  %momentum = arith.constant 0.5 : f64
  %y:5 = train.batch_norm %x running %running, %running momentum %momentum {epsilon = 0.0}
      : (!batch, !p, !p, f64) -> (!batch, !one, !one, !p, !p)
  return %y#0, %y#3 : !batch, !p
}

func.func @batch_norm_backward(%x: !batch {count.is = [1, 3]}, %w: !p {count.is = 1}, %mean: !one {count.is = 2}, %rstd: !one {count.is = 1})
    -> (!batch {count.is = 0}, !p {count.is = 600}, !p {count.is = 1200}) {
  %d:3 = train.batch_norm_backward %x, %x, %mean, %rstd weight %w bias %w : (!batch, !batch, !one, !one, !p, !p) -> (!batch, !p, !p)
  return %d#0, %d#1, %d#2 : !batch, !p, !p
}
