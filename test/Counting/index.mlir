// RUN: halfulp-count %s

!table = tensor<3x1xbf16>
!rows = tensor<900x1xbf16>
!indices = tensor<900xi64>

func.func @embedding_backward(%indices: !indices {count.is = [0, 2, 2]}, %w: !table {count.is = 0}, %dy: !rows {count.is = 1})
    -> (!table {count.is = [300, 0, 600]}) {
  %dw = train.embedding_backward %indices, %w, %dy : (!indices, !table, !rows) -> !table
  return %dw : !table
}

func.func @index_backward(%indices: !indices {count.is = [0, 2, -1]}, %x: !table {count.is = 0}, %dy: !rows {count.is = 1})
    -> (!table {count.is = [300, 0, 600]}) {
  %dx = train.index_backward %dy, %x[%indices] : (!rows, !table, !indices) -> !table
  return %dx : !table
}

// The old value is one more term: 2 + 300 is exact, and 2 + 600 rounds to even.
func.func @index_add(%x: !table {count.is = 2}, %indices: !indices {count.is = [0, 2, -1]}, %values: !rows {count.is = 1})
    -> (!table {count.is = [302, 2, 600]}) {
  %y = train.index_add %x[%indices], %values : (!table, !indices, !rows) -> !table
  return %y : !table
}

func.func @index_put_backward(%dy: tensor<3x600xbf16> {count.is = 1}, %indices: tensor<2xi64> {count.is = 1},
                              %values: tensor<2x1xbf16> {count.is = 0})
    -> (tensor<2x1xbf16> {count.is = [0, 600]}) {
  %dx, %dvalues = train.index_put_backward %dy, %dy[%indices], %values
      : (tensor<3x600xbf16>, tensor<3x600xbf16>, tensor<2xi64>, tensor<2x1xbf16>) -> (tensor<3x600xbf16>, tensor<2x1xbf16>)
  return %dvalues : tensor<2x1xbf16>
}

func.func @embedding_bag(%indices: !indices {count.is = [0, 2]}, %w: !table {count.is = 1}, %offsets: tensor<3xi64> {count.is = [0, 300, 300]})
    -> (!table {count.is = [300, 0, 600]}) {
  %y = train.embedding_bag sum %indices, %w offsets %offsets : (!indices, !table, tensor<3xi64>) -> !table
  return %y : !table
}

func.func @embedding_bag_backward(%indices: tensor<3x300xi64> {count.is = [0, 2, 2]}, %w: !table {count.is = 0}, %dy: !table {count.is = 1})
    -> (!table {count.is = [300, 0, 600]}) {
  %dw = train.embedding_bag_backward sum %indices, %w, %dy : (tensor<3x300xi64>, !table, !table) -> !table
  return %dw : !table
}

// (1 + 2⁻⁷)⁸⁰⁰ is 505.5.
func.func @index_mul(%x: tensor<2xbf16> {count.is = 1}, %i: tensor<800xi64> {count.is = 0},
                     %values: tensor<800xbf16> {count.is = 1.0078125}) -> (tensor<2xbf16> {count.is = [506, 1]}) {
  %y = train.index_mul %x[%i], %values : (tensor<2xbf16>, tensor<800xi64>, tensor<800xbf16>) -> tensor<2xbf16>
  return %y : tensor<2xbf16>
}

// The gradient is shared among all the terms that tie.
func.func @index_max(%x: tensor<1xbf16> {count.is = 3}, %i: tensor<599xi64> {count.is = 0},
                     %values: tensor<599xbf16> {count.is = 3}, %dy: tensor<1xbf16> {count.is = 600})
    -> (tensor<599xbf16> {count.is = 1}) {
  %y = train.index_max %x[%i], %values : (tensor<1xbf16>, tensor<599xi64>, tensor<599xbf16>) -> tensor<1xbf16>
  %dv = train.gradient of(%y : tensor<1xbf16>) seeds(%dy : tensor<1xbf16>) for(%values : tensor<599xbf16>) -> tensor<599xbf16>
  return %dv : tensor<599xbf16>
}

func.func @index_min(%x: tensor<1xbf16> {count.is = 3}, %i: tensor<599xi64> {count.is = 0},
                     %values: tensor<599xbf16> {count.is = 3}, %dy: tensor<1xbf16> {count.is = 600})
    -> (tensor<599xbf16> {count.is = 1}) {
  %y = train.index_min %x[%i], %values : (tensor<1xbf16>, tensor<599xi64>, tensor<599xbf16>) -> tensor<1xbf16>
  %dv = train.gradient of(%y : tensor<1xbf16>) seeds(%dy : tensor<1xbf16>) for(%values : tensor<599xbf16>) -> tensor<599xbf16>
  return %dv : tensor<599xbf16>
}
