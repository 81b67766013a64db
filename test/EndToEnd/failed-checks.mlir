// A failed check names its op and line, and the arguments' shapes (N13).

// RUN: halfulp-run %s --outputs=%t.safetensors
// DEFINE: %{run} = not halfulp-run %s --inputs=%t.safetensors
// RUN: %{run} --function=sizes 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: %{run} --function=sizes --executor=reference 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: %{run} --function=sizes --executor=simulator --target=sm_80 2>&1 | FileCheck %s --check-prefix=SIZES
// RUN: %{run} --function=index --executor=simulator --target=sm_80 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: %{run} --function=index 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: %{run} --function=index --executor=reference 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: %{run} --function=gradient 2>&1 | FileCheck %s --check-prefix=GRADIENT
// RUN: %{run} --function=seed 2>&1 | FileCheck %s --check-prefix=SEED
// RUN: %{run} --function=seed --executor=reference 2>&1 | FileCheck %s --check-prefix=SEED
// RUN: %{run} --function=lone_seed 2>&1 | FileCheck %s --check-prefix=LONE
// RUN: %{run} --function=rule 2>&1 | FileCheck %s --check-prefix=RULE

func.func @main() -> (tensor<2xi64> {halfulp.name = "arg0"}, tensor<3xi64> {halfulp.name = "arg1"}) {
  %two = train.iota : tensor<2xi64>
  %three = train.iota : tensor<3xi64>
  return %two, %three : tensor<2xi64>, tensor<3xi64>
}

func.func @sizes(%a: tensor<?xi64>, %b: tensor<?xi64>) -> tensor<?xi64> {
  // SIZES:      failed-checks.mlir:[[#@LINE+2]]: {{.*}}train.add
  // SIZES-NEXT: in a call of sizes(arg0: tensor<2xi64>, arg1: tensor<3xi64>)
  %0 = train.add %a, %b : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
  return %0 : tensor<?xi64>
}

func.func @index(%a: tensor<?xi64>, %b: tensor<?xi64>) -> tensor<?xi64> {
  // INDEX: failed-checks.mlir:[[#@LINE+1]]: {{.*}}train.index
  %0 = train.index %a[%b] : (tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
  return %0 : tensor<?xi64>
}

!v = tensor<?xf32>

func.func @gradient(%a: tensor<?xi64>, %b: tensor<?xi64>) -> !v {
  %x = train.cast %a : tensor<?xi64> to !v
  %other = train.cast %b : tensor<?xi64> to !v
  // GRADIENT: failed-checks.mlir:[[#@LINE+1]]: {{.*}}'train.custom_gradient' needs equal sizes
  %y = train.custom_gradient of(%x : !v) for(%x : !v) -> !v {
  ^bb0(%dy: !v):
    train.yield %other : !v
  }
  %dx = train.gradient of(%y : !v) for(%x : !v) -> !v
  return %dx : !v
}

func.func @seed(%a: tensor<?xi64>, %b: tensor<?xi64>) -> !v {
  %x = train.cast %a : tensor<?xi64> to !v
  %dy = train.cast %b : tensor<?xi64> to !v
  %y = train.neg %x : (!v) -> !v
  // SEED: failed-checks.mlir:[[#@LINE+1]]: {{.*}}'train.gradient' needs equal sizes
  %dx = train.gradient of(%y : !v) seeds(%dy : !v) for(%x : !v) -> !v
  return %dx : !v
}

func.func @lone_seed(%a: tensor<?xi64>, %b: tensor<?xi64>) -> !v {
  %x = train.cast %a : tensor<?xi64> to !v
  %dy = arith.constant dense<5.0> : tensor<1xf32>
  %y = train.mul %x, %x : (!v, !v) -> !v
  // LONE: failed-checks.mlir:[[#@LINE+1]]: {{.*}}'train.gradient' needs equal sizes
  %dx = train.gradient of(%y : !v) seeds(%dy : tensor<1xf32>) for(%x : !v) -> !v
  return %dx : !v
}

func.func @rule(%a: tensor<?xi64>, %b: tensor<?xi64>) -> !v {
  %x = train.cast %a : tensor<?xi64> to !v
  %y = train.custom_gradient of(%x : !v) for(%x : !v) -> !v {
  ^bb0(%dy: !v):
    %fault = arith.constant dense<1> : tensor<i32>
    // RULE: failed-checks.mlir:[[#@LINE+1]]: checked in backward
    train.raise %fault ["checked in backward"] : tensor<i32>
    train.yield %dy : !v
  }
  %dx = train.gradient of(%y : !v) for(%x : !v) -> !v
  return %dx : !v
}
