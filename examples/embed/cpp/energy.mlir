// All is written in f32, and the region asks for bf16.
func.func @energy(%x: tensor<4096xf32>) -> (tensor<f32>, tensor<4096xf32>) {
  %energy = train.autocast to bf16 -> tensor<f32> {
    %square = acme.dot %x, %x : (tensor<4096xf32>, tensor<4096xf32>) -> tensor<f32>
    %half = acme.halve %square : (tensor<f32>) -> tensor<f32>
    train.yield %half : tensor<f32>
  }
  %force = train.gradient of(%energy : tensor<f32>) for(%x : tensor<4096xf32>) -> tensor<4096xf32>
  return %energy, %force : tensor<f32>, tensor<4096xf32>
}
