// RUN: halfulp-count %s

!one = tensor<1x1x1xbf16>
!deep = tensor<1x200x3xbf16>
!long = tensor<1x2x600xbf16>

func.func @conv(%x: !deep {count.is = 1}) -> (!one {count.is = 600}) {
  %y = train.conv %x, %x strides [1] padding [0] dilations [1] : (!deep, !deep) -> !one
  return %y : !one
}

func.func @conv.depthwise(%x: !long {count.is = 1}, %w: tensor<2x1x600xbf16> {count.is = 1})
    -> (tensor<1x2x1xbf16> {count.is = 600}) {
  %y = train.conv %x, %w strides [1] padding [0] dilations [1] groups 2
      : (!long, tensor<2x1x600xbf16>) -> tensor<1x2x1xbf16>
  return %y : tensor<1x2x1xbf16>
}

!filters = tensor<600x1x2xbf16>
!spread = tensor<1x1x3xbf16>
!top = tensor<1x600x1xbf16>

func.func @conv.transposed(%x: !top {count.is = 1}, %w: !filters {count.is = 1}) -> (!spread {count.is = [600, 600, 0]}) {
  %y = train.conv %x, %w transposed strides [2] padding [0] dilations [1] output_padding [1] : (!top, !filters) -> !spread
  return %y : !spread
}

func.func @conv_backward.input(%dy: !top {count.is = 1}, %x: !spread {count.is = 0}, %w: !filters {count.is = 1})
    -> (!spread {count.is = [600, 600, 0]}) {
  %gradients:3 = train.conv_backward %dy, %x, %w strides [2] padding [0] dilations [1]
      : (!top, !spread, !filters) -> (!spread, !filters, tensor<600xbf16>)
  return %gradients#0 : !spread
}

!wide = tensor<2x4x300xbf16>
!grouped = tensor<4x2x1xbf16>
!b = tensor<4xbf16>

func.func @conv_backward.weight(%x: !wide {count.is = 1}, %w: !grouped {count.is = 0}) -> (!grouped {count.is = 600}) {
  %gradients:3 = train.conv_backward %x, %x, %w strides [1] padding [0] dilations [1] groups 2
      : (!wide, !wide, !grouped) -> (!wide, !grouped, !b)
  return %gradients#1 : !grouped
}

func.func @conv_backward.bias(%x: !wide {count.is = 1}, %w: !grouped {count.is = 0}) -> (!b {count.is = 600}) {
  %gradients:3 = train.conv_backward %x, %x, %w strides [1] padding [0] dilations [1] groups 2
      : (!wide, !wide, !grouped) -> (!wide, !grouped, !b)
  return %gradients#2 : !b
}
