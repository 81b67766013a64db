// RUN: halfulp-count %s

!sizes = tensor<3xi64>

func.func @grouped_linear(%x: tensor<2x301xbf16> {count.is = 1}, %w: tensor<3x1x301xbf16> {count.is = 1},
                          %sizes: !sizes {count.is = [1, 0, 1]}, %b: tensor<3x1xbf16> {count.is = [1, 2, 3]})
    -> (tensor<2x1xbf16> {count.is = [302, 304]}) {
  %y = train.grouped_linear %x, %w groups %sizes, %b
      : (tensor<2x301xbf16>, tensor<3x1x301xbf16>, !sizes, tensor<3x1xbf16>) -> tensor<2x1xbf16>
  return %y : tensor<2x1xbf16>
}

!one = tensor<1x1xbf16>
!weights = tensor<3x300x1xbf16>

func.func @grouped_linear_backward.input(%dy: tensor<1x300xbf16> {count.is = 1}, %x: !one {count.is = 1},
                                         %w: !weights {count.is = 1}, %sizes: !sizes {count.is = [0, 1, 0]})
    -> (!one {count.is = 300}) {
  %dx, %dw = train.grouped_linear_backward %dy, %x, %w groups %sizes
      : (tensor<1x300xbf16>, !one, !weights, !sizes) -> (!one, !weights)
  return %dx : !one
}

!column = tensor<604x1xbf16>
!w = tensor<3x1x1xbf16>
!b = tensor<3x1xbf16>

func.func @grouped_linear_backward.weight(%x: !column {count.is = 1}, %w: !w {count.is = 1},
                                          %sizes: !sizes {count.is = [300, 0, 304]})
    -> (!w {count.is = [300, 0, 304]}) {
  %dx, %dw = train.grouped_linear_backward %x, %x, %w groups %sizes : (!column, !column, !w, !sizes) -> (!column, !w)
  return %dw : !w
}

func.func @grouped_linear_backward.bias(%x: !column {count.is = 1}, %w: !w {count.is = 1},
                                        %sizes: !sizes {count.is = [300, 0, 304]}, %b: !b {count.is = 0})
    -> (!b {count.is = [300, 0, 304]}) {
  %dx, %dw, %db = train.grouped_linear_backward %x, %x, %w groups %sizes, %b
      : (!column, !column, !w, !sizes, !b) -> (!column, !w, !b)
  return %db : !b
}
