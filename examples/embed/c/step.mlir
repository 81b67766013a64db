// One step of gradient descent on a linear model, under bf16 autocast.

!weights = tensor<1x2xf32>
!targets = tensor<?x1xf32>

func.func @step(%w: !weights, %x: tensor<?x2xf32>, %y: !targets) -> (!weights, tensor<f32>) {
  %loss = train.autocast to bf16 -> tensor<f32> {
    %guess = train.linear %x, %w : (tensor<?x2xf32>, !weights) -> !targets
    %error = train.sub %guess, %y : (!targets, !targets) -> !targets
    %square = train.mul %error, %error : (!targets, !targets) -> !targets
    %mean = train.mean %square over [0, 1] : (!targets) -> tensor<f32>
    train.yield %mean : tensor<f32>
  }
  %gradient = train.gradient of(%loss : tensor<f32>) for(%w : !weights) -> !weights
  %rate = arith.constant 0.25 : f64
  %change = train.mul %gradient, %rate : (!weights, f64) -> !weights
  %next = train.sub %w, %change : (!weights, !weights) -> !weights
  return %next, %loss : !weights, tensor<f32>
}
