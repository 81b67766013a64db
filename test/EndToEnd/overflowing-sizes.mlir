// A size that wraps must not slip past the checks that keep reads in bounds (N13).

// RUN: split-file %s %t && cd %t
// RUN: halfulp-run dynamic.mlir --outputs=sizes.safetensors
// DEFINE: %{run} = not halfulp-run dynamic.mlir --inputs=sizes.safetensors
// RUN: %{run} --function=offset 2>&1 | FileCheck %s -DOP=slice
// RUN: %{run} --function=offset --executor=reference 2>&1 | FileCheck %s -DOP=slice
// RUN: %{run} --function=step 2>&1 | FileCheck %s -DOP=slice
// RUN: %{run} --function=step --executor=reference 2>&1 | FileCheck %s -DOP=slice
// RUN: %{run} --function=reshape 2>&1 | FileCheck %s -DOP=reshape
// RUN: %{run} --function=reshape --executor=reference 2>&1 | FileCheck %s -DOP=reshape
// RUN: not halfulp-run static.mlir 2>&1 | FileCheck %s -DOP=full
// CHECK: .mlir:{{[0-9]+}}{{.*}} 'train.[[OP]]' {{.*}}has a size that overflows 64 bits

// RUN: sed s/4294967296x4294967296/4294967296x65537/ static.mlir | not halfulp-run - 2>&1 | FileCheck %s --check-prefix=STATIC
// STATIC: <stdin>:3:{{.*}} the nonzero sizes of 'tensor<4294967296x65537xf32>' multiply to more than 2^48
// RUN: halfulp-compile constant.mlir --emit=llvm | grep 9223372036854775807

//--- dynamic.mlir
// Four times the last is 4, once it has wrapped.
func.func @main() -> (tensor<4xi64> {halfulp.name = "x"}, index {halfulp.name = "largest"},
                      index {halfulp.name = "quarter"}) {
  %x = train.iota : tensor<4xi64>
  %largest = arith.constant 9223372036854775807 : index
  %quarter = arith.constant 4611686018427387905 : index
  return %x, %largest, %quarter : tensor<4xi64>, index, index
}

func.func @offset(%x: tensor<4xi64> {halfulp.name = "x"}, %n: index {halfulp.name = "largest"}) -> tensor<2xi64> {
  %y = train.slice %x along 0 [%n, 2, 1] : tensor<4xi64> to tensor<2xi64>
  return %y : tensor<2xi64>
}

func.func @step(%x: tensor<4xi64> {halfulp.name = "x"}, %n: index {halfulp.name = "quarter"}) -> tensor<1xi64> {
  %long = train.slice %x along 0 [0, %n, 4] : tensor<4xi64> to tensor<?xi64>
  %y = train.slice %long along 0 [1000000000, 1, 1] : tensor<?xi64> to tensor<1xi64>
  return %y : tensor<1xi64>
}

func.func @reshape(%x: tensor<4xi64> {halfulp.name = "x"}, %n: index {halfulp.name = "quarter"}) -> tensor<1x4xi64> {
  %long = train.reshape %x sizes(%n) : tensor<4xi64> to tensor<?x4xi64>
  %y = train.slice %long along 0 [1000000000, 1, 1] : tensor<?x4xi64> to tensor<1x4xi64>
  return %y : tensor<1x4xi64>
}

//--- static.mlir
func.func @main() -> tensor<f32> {
  %one = arith.constant 1.0 : f32
  %x = train.full %one : f32 to tensor<4294967296x4294967296xf32>
  %y = train.sum %x over [0, 1] : (tensor<4294967296x4294967296xf32>) -> tensor<f32>
  return %y : tensor<f32>
}

//--- constant.mlir
func.func @main(%b: tensor<?xf32>) -> tensor<?xf32> {
  %one = arith.constant 1.0 : f32
  %largest = arith.constant 9223372036854775807 : index
  %a = tensor.splat %one[%largest] : tensor<?xf32>
  // The largest integers are sizes like any other to the compiler.
  %y = linalg.add ins(%a, %b : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  return %y : tensor<?xf32>
}
