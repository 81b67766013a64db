// The demo's whole training step, with dynamic sizes, gives the reference's
// bits. `main` makes its arguments.

// DEFINE: %{step} = halfulp-run %{root}/examples/transformer.mlir --function=step --inputs=%t.safetensors
// RUN: halfulp-run %s --executor=reference --outputs=%t.safetensors
// RUN: %{step} --executor=reference > %t.expected
// RUN: %{step} --threads=1 | diff %t.expected -
// RUN: %{step} --threads=3 | diff %t.expected -

// An untrained model's loss is near log 128.
// RUN: FileCheck %s --input-file=%t.expected --implicit-check-not=nan
// CHECK:      loss: tensor<f32>
// CHECK-NEXT:   {{[45]}}.

!parameters = tensor<1712x64xf32>
!flat = tensor<109568xf32>

func.func @main() -> (!parameters {halfulp.name = "parameters"}, !parameters {halfulp.name = "mean"},
                      !parameters {halfulp.name = "variance"}, tensor<3x48xi64> {halfulp.name = "characters"},
                      tensor<144xi64> {halfulp.name = "next"}, tensor<f32> {halfulp.name = "count"},
                      tensor<f32> {halfulp.name = "rate"}) {
  %scale = arith.constant 0.05 : f32
  %index = train.iota : tensor<109568xi64>
  %angle = train.mul %index, %index : (tensor<109568xi64>, tensor<109568xi64>) -> tensor<109568xi64>
  %noise = train.sin %angle : (tensor<109568xi64>) -> !flat
  %small = train.mul %noise, %scale : (!flat, f32) -> !flat
  %parameters = train.reshape %small : !flat to !parameters
  %zero = arith.constant 0.0 : f32
  %zeros = train.full %zero : f32 to !parameters

  %mask = arith.constant 127 : i64
  %first = train.slice %angle along 0 [0, 144, 1] : tensor<109568xi64> to tensor<144xi64>
  %second = train.slice %angle along 0 [1, 144, 1] : tensor<109568xi64> to tensor<144xi64>
  %codes = train.and %first, %mask : (tensor<144xi64>, i64) -> tensor<144xi64>
  %next = train.and %second, %mask : (tensor<144xi64>, i64) -> tensor<144xi64>
  %characters = train.reshape %codes : tensor<144xi64> to tensor<3x48xi64>

  %count = arith.constant dense<1.0> : tensor<f32>
  %rate = arith.constant dense<0.01> : tensor<f32>
  return %parameters, %zeros, %zeros, %characters, %next, %count, %rate
      : !parameters, !parameters, !parameters, tensor<3x48xi64>, tensor<144xi64>, tensor<f32>, tensor<f32>
}
