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
