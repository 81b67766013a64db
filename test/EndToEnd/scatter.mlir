// Scatters whose tiles hang on the threads and on the number of indices.

// RUN: %{same-bits}

!elements = tensor<150001xf32>
!indices = tensor<70001xi64>
!rows = tensor<130x1030xf32>

func.func @main() -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %positions = train.iota : tensor<150001xi64>
  %x = train.sin %positions : (tensor<150001xi64>) -> !elements
  %sources = train.iota : !indices
  %values = train.cos %sources : (!indices) -> tensor<70001xf32>
  %size = arith.constant 150000.0 : f32
  %spread = train.mul %values, %size : (tensor<70001xf32>, f32) -> tensor<70001xf32>
  %indices = train.cast %spread : tensor<70001xf32> to !indices
  %added = train.index_add %x[%indices], %values : (!elements, !indices, tensor<70001xf32>) -> !elements
  %put = train.index_put %x[%indices], %values : (!elements, !indices, tensor<70001xf32>) -> !elements

  %most = train.slice %x along 0 [0, 133900, 1] : !elements to tensor<133900xf32>
  %table = train.reshape %most : tensor<133900xf32> to !rows
  %column = train.slice %values along 0 [0, 130, 1] : tensor<70001xf32> to tensor<130xf32>
  %height = arith.constant 129.0 : f32
  %tall = train.mul %column, %height : (tensor<130xf32>, f32) -> tensor<130xf32>
  %rows = train.cast %tall : tensor<130xf32> to tensor<130xi64>
  %summed = train.index_add %table[%rows], %table : (!rows, tensor<130xi64>, !rows) -> !rows

  // A value in another place would change these.
  %0 = train.l1_loss sum %added, %x : (!elements, !elements) -> tensor<f32>
  %1 = train.l1_loss sum %put, %x : (!elements, !elements) -> tensor<f32>
  %2 = train.l1_loss sum %summed, %table : (!rows, !rows) -> tensor<f32>
  return %0, %1, %2 : tensor<f32>, tensor<f32>, tensor<f32>
}
