// A layer with attention, a loss and a gradient. Its results are small, and each depends on every op.

!hidden = tensor<24x16xf32>
!weight = tensor<16x16xf32>
!heads = tensor<1x1x24x16xf32>

func.func @main() -> (tensor<f32> {halfulp.name = "loss"}, tensor<f32> {halfulp.name = "gradient"}) {
  %count = train.iota : tensor<384xi64>
  %noise = train.sin %count : (tensor<384xi64>) -> tensor<384xf32>
  %x = train.reshape %noise : tensor<384xf32> to !hidden
  %w = train.slice %x along 0 [3, 16, 1] : !hidden to !weight
  %loss = train.autocast to bf16 -> tensor<f32> {
    %y = train.linear %x, %w : (!hidden, !weight) -> !hidden
    %q = train.reshape %y : !hidden to !heads
    %o, %lse = train.attention %q, %q, %q {scale = 0.25} : (!heads, !heads, !heads) -> (!heads, tensor<1x1x24xf32>)
    %wide = train.cast %o : !heads to !heads
    %active = train.gelu %wide : (!heads) -> !heads
    %mean = train.mean %active over [0, 1, 2, 3] : (!heads) -> tensor<f32>
    train.yield %mean : tensor<f32>
  }
  %dw = train.gradient of(%loss : tensor<f32>) for(%w : !weight) -> !weight
  %total = train.sum %dw over [0, 1] : (!weight) -> tensor<f32>
  return %loss, %total : tensor<f32>, tensor<f32>
}
